//! Recognising a retry. Its key leads to the first entry, whose request digest must match.

use serde_json::Value;
use tallybook_domain::creation::{CreationState, Receipt};
use tallybook_domain::journal::Part;
use tallybook_domain::request::{Command, RequestDigest};
use tallybook_domain::{Code, Result};

use super::Decision;
use super::context::DecisionContext;
use crate::journal::{Entry, Fact};
use crate::state::keys;

/// What the entry point saw for itself, which is no part of what was asked.
const OBSERVED_FIELDS: [&str; 7] =
    ["at_root", "check_dir", "names_a_program", "key_lock", "owner", "involved", "gate_scope"];
/// The only flags that format 1 digested even when they were false.
const ALWAYS_DIGESTED: [&str; 2] = ["happened", "cut"];

pub(crate) enum Prior {
    None,
    Answered(Decision),
    /// A late report is a refusal, so it does not use up its key; but a retry that is still late
    /// is not kept twice.
    Late(Entry),
}

pub fn digest(context: &DecisionContext<'_>, command: &Command) -> Result<RequestDigest> {
    let session = context.actor.named_session().filter(|_| command.is_in_own_name());
    let mut arguments = serde_json::json!(command)["arguments"].take();
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|name, _| !OBSERVED_FIELDS.contains(&name.as_str()));
        if let Some(payload) = fields.get_mut("payload") {
            *payload = payload["digest"].take();
        }
    }
    tallybook_domain::check::prepare_for_digest(&mut arguments);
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

pub fn find(
    context: &DecisionContext<'_>,
    key: &str,
    retry: &RequestDigest,
    command: &Command,
) -> Result<Prior> {
    let state = context.state;
    let Some(seq) = state.get(&keys::submission(key))? else { return Ok(Prior::None) };
    let entry = state.entry(seq)?;
    let receipt = Receipt {
        key: key.into(),
        command: entry.submission.as_ref().map(|it| it.command.clone()).unwrap_or_default(),
        digest: state.part(seq, Part::Request)?,
        task_id: entry.task_id.map(|id| id.to_string()).unwrap_or_default(),
        // A writer finishes every earlier creation before it decides anything.
        state: CreationState::Committed,
    };
    let checked = receipt.check_retry(command.name(), retry).and_then(|()| {
        differing_actor(context, &entry, command)
            .map_or(Ok(()), |field| Err(receipt.conflict(&[field.into()])))
    });
    match (checked, matches!(entry.fact, Fact::Reported { late: true, .. })) {
        (Ok(()), false) => Ok(Prior::Answered(Decision::repeat(entry, receipt.digest.as_ref()))),
        (Ok(()), true) => Ok(Prior::Late(entry)),
        (Err(failure), _) if failure.code != Code::SubmissionConflict => Err(failure),
        (Err(_), true) => Ok(Prior::None),
        (Err(conflict), false) => {
            Err(conflict.answering("event_id", entry.id).answering("task_id", entry.task_id))
        }
    }
}

/// Names the way in which a retry comes from someone else than `first` did. The entry alone can
/// tell that, even once its digest is erased. An answer that opened a session, or was given in
/// its name, belongs to that session's caller alone.
fn differing_actor(
    context: &DecisionContext<'_>,
    first: &Entry,
    command: &Command,
) -> Option<&'static str> {
    let session = first.by.session_id.filter(|_| command.is_in_own_name());
    let personal = session.is_some()
        || matches!(first.fact, Fact::SessionStarted(_) | Fact::SessionNamed { .. });
    if session.is_some_and(|id| Some(id.to_string()) != context.actor.named_session()) {
        Some("session")
    } else {
        (personal && first.by.caller != context.origin.caller).then_some("caller")
    }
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
