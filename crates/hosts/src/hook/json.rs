//! Reads a few fields of a payload without building a tree of the rest. A field that is missing
//! or of another type is `None`, so one change in a host's format loses no more than that field.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

#[derive(Clone, Copy, Default)]
pub struct Field<'a>(Option<&'a RawValue>);

/// The named members of the object in `json`, in one pass.
pub fn pick<'a, const N: usize>(
    json: &'a str,
    names: [&str; N],
) -> serde_json::Result<[Field<'a>; N]> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let fields = parser.deserialize_map(Pick(names))?;
    parser.end().map(|()| fields)
}

impl<'a> Field<'a> {
    pub fn json(self) -> &'a str {
        self.0.map_or("null", RawValue::get)
    }

    pub fn is_set(self) -> bool {
        self.json() != "null"
    }

    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Field<'a>; N] {
        pick(self.json(), names).unwrap_or([Field::default(); N])
    }

    pub fn get<T: serde::Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.json()).ok()
    }

    /// Returns the field if it is a non-empty string. The string is read as bytes, since a
    /// JavaScript host that cuts an output can leave half a surrogate pair.
    pub fn text(self) -> Option<String> {
        let text = serde_json::Deserializer::from_str(self.json()).deserialize_bytes(Lossy);
        text.ok().filter(|text| !text.is_empty())
    }
}

struct Pick<'n, const N: usize>([&'n str; N]);

impl<'a, const N: usize> Visitor<'a> for Pick<'_, N> {
    type Value = [Field<'a>; N];

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = [Field::default(); N];
        while let Some(name) = map.next_key::<String>()? {
            match self.0.iter().position(|wanted| *wanted == name) {
                Some(at) => fields[at] = Field(Some(map.next_value()?)),
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(fields)
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
