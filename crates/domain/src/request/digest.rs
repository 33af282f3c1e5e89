//! Request digests, which tell a retry from a different request with the same idempotency key.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::journal::Hash;
use crate::{Code, Error, Result};

/// A fingerprint of a request, which is stored with the request's idempotency key.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestDigest {
    /// The version of the algorithm that made the digest.
    pub version: u32,
    /// The hash of the whole request.
    pub digest: Hash,
    /// A short hash of each field, used only to name the fields that differ in a conflict.
    pub fields: BTreeMap<String, String>,
}

/// The result of comparing two requests that have the same idempotency key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replay {
    /// The requests are the same, so the first result applies.
    Reused,
    /// The requests differ, so the second must be refused.
    Conflict {
        /// The names of the fields that differ.
        fields: Vec<String>,
    },
}

impl RequestDigest {
    const VERSION: u32 = 1;
    const FIELD_DIGITS: usize = 12;

    /// Digests a request. `command` is your name for the operation. Pass a `session` if only that
    /// session may retry the request.
    ///
    /// `request` must serialise as an object with no field named `command` or `session`. Its text
    /// is hashed as given, so make it [canonical](crate::text::canonical) first. The order of
    /// fields does not matter, but the order within a list does, so sort any list that is a set.
    ///
    /// A top-level field that is null or an empty list counts as absent, so adding one leaves old
    /// digests valid. Any other new value changes the digest, even `false`, `""` or a nested null.
    /// Make a new field an `Option` that is `None` by default.
    pub fn of(command: &str, session: Option<&str>, request: &impl Serialize) -> Result<Self> {
        Self::of_value(command, session, serde_json::to_value(request).unwrap_or_default())
    }

    /// Digests a request that is already JSON, as [`Self::of`] does.
    pub fn of_value(command: &str, session: Option<&str>, request: Value) -> Result<Self> {
        let Value::Object(mut fields) = request else {
            return Err(Error::invalid("a request must serialise as a JSON object"));
        };
        for (name, value) in [("command", Some(command)), ("session", session)] {
            if fields.insert(name.into(), value.into()).is_some() {
                return Err(Error::invalid(format!("a request's field cannot be named `{name}`")));
            }
        }
        fields.retain(|_, value| {
            !value.is_null() && value.as_array().is_none_or(|it| !it.is_empty())
        });
        fields.sort_keys();

        let (mut whole, mut json) = (String::with_capacity(1024), Vec::with_capacity(1024));
        whole.push_str("tallybook request 1\n");
        let mut short = BTreeMap::new();
        for (name, mut value) in fields {
            value.sort_all_objects();
            json.clear();
            serde_json::to_writer(&mut json, &value).expect("JSON serialises");
            let hash = Hash::of(&json).to_string();
            whole.extend([&name, "=", &hash, "\n"]);
            short.insert(name, hash[..Self::FIELD_DIGITS].to_owned());
        }
        Ok(Self { version: Self::VERSION, digest: Hash::of(whole.as_bytes()), fields: short })
    }

    /// Compares `retry` with this digest of the first request. Fails if their versions differ.
    pub fn replay(&self, retry: &Self) -> Result<Replay> {
        if self.version != retry.version {
            let message = format!("the key's first request has digest version {}", self.version);
            return Err(Error::new(Code::FormatUnsupported, message));
        }
        if self.digest == retry.digest {
            return Ok(Replay::Reused);
        }
        let differs = |name: &str| self.fields.get(name) != retry.fields.get(name);
        if differs("command") {
            return Ok(Replay::Conflict { fields: vec!["command".into()] });
        }
        let names: BTreeSet<_> = self.fields.keys().chain(retry.fields.keys()).collect();
        let fields = names.into_iter().filter(|name| differs(name)).cloned().collect();
        Ok(Replay::Conflict { fields })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn digest(request: Value) -> RequestDigest {
        RequestDigest::of("task create", None, &request).unwrap()
    }

    /// Stored keys depend on this value.
    #[test]
    fn version_1_is_fixed() {
        let request = json!({"title": "a", "priority": "P2", "labels": ["x"]});
        insta::assert_snapshot!(digest(request).digest, @"d974a6c1230d285ad44994b4a36c960f286a18f523fa9cadc8235a0e0c4cb605");
    }

    #[test]
    fn a_field_is_never_hidden_by_the_command_or_session() {
        for request in [json!({"command": "ls"}), json!({"session": "a"})] {
            let refusal = RequestDigest::of("shell", None, &request).unwrap_err();
            assert_eq!(refusal.code, Code::InvalidInput);
        }
    }

    #[test]
    fn an_absent_field_equals_an_empty_one() {
        let retry = digest(json!({"body": null, "labels": [], "title": "a"}));
        assert_eq!(digest(json!({"title": "a"})).replay(&retry), Ok(Replay::Reused));
    }

    #[test]
    fn a_conflict_names_changed_added_and_dropped_fields() {
        let first = digest(json!({"title": "a", "body": "b", "to": "QA"}));
        let retry = digest(json!({"title": "a", "body": "c", "from": "PM"}));
        let fields = ["body", "from", "to"].map(String::from).into();
        assert_eq!(first.replay(&retry), Ok(Replay::Conflict { fields }));
    }
}
