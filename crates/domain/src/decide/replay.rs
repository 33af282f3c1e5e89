//! Key, then request digest, then first result.

use serde_json::Value;

use super::Decision;
use super::turn::Turn;
use crate::journal::{Entry, Fact, Part};
use crate::outcome::Disposition;
use crate::request::{Command, Replay, RequestDigest};
use crate::state::keys;
use crate::{Code, Error, Result};

/// What the entry point saw for itself, which is no part of what was asked.
const OBSERVED_FIELDS: [&str; 4] = ["at_root", "names_a_program", "key_lock", "owner"];
/// The only flags that format 1 digested even when they were false.
const ALWAYS_DIGESTED: [&str; 2] = ["happened", "cut"];

pub enum Prior {
    None,
    Answered(Decision),
    /// A late report is a refusal, so it does not use up its key; but a retry that is still late
    /// is not kept twice.
    Late(Entry),
}

pub fn digest(turn: &Turn<'_>, command: &Command) -> Result<RequestDigest> {
    let session = turn.actor.named_session().filter(|_| command.is_in_own_name());
    let mut arguments = serde_json::json!(command)["arguments"].take();
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|name, _| !OBSERVED_FIELDS.contains(&name.as_str()));
        if let Some(payload) = fields.get_mut("payload") {
            *payload = payload["digest"].take();
        }
    }
    crate::check::prepare_for_digest(&mut arguments);
    drop_unused_arguments(&mut arguments);
    RequestDigest::of_value(command.name(), session.as_deref(), arguments)
}

/// Drops, at any depth, each field that is null, false or an empty list. A caller who does not use
/// a new argument therefore gets the digest that it got before the argument existed.
fn drop_unused_arguments(arguments: &mut Value) {
    let Some(fields) = arguments.as_object_mut() else { return };
    fields.values_mut().for_each(drop_unused_arguments);
    fields.retain(|name, value| match value {
        Value::Null => false,
        Value::Bool(flag) => *flag || ALWAYS_DIGESTED.contains(&name.as_str()),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    });
}

pub fn find(turn: &Turn<'_>, key: &str, retry: &RequestDigest, command: &Command) -> Result<Prior> {
    let state = turn.state;
    let Some(seq) = state.get(&keys::submission(key))? else { return Ok(Prior::None) };
    let entry = state.entry(seq)?;
    let first: Option<RequestDigest> = state.part(seq, Part::Request)?;
    let replay = match first.as_ref().map_or(Ok(Replay::Reused), |first| first.replay(retry))? {
        Replay::Reused => differing_envelope(turn, &entry, command)
            .map_or(Replay::Reused, |field| Replay::Conflict { fields: vec![field.into()] }),
        conflict => conflict,
    };
    match (replay, matches!(entry.fact, Fact::Reported { late: true, .. })) {
        (Replay::Reused, false) => Ok(Prior::Answered(Decision::repeat(entry, first.as_ref()))),
        (Replay::Reused, true) => Ok(Prior::Late(entry)),
        (Replay::Conflict { .. }, true) => Ok(Prior::None),
        (Replay::Conflict { fields }, false) => Err(conflict(key, &entry, &fields)),
    }
}

/// What the entry itself can tell apart, which is all there is once its digest is erased. A session
/// is its caller's alone, and so is the answer that opened it or was given in its name.
fn differing_envelope(turn: &Turn<'_>, first: &Entry, command: &Command) -> Option<&'static str> {
    let session = first.by.session_id.filter(|_| command.is_in_own_name());
    let personal = session.is_some()
        || matches!(first.fact, Fact::SessionStarted(_) | Fact::SessionNamed { .. });
    if first.submission.as_ref().is_some_and(|used| used.command != command.name()) {
        Some("command")
    } else if session.is_some_and(|id| Some(id.to_string()) != turn.actor.named_session()) {
        Some("session")
    } else {
        (personal && first.by.caller != turn.origin.caller).then_some("caller")
    }
}

fn conflict(key: &str, first: &Entry, fields: &[String]) -> Error {
    let what = first.submission.as_ref().map_or("a request", |it| &it.command);
    let task = first.task_id.map(|id| format!(" ({id})")).unwrap_or_default();
    let differs = fields.join(", ");
    let message = format!("key `{key}` was used for `{what}`{task}; this differs in: {differs}");
    Error::new(Code::SubmissionConflict, message)
        .detail("fields", fields)
        .answering("disposition", Disposition::Conflict)
        .answering("action_taken", false)
        .answering("event_id", first.id)
        .answering("task_id", first.task_id)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_argument_counts_only_when_it_is_used() {
        let before = json!({"happened": false, "target": {"Age": {"seconds": 0}}});
        let mut unused = json!({
            "happened": false, "force": false, "links": [], "despite": null,
            "target": {"Age": {"seconds": 0, "with_text": false}},
        });
        drop_unused_arguments(&mut unused);
        assert_eq!(unused, before);

        let mut used = json!({"force": true, "links": [false]});
        drop_unused_arguments(&mut used);
        assert_eq!(used, json!({"force": true, "links": [false]}));
    }
}
