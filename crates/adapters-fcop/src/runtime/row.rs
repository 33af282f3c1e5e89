//! One JSON object of a store. A value is parsed only when its key is asked for, and no error
//! quotes the input, because logs hold commands and their output.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use tallybook_domain::time::Timestamp;

use crate::names::Kind;

const ID_BYTES_MAX: usize = 256;
/// A larger Unix time is read as milliseconds, because as seconds it would lie after the year 5000.
const SECONDS_MAX: i64 = 100_000_000_000;
/// A smaller number is not read as a Unix time: it may be a date such as 20270105, or a
/// spreadsheet's day number.
const SECONDS_MIN: i64 = 100_000_000;

/// The entries, in the order in which they were written.
pub(crate) struct Row<'a>(pub Vec<(Cow<'a, str>, &'a RawValue)>);

#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Row<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Row<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Row<'de>, A::Error> {
                let mut entries = Vec::with_capacity(16);
                while let Some((Text(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(Row(entries))
            }
        }
        deserializer.deserialize_map(Entries)
    }
}

impl<'a> Row<'a> {
    pub fn of(value: &'a RawValue) -> Option<Self> {
        serde_json::from_str(value.get()).ok()
    }

    /// Returns the value of a JSON key in any letter case: `task_id`, `TASK_ID` and `taskId` are
    /// the same. If a key is repeated, the last value counts, as in JavaScript.
    pub fn value(&self, key: &str) -> Option<&'a RawValue> {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes().filter(|it| !b"_- ".contains(it)).map(|it| it.to_ascii_lowercase())
        }
        let entry = self.0.iter().rfind(|(name, _)| letters(name).eq(letters(key)));
        entry.map(|it| it.1).filter(|value| value.get() != "null")
    }

    /// A string or a number, trimmed. An empty string is no value.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        let json = self.value(key)?.get();
        if json.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
            return Some(json.into());
        }
        let text: Cow<str> = match serde_json::from_str::<Text>(json).ok()?.0 {
            Cow::Borrowed(text) => text.trim().into(),
            Cow::Owned(text) => text.trim().to_owned().into(),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).map(Cow::into_owned)
    }

    pub fn required(&self, key: &str) -> Result<String, String> {
        self.string(key).ok_or_else(|| format!("expected `{key}`"))
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(value))
    }

    /// The id of a document of this kind.
    pub fn id(&self, kind: Kind, key: &str) -> Option<String> {
        kind.id_in(&self.text(key)?).filter(|id| id.len() <= ID_BYTES_MAX)
    }

    /// What the work was for: a task's id, or another single word, such as the id of a chat.
    pub fn task(&self) -> Option<String> {
        let is_word = |id: &String| id.len() <= ID_BYTES_MAX && !id.contains(char::is_whitespace);
        self.id(Kind::Task, "task_id").or_else(|| self.string("task_id").filter(is_word))
    }

    pub fn time(&self, key: &str) -> Result<Option<Timestamp>, String> {
        let unclear = || format!("`{key}` is not a time such as 2027-01-02T15:04:05Z");
        self.text(key).map(|text| parse_time(&text).ok_or_else(unclear)).transpose()
    }
}

/// Accepts only unambiguous formats. A date such as 01/02/2027 has two readings, and is refused.
fn parse_time(text: &str) -> Option<Timestamp> {
    if let Some(count) = text.parse::<f64>().ok().map(|it| it as i64)
        && count >= SECONDS_MIN
    {
        let ms = if count > SECONDS_MAX { count } else { count * 1000 };
        return jiff::Timestamp::from_millisecond(ms).ok().map(|_| Timestamp::from_unix_ms(ms));
    }
    let iso = text.trim_end_matches(" UTC").replacen('/', "-", 2);
    let iso = iso.replace(" +", "+").replace(" -", "-");
    let mail = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    iso.parse().ok().or_else(|| Some(Timestamp::from_unix_ms(mail()?.as_millisecond())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_in_each_spelling_that_has_one_meaning() {
        for text in [
            "2027-01-05T09:00:00.000Z",
            "2027-01-05 10:00:00 +01:00",
            "2027/01/05 09:00:00",
            "2027-01-05 09:00:00 UTC",
            "Tue, 05 Jan 2027 09:00:00 GMT",
            "1799139600",
            "1799139600000",
        ] {
            assert_eq!(parse_time(text), "2027-01-05T09:00:00Z".parse().ok(), "{text}");
        }
        for text in ["01/05/2027", "46392", "1e300", "soon"] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
