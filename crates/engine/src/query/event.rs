//! A journal entry as the input of a projection.

use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::projection::{EventFields, SourceEvent};

use crate::journal::{Entry, Fact, SessionOpening};

/// The entry holds no free text and no raw payload, so neither can reach a projection.
pub fn event_of(entry: Entry) -> SourceEvent<Id, TaskId> {
    let mut event = SourceEvent::new(entry.id, entry.at, entry.fact.event_type());
    event.seq = entry.seq;
    event.headline = headline(&entry.fact);
    event.fields = fields(&entry.fact);
    event.task_id = entry.task_id;
    event.thread_key = entry.thread_key;
    event.attempt_id = entry.attempt_id;
    event.session_id = entry.by.session_id;
    event.claimed_session_id = entry.by.claimed_session_id;
    event.agent_id = entry.by.agent_id;
    event.binding_reason = entry.by.reason;
    event.evidence_source = entry.by.source;
    event
}

fn headline(fact: &Fact) -> String {
    match fact {
        Fact::ClaimRefused { command } => command.clone(),
        Fact::EffectResolved { happened: true, .. } => "effect resolved: it happened".into(),
        Fact::EffectResolved { .. } => "effect resolved: it did not happen".into(),
        Fact::CommitApproved(_) => "commit approved".into(),
        Fact::RunFilesSeen { .. } => "the files after a check were seen".into(),
        Fact::ClockSteppedBack { from } => format!("the clock stepped back from {from}"),
        Fact::Action { action_type, .. } => action_type.clone(),
        fact => fact.event_type().replace('.', " "),
    }
}

fn fields(fact: &Fact) -> EventFields {
    let fields = fact.registered().cloned().unwrap_or_default();
    let mut shown = EventFields { fields, ..EventFields::default() };
    match *fact {
        Fact::TaskCreated(ref spec) => shown.priority = Some(spec.priority),
        Fact::Skill { ref name, .. } => shown.skill = Some(name.clone()),
        Fact::Reported { outcome, .. } => shown.outcome = outcome,
        Fact::Erased { ref events, .. } => shown.subject_id = events.first().copied(),
        Fact::Evaluated { review_id } => shown.subject_id = review_id,
        Fact::TaskEdited { revision, .. } | Fact::TaskClaimed { revision, .. } => {
            shown.revision = Some(revision);
        }
        Fact::Reviewed { report_id, verdict, .. } => {
            (shown.subject_id, shown.verdict) = (Some(report_id), Some(verdict));
        }
        Fact::TaskAccepted { report_id: id, .. }
        | Fact::TaskRejected { report_id: id }
        | Fact::TaskAnswered { report_id: id }
        | Fact::SessionStarted(SessionOpening { session_id: id, .. })
        | Fact::SessionNamed { session_id: id, .. }
        | Fact::EffectResolved { run: id, .. }
        | Fact::RunFilesSeen { run: id, .. }
        | Fact::RawRead { event_id: id } => shown.subject_id = Some(id),
        _ => {}
    }
    shown
}
