//! A raw payload in the form in which a person reads it, at a terminal or on a page.

use serde_json::Value;
use tallybook_domain::text::{printable, printable_block};

/// A payload whose longer texts stand apart from its other fields. It holds no control character
/// but line feeds and tabs.
pub struct ReadableRaw {
    /// The other fields, as JSON.
    pub fields: String,
    /// A command's output, and any other text of several lines, each with the path of its field.
    pub texts: Vec<(String, String)>,
}

impl ReadableRaw {
    /// Returns `None` for an event that has no payload.
    pub fn of(mut raw: Value) -> Option<Self> {
        let mut texts = Vec::new();
        take_texts(&mut raw, "", &mut texts);
        // Errors come last, since the last lines are those that stay on a screen.
        texts.sort_by_key(|(path, _)| path.ends_with("stderr"));
        let fields = printable_block(&format!("{raw:#}")).into_owned();
        (!raw.is_null()).then_some(Self { fields, texts })
    }
}

fn take_texts(value: &mut Value, prefix: &str, texts: &mut Vec<(String, String)>) {
    let Value::Object(fields) = value else { return };
    fields.retain(|name, field| {
        let is_stream = matches!(name.as_str(), "stdout" | "stderr");
        let path = format!("{prefix}{}", printable(name));
        match field {
            Value::String(text) if text.contains('\n') || (is_stream && !text.is_empty()) => {
                texts.push((path, harmless(text)));
                false
            }
            nested => {
                take_texts(nested, &format!("{path}."), texts);
                true
            }
        }
    });
}

/// Drops colour codes and the carriage return of each CRLF. Any other sequence is spelt out, since
/// stripping an unfinished one would hide the output that follows it.
fn harmless(output: &str) -> String {
    const INTRODUCER: &str = "\x1b[";
    let output = output.replace("\r\n", "\n");
    let mut pieces = output.split(INTRODUCER);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let command = piece.trim_start_matches(|c: char| c.is_ascii_digit() || ";:".contains(c));
        match command.strip_prefix(['m', 'K']) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend([INTRODUCER, piece]),
        }
    }
    printable_block(plain.trim_end()).into_owned()
}

#[test]
fn output_loses_its_colours_and_cannot_steer_a_terminal() {
    let stdout = "\x1b[1;31mFAILED\x1b[0m\r\n\x1b[2J\x1b]0;title\x07\rok";
    let raw = serde_json::json!({"ok": "\u{9b}", "response": {"stderr": "oh", "stdout": stdout}});
    let ReadableRaw { fields, texts } = ReadableRaw::of(raw).unwrap();
    assert!(fields.contains("\\u{9b}") && !fields.contains("FAILED"), "{fields}");
    let shown = "FAILED\n\\u{1b}[2J\\u{1b}]0;title\\u{7}\\rok";
    let expected = [("response.stdout", shown), ("response.stderr", "oh")];
    assert_eq!(texts, expected.map(|(path, text)| (path.to_owned(), text.to_owned())));
}
