//! Checks of single values against the limits, each of which also gives the canonical form.

use tallybook_domain::files::Files;
use tallybook_domain::gate::Work;
use tallybook_domain::limits::*;
use tallybook_domain::test_results::TestResults;
use tallybook_domain::{Error, Result, text};

/// The canonical form of an agent, thread, label, skill, type or claimed session.
pub(crate) fn identifier(what: &str, value: &str) -> Result<String> {
    plain_line(what, value, IDENTIFIER_CHARS_MAX)
}

pub(crate) fn link(value: &str) -> Result<String> {
    plain_line("the link", value, TITLE_CHARS_MAX)
}

fn plain_line(what: &str, value: &str, chars_max: usize) -> Result<String> {
    let value = line(what, value, chars_max)?;
    if value.contains(text::steers_terminal) {
        return Err(Error::invalid(format!("{what} holds a control character")));
    }
    Ok(value)
}

pub(crate) fn role(value: &str) -> Result<String> {
    identifier("the role", &value.to_uppercase())
}

pub(crate) fn title(value: &str) -> Result<String> {
    line("the title", value, TITLE_CHARS_MAX)
}

/// A path, branch or fingerprint, which is kept as it is.
pub(crate) fn path(value: &str) -> Result<()> {
    const BYTES_MAX: usize = 4_096;
    if value.len() > BYTES_MAX { Err(exceeded("a path", BYTES_MAX, "bytes")) } else { Ok(()) }
}

/// The canonical form of a body or reason; `None` when it is blank.
pub(crate) fn body(what: &str, value: Option<String>) -> Result<Option<String>> {
    let value = value.map(|value| text::canonical(&value)).filter(|value| !value.trim().is_empty());
    if value.as_ref().is_some_and(|value| value.len() > BODY_BYTES_MAX) {
        return Err(too_large(what, BODY_BYTES_MAX));
    }
    Ok(value)
}

/// A list as a sorted set of canonical items.
pub(crate) fn set<T: Ord>(
    what: &str,
    items: &[String],
    canonical: impl Fn(&str) -> Result<T>,
) -> Result<Vec<T>> {
    if items.len() > LIST_ITEMS_MAX {
        return Err(exceeded(&format!("the list of {what}"), LIST_ITEMS_MAX, "items"));
    }
    let mut items = items.iter().map(|item| canonical(item)).collect::<Result<Vec<_>>>()?;
    items.sort();
    items.dedup();
    Ok(items)
}

/// The id of a tree or commit, or another digest, which may become a step in a row's key.
pub(crate) fn digest(value: impl ToString) -> Result<()> {
    let value = value.to_string();
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    if is_plain && (1..=IDENTIFIER_CHARS_MAX).contains(&value.len()) {
        return Ok(());
    }
    Err(Error::invalid("a tree or a commit is named by its full id, as git prints it"))
}

/// Checks the digests and the sizes of what a client says about files.
pub(crate) fn work(work: &Work) -> Result<()> {
    let lists = [work.files.uncommitted.len(), work.changed.len(), work.protected.len()];
    let lists =
        lists.into_iter().chain([work.checks.len(), work.branches.len(), work.differing.len()]);
    if lists.chain(work.differing.values().map(Vec::len)).any(|items| items > Files::LISTED_MAX) {
        return Err(exceeded("a list of files or checks", Files::LISTED_MAX, "items"));
    }
    work.tree().into_iter().try_for_each(digest)?;
    [&work.files.head, &work.merge_base, &work.merge_base_tree]
        .into_iter()
        .flatten()
        .try_for_each(digest)?;
    work.branches.iter().chain(&work.base_branch).chain(&work.changed_key).try_for_each(digest)?;
    work.checks.iter().try_for_each(|check| digest(&check.id))
}

/// Cuts the names in `results` to their limits. The end of a run is never refused for their sake.
pub(crate) fn shorten_names(results: &mut TestResults) {
    let shorten = |text: &mut String, chars| *text = text.chars().take(chars).collect();
    results.failed.truncate(TestResults::NAMES_MAX);
    results.failed.iter_mut().for_each(|name| shorten(name, TestResults::NAME_CHARS_MAX));
    results.unreadable.iter_mut().for_each(|why| shorten(why, TITLE_CHARS_MAX));
}
