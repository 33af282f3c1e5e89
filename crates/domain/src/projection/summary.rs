//! One line about an event, from what its consumer may see anyway.

use super::Payload;
use crate::journal::{Entry, Fact};

pub(super) fn compose(entry: &Entry, payload: &Payload) -> String {
    let fields = &payload.fields;
    let subject = match &entry.fact {
        Fact::ClaimRefused { command } => command.clone(),
        Fact::EffectResolved { happened: true, .. } => "effect resolved: it happened".into(),
        Fact::EffectResolved { .. } => "effect resolved: it did not happen".into(),
        Fact::RunFilesSeen { .. } => "the files after a check were seen".into(),
        Fact::ClockSteppedBack { from } => format!("the clock stepped back from {from}"),
        Fact::Action { action_type, .. } => action_type.clone(),
        fact => fact.event_type().replace('.', " "),
    };
    let outcome = fields.succeeded().map(|ok| if ok { "ok" } else { "failed" });
    let details = [
        payload.skill.clone(),
        fields.program.clone().or_else(|| fields.tool.clone()),
        fields.path.clone(),
        payload.priority.map(|priority| priority.to_string()),
        payload.revision.map(|revision| format!("revision {revision}")),
        payload.outcome.map(|outcome| outcome.to_string()),
        payload.verdict.map(|verdict| verdict.to_string()),
        outcome.map(str::to_owned),
        fields.exit_code.filter(|&code| code != 0).map(|code| format!("exit {code}")),
        fields.code.clone(),
    ];
    let details = details.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let told = if details.is_empty() { subject } else { format!("{subject}: {details}") };
    if entry.by.is_invalid_claim() {
        format!("invalid claim ({}) on {told}", entry.by.reason)
    } else {
        told
    }
}
