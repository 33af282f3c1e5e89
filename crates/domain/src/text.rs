//! Users' text: its canonical form, and a form that is safe to show.

use std::borrow::Cow;

use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Stands for a title, check or name that was erased. No command line is spelt like this.
pub const ERASED: &str = "[erased]";

/// Normalises text to NFC with LF line ends, no byte order mark and no trailing newline.
pub fn canonical(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
    let text = match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text.to_owned(),
    };
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() }
}

/// Makes text safe to print on one line, by escaping control and text-direction characters.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, steers_terminal)
}

/// Escapes text as [`printable`] does, but keeps line feeds and tabs.
pub fn printable_block(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers_terminal(c) && c != '\n' && c != '\t')
}

/// The form in which a search compares text: in lower case, and without accents.
pub fn folded(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => {
            text.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect()
        }
    }
}

/// Whether `c` could move a terminal's cursor or change the direction of its text.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes text so that Markdown shows it as it is, on one line, also inside a table.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        if "\\`*_[]<>|&~#$@:".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// The start of the first line of `text`, with an ellipsis if anything is left out.
pub fn shortened(text: &str, chars_max: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    let kept: String = line.chars().take(chars_max).collect();
    if kept.len() < text.len() { format!("{}…", kept.trim_end()) } else { kept }
}

/// A number with its noun, such as `1 test` or `2 entries`.
pub fn counted(count: u64, noun: &str) -> String {
    match (count, noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

fn escape(text: &str, unsafe_char: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unsafe_char) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if unsafe_char(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_forms_of_one_text_agree() {
        assert_eq!(canonical("\u{feff}cafe\u{301}\r\nb\rc\r\n\r\n"), "café\nb\nc");
    }

    #[test]
    fn escapes_cannot_reach_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
        assert_eq!(printable_block("a\n\tb\r"), "a\n\tb\\r");
    }
}
