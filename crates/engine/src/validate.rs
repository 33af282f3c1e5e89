//! Checks of single values against the limits, each of which also gives the canonical form.

use tallybook_domain::limits::*;
use tallybook_domain::{Error, Result, text};

/// The canonical form of an agent, thread, label, skill, type or claimed session.
pub(crate) fn identifier(what: &str, value: &str) -> Result<String> {
    let value = line(what, value, IDENTIFIER_CHARS_MAX)?;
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
