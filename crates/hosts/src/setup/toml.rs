//! Edits Codex's `config.toml`, keeping its comments, order and layout.

use std::collections::HashMap;

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, value};

use super::entries::{Entry, LEDGER_VARIABLES, is_tallybook};
use super::{Direction, Edited, misshapen};
use crate::SERVER_NAME;

/// Returns the edited text, which is empty if a removal left nothing.
pub fn edit(text: &str, entries: &[Entry], direction: Direction) -> Edited<String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("is not TOML: {} on line {}", error.message(), before.split('\n').count())
    })?;
    let untouched = document.to_string();
    let mut comments = String::new();
    for entry in entries {
        match direction {
            Direction::Add => add(document.as_item_mut(), entry)?,
            Direction::Remove => remove(document.as_item_mut(), entry, &mut comments),
        }
    }
    comments += document.trailing().as_str().unwrap_or_default();
    document.set_trailing(comments);
    let edited = document.to_string();
    Ok(if edited == untouched { text.to_owned() } else { with_line_ends_of(text, &edited) })
}

fn add(root: &mut Item, entry: &Entry) -> Edited<()> {
    match *entry {
        Entry::Server { under, program, .. } => {
            let servers = make_table(root, under)?;
            if !servers.contains_key(SERVER_NAME) {
                let args = value(Array::from_iter(["mcp"]));
                let mut server = Table::new();
                server.extend([("command", value(program)), ("args", args)]);
                servers.insert(SERVER_NAME, Item::Table(server));
            }
            let Some(server) = servers.get_mut(SERVER_NAME).and_then(Item::as_table_like_mut)
            else {
                return Ok(());
            };
            let Some(Item::Value(command)) = server.get_mut("command") else { return Ok(()) };
            if !command.as_str().is_some_and(is_tallybook) {
                return Ok(());
            }
            if command.as_str() != Some(program) {
                let decor = command.decor().clone();
                *command = program.into();
                *command.decor_mut() = decor;
            }
            add_to_list(server, "env_vars", &LEDGER_VARIABLES)?;
        }
        Entry::Writable { list, folder } => {
            let (key, above) = list.split_last().expect("a list has a key");
            add_to_list(make_table(root, above)?, key, &[folder])?;
        }
        Entry::Hook(_) | Entry::Version => unreachable!("hooks are kept in JSON"),
    }
    Ok(())
}

fn add_to_list(table: &mut dyn TableLike, key: &str, items: &[&str]) -> Edited<()> {
    let list = table.entry(key).or_insert(value(Array::new()));
    let list = list.as_array_mut().ok_or_else(|| misshapen(key, "a list"))?;
    for &item in items {
        if !list.iter().any(|it| it.as_str() == Some(item)) {
            list.push(item);
        }
    }
    Ok(())
}

fn remove(root: &mut Item, entry: &Entry, comments: &mut String) {
    match *entry {
        Entry::Server { under, .. } => {
            let keys = [under, &[SERVER_NAME]].concat();
            let command = find(root, &keys).and_then(|server| server.get("command")?.as_str());
            if command.is_some_and(is_tallybook) {
                prune(root, &keys, comments);
            }
        }
        Entry::Writable { list: keys, folder } => {
            let Some(list) = find(root, keys).and_then(Item::as_array_mut) else { return };
            let Some(at) = list.iter().position(|it| it.as_str() == Some(folder)) else { return };
            // The text before an item includes the end of the previous item's line, such as a
            // comment.
            let gone = list.remove(at);
            let rest = list.trailing().as_str().unwrap_or_default();
            list.set_trailing(comment_before(gone.decor()).to_owned() + rest);
            if list.is_empty() && !list.to_string().contains('#') {
                prune(root, keys, comments);
            }
        }
        Entry::Hook(_) | Entry::Version => unreachable!("hooks are kept in JSON"),
    }
}

/// Removes a key, and the tables that this empties. Comments above them go to `comments`.
fn prune(holder: &mut Item, keys: &[&str], comments: &mut String) {
    let Some(((key, below), table)) = keys.split_first().zip(holder.as_table_like_mut()) else {
        return;
    };
    if let Some(inner) = table.get_mut(key).filter(|_| !below.is_empty()) {
        prune(inner, below, comments);
        if !inner.as_table_like().is_some_and(TableLike::is_empty) {
            return;
        }
    }
    *comments += table.key(key).map_or("", |key| comment_before(key.leaf_decor()));
    if let Some(Item::Table(gone)) = table.remove(key) {
        *comments += comment_before(gone.decor());
    }
}

fn comment_before(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).filter(|it| it.contains('#')).unwrap_or_default()
}

/// Unlike `Item::get_mut`, this adds no key.
fn child<'a>(holder: &'a mut Item, key: &str) -> Option<&'a mut Item> {
    holder.as_table_like_mut()?.get_mut(key)
}

fn find<'a>(root: &'a mut Item, keys: &[&str]) -> Option<&'a mut Item> {
    keys.iter().try_fold(root, |at, key| child(at, key))
}

fn make_table<'a>(root: &'a mut Item, keys: &[&str]) -> Edited<&'a mut dyn TableLike> {
    let top = root.as_table_like_mut().expect("a document is a table");
    keys.iter().try_fold(top, |at, key| {
        let mut new = Table::new();
        new.set_implicit(true);
        let found = at.entry(key).or_insert(Item::Table(new));
        found.as_table_like_mut().ok_or_else(|| misshapen(key, "a table"))
    })
}

/// `toml_edit` ends every line with LF. This restores each line's original ending, and gives new
/// lines the ending of the first line.
fn with_line_ends_of(original: &str, edited: &str) -> String {
    let ended = original.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let ends: Vec<_> =
        ended.map(|line| line.split_at(line.trim_end_matches(['\r', '\n']).len())).collect();
    let usual = ends.first().map_or("\n", |(_, end)| end);
    let ends: HashMap<_, _> = ends.into_iter().collect();
    let mut text: String =
        edited.lines().flat_map(|line| [line, ends.get(line).unwrap_or(&usual)]).collect();
    if !original.is_empty() && !original.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}
