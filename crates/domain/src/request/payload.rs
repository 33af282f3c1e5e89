//! Raw payloads, which are reduced on arrival so that a large one costs nothing later.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::raw::{bounded_raw, cut_raw};
use crate::journal::Hash;
use crate::{Error, Result, limits};

/// A payload up to this size is parsed, so that spacing and the order of fields do not affect its
/// digest. Parsed JSON can take many times the memory of its text, so a larger payload is hashed as
/// written.
const TREE_BYTES_MAX: usize = 1 << 20;
const REGISTERED_BYTES_MAX: usize = 8 << 10;

/// The JSON that accompanies an action or a use of a skill. The default is no payload.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "SerialisedPayload")]
pub struct Payload {
    /// The raw payload to store, truncated if it is too large.
    raw: Value,
    /// The fields of the whole payload that a projection may use.
    candidates: Value,
    /// The hash of the whole payload, which represents the payload in a request's digest.
    digest: Option<Hash>,
}

impl Payload {
    /// Reads JSON text. Fails if the text is malformed or over [`limits::PAYLOAD_BYTES_MAX`].
    pub fn parse(json: &str) -> Result<Self> {
        if json.len() > limits::PAYLOAD_BYTES_MAX {
            return Err(limits::too_large("the payload", limits::PAYLOAD_BYTES_MAX));
        }
        let malformed = |error| {
            Error::invalid(format!("the payload is not valid JSON: {error}"))
                .hint("Correct it at that place. Text needs quotes: \"like this\".")
        };
        if json.len() <= TREE_BYTES_MAX {
            return Ok(serde_json::from_str::<Value>(json).map_err(malformed)?.into());
        }
        serde_json::from_str::<IgnoredAny>(json).map_err(malformed)?;
        let json = json.trim();
        Ok(Self::new(cut_raw(json), json))
    }

    /// The fields of the whole payload that could be shown, as input for a projection.
    pub fn candidates(&self) -> &Value {
        &self.candidates
    }

    /// Returns the raw payload to store, truncated if it is too large.
    pub fn into_raw(self) -> Value {
        self.raw
    }

    fn new(raw: Value, json: &str) -> Self {
        Self { raw, candidates: candidates(json), digest: Some(Hash::of(json.as_bytes())) }
    }
}

impl From<Value> for Payload {
    fn from(mut value: Value) -> Self {
        if value.is_null() {
            return Self::default();
        }
        value.sort_all_objects();
        let json = value.to_string();
        Self::new(bounded_raw(value), &json)
    }
}

/// The size limit is applied again on deserialising, because a client cannot be trusted to apply
/// it.
impl From<SerialisedPayload> for Payload {
    fn from(SerialisedPayload { raw, candidates, digest }: SerialisedPayload) -> Self {
        Self { raw: bounded_raw(raw), candidates, digest }
    }
}

#[derive(Deserialize)]
struct SerialisedPayload {
    raw: Value,
    candidates: Value,
    digest: Option<Hash>,
}

fn candidates(json: &str) -> Value {
    macro_rules! pick {
        ($($name:ident),+) => {{
            #[derive(Deserialize)]
            struct Picked<'a> { $(#[serde(borrow)] $name: Option<&'a RawValue>),+ }
            let picked = serde_json::from_str::<Picked>(json).ok().filter(|_| json.starts_with('{'));
            picked.map_or(Value::Null, |it| json!({ $(stringify!($name): parse_if_small(it.$name)),+ }))
        }};
    }
    pick!(ok, exit_code, duration_ms, code, model, usage, tool, program, path)
}

fn parse_if_small(field: Option<&RawValue>) -> Option<Value> {
    serde_json::from_str(Some(field?.get()).filter(|json| json.len() <= REGISTERED_BYTES_MAX)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_and_key_order_are_only_spelling() {
        let spaced = Payload::parse("{ \"b\": [1, 2],\r\n \"a\": null }\n");
        assert_eq!(spaced, Ok(json!({"a": null, "b": [1, 2]}).into()));
    }

    #[test]
    fn a_huge_payload_still_shows_its_failure() {
        let json = format!("{{\"out\":[{}0],\n\"exit_code\":3}}", "0,".repeat(TREE_BYTES_MAX));
        let payload = Payload::parse(&json).unwrap();
        assert_eq!(
            (&payload.candidates["exit_code"], &payload.raw["cut"]),
            (&json!(3), &json!(true))
        );
        assert!(Payload::parse(&json[..json.len() - 1]).is_err());
    }
}
