//! Parses a document's front matter (the YAML between two `---` lines), tolerating common mistakes.

use crate::error::FileError;
use crate::yaml::{Node, parse_map};

const FRONT_MATTER_MIB_MAX: u64 = 1;

/// Returns the entries that could be read, and the first error among the other entries.
pub(crate) fn parse(document: &str) -> Result<(Node<'_>, Option<FileError>), FileError> {
    let (block, first_line) = locate(document)?;
    Ok(match parse_map(block, first_line) {
        Ok(keys) => (keys, None),
        Err(_) => parse_each_entry(block, first_line),
    })
}

/// Returns the document from its first visible character. Some tools add a BOM twice.
pub(crate) fn without_lead(document: &str) -> &str {
    document.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The text of the front matter, and the number of its first line.
fn locate(document: &str) -> Result<(&str, usize), FileError> {
    let trimmed = without_lead(document);
    let blank_lines = document[..document.len() - trimmed.len()].matches('\n').count();
    let mut lines = trimmed.split_inclusive(['\n', '\r']);
    let opening = lines.next().filter(|line| line.trim_end() == "---");
    let start = opening.ok_or(FileError::NoFrontMatter)?.len();
    let mut end = start;
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            let block = &trimmed[start..end];
            return Ok((block.strip_prefix('\n').unwrap_or(block), blank_lines + 2));
        }
        end += line.len();
        if (end - start) as u64 > FRONT_MATTER_MIB_MAX << 20 {
            return Err(FileError::TooLarge("front matter", FRONT_MATTER_MIB_MAX));
        }
    }
    Err(FileError::Unclosed)
}

/// Parses each top-level entry separately, so that an invalid entry does not hide the others.
fn parse_each_entry(block: &str, first_line: usize) -> (Node<'_>, Option<FileError>) {
    let (mut keys, mut flaw) = (Vec::new(), None);
    let (mut rest, mut line) = (block, first_line);
    while !rest.is_empty() {
        let continues = |(at, line): &(usize, &str)| {
            *at == 0 || line.starts_with([' ', '\t', '\r', '\n', '-', '#', ']', '}'])
        };
        let lines = rest.split_inclusive(['\n', '\r']).enumerate().take_while(continues);
        let entry;
        (entry, rest) = rest.split_at(lines.map(|(_, line)| line.len()).sum());
        match (parse_map(entry, line), unquoted_prose(entry)) {
            (Ok(Node::Map(entries)), _) => keys.extend(entries),
            (Ok(_), _) => {}
            (Err(_), Some(pair)) => keys.extend(pair.map(|text| Node::Text(text.trim().into()))),
            (Err(error), None) => flaw = flaw.or(Some(error)),
        }
        line += entry.matches('\n').count();
    }
    (Node::Map(keys), flaw)
}

/// The key and value of one line such as `subject: Fix: the parser`, which YAML wants quoted.
/// A bracket or quote that is never closed is a mistake, not prose.
fn unquoted_prose(entry: &str) -> Option<[&str; 2]> {
    let (line, below) = entry.split_once(['\n', '\r']).unwrap_or((entry, ""));
    let (key, value) = line.split_once([':', '：'])?;
    let value = value.trim();
    let unclosed = [('[', ']'), ('{', '}'), ('"', '"'), ('\'', '\'')]
        .iter()
        .any(|&(open, close)| value.strip_prefix(open).is_some_and(|it| !it.contains(close)));
    let alone =
        below.split(['\n', '\r']).map(str::trim).all(|it| it.is_empty() || it.starts_with('#'));
    (alone && !unclosed).then_some([key, value])
}
