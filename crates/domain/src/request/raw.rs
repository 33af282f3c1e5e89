//! Keeping a raw payload within its limit.

use serde_json::{Value, json};

use crate::limits::RAW_BYTES_MAX;

/// Returns `payload` unchanged if it can be stored. A payload that is over 64 KiB, or nested too
/// deeply to be parsed again once stored, is replaced by an object with its two ends and `"cut":
/// true`.
pub fn bounded_raw(payload: Value) -> Value {
    let text = payload.to_string();
    if text.len() <= RAW_BYTES_MAX && serde_json::from_str::<Value>(&format!("[{text}]")).is_ok() {
        return payload;
    }
    cut_raw(&text)
}

pub(crate) fn cut_raw(text: &str) -> Value {
    let head: String = half_of_raw(text.chars()).collect();
    let tail: Vec<char> = half_of_raw(text[head.len()..].chars().rev()).collect();
    json!({"cut": true, "bytes": text.len(), "head": head, "tail": String::from_iter(tail.iter().rev())})
}

fn half_of_raw(json: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let mut room = RAW_BYTES_MAX / 2 - 32;
    // Quoting the text once more lengthens it by one byte for each character that it escapes.
    json.take_while(move |c| {
        let size = c.len_utf8() + usize::from(matches!(c, '"' | '\\' | '\n' | '\r' | '\t'));
        room.checked_sub(size).map(|left| room = left).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_is_cut_to_the_limit_even_when_quoting_doubles_it() {
        let raw = bounded_raw(json!({"out": "\"é".repeat(RAW_BYTES_MAX)}));
        assert_eq!(raw["cut"], true);
        assert!(raw["tail"].as_str().unwrap().ends_with("é\"}"));
        assert!((RAW_BYTES_MAX - 100..=RAW_BYTES_MAX).contains(&raw.to_string().len()));
        assert_eq!(bounded_raw(json!([1])), json!([1]));
    }
}
