//! The one-line summary of an event, made only from values that its reader may see.

use super::fields::EventFields;
use crate::session::{Binding, BindingReason};

pub(super) fn compose(subject: String, reason: BindingReason, payload: &EventFields) -> String {
    let fields = &payload.fields;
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
    if reason.binding() == Binding::InvalidClaim {
        format!("invalid claim ({reason}) on {told}")
    } else {
        told
    }
}
