//! What lies beside an entry. Each part is salted and the entry holds only its digest, so once
//! the part is gone nothing can confirm a guess at it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Entry, Hash, Names, Part, Record};
use crate::id::Chance;
use crate::limits::RAW_BYTES_MAX;
use crate::{Error, Result};

/// The [`Part::Text`] of an entry. A reason is kept as `body`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub names: Names,
}

#[derive(Serialize, Deserialize)]
struct Salted<T> {
    salt: String,
    value: T,
}

pub(crate) fn salted(value: &impl Serialize, chance: &mut Chance) -> String {
    let salt = format!("{:032x}", chance.next_u128());
    serde_json::to_string(&Salted { salt, value }).expect("parts serialise")
}

/// `payload`, or its two ends, marked as cut, when it is past the limit for raw or nested too
/// deeply to be parsed again from inside its salted wrapper.
pub(crate) fn bounded_raw(payload: Value) -> Value {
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

impl Entry {
    /// The value of `part` in `record`, checked against this entry; `None` if it is not there.
    pub(crate) fn open<T: DeserializeOwned>(
        &self,
        record: &Record,
        part: Part,
    ) -> Result<Option<T>> {
        let Some(stored) = record.content(part) else { return Ok(None) };
        let intact = self.beside[part] == Some(Hash::of(stored.as_bytes()));
        match serde_json::from_str::<Salted<T>>(stored) {
            Ok(salted) if intact => Ok(Some(salted.value)),
            _ => Err(Error::damaged(format_args!("the {part} of entry {} was changed", self.seq))),
        }
    }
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
