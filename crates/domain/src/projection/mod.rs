//! What ordinary readers see of an entry. A projection is built up from allowlisted values; it
//! is never a copy with things deleted, and it has no way to reach raw or free text.

mod registered;
mod summary;

pub(crate) use registered::base_name;
pub use registered::{ACTION_TYPES, Registered, Usage};
use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::journal::{Actor, Entry, Fact, Opening};
use crate::request::{Priority, Verdict, WorkOutcome};
use crate::session::{Binding, BindingReason, EvidenceSource};
use crate::time::Timestamp;

named_enum! {
    pub enum Consumer { ActivityApi = "api", WebPanel = "panel", Analytics = "analytics" }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub seq: u64,
    pub event_id: Id,
    pub at: Timestamp,
    pub event_type: String,
    pub task_id: Option<TaskId>,
    pub thread_key: Option<String>,
    pub session_id: Option<Id>,
    pub claimed_session_id: Option<String>,
    pub agent_id: Option<String>,
    pub attempt_id: Option<Id>,
    pub session_binding: Binding,
    pub binding_reason: BindingReason,
    pub evidence_source: EvidenceSource,
    pub projected_summary: String,
    pub payload: Payload,
}

/// The registered fields that a consumer may see, and the terms of the ledger's own facts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    #[serde(flatten)]
    pub fields: Registered,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<WorkOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The report, review, session or event that the fact is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_id: Option<Id>,
}

impl Consumer {
    /// This consumer's share of the registered fields.
    pub fn allow(self, all: &Registered) -> Registered {
        let measures = Registered {
            ok: all.ok,
            exit_code: all.exit_code,
            duration_ms: all.duration_ms,
            code: all.code.clone(),
            model: all.model.clone(),
            usage: all.usage,
            ..Registered::default()
        };
        match self {
            Self::Analytics => measures,
            Self::ActivityApi | Self::WebPanel => Registered {
                tool: all.tool.clone(),
                program: all.program.clone(),
                path: all.path.clone(),
                ..measures
            },
        }
    }

    pub fn project(self, entry: &Entry) -> Event {
        let payload = self.payload(&entry.fact);
        Event {
            seq: entry.seq,
            event_id: entry.id,
            at: entry.at,
            event_type: entry.fact.event_type().to_owned(),
            task_id: entry.task_id,
            thread_key: entry.thread_key.clone(),
            session_id: entry.by.session_id,
            claimed_session_id: entry
                .by
                .claimed_session_id
                .clone()
                .filter(|it| Actor::is_shown_claim(it)),
            agent_id: entry.by.agent_id.clone(),
            attempt_id: entry.attempt_id,
            session_binding: entry.by.reason.binding(),
            binding_reason: entry.by.reason,
            evidence_source: entry.by.source,
            projected_summary: summary::compose(entry, &payload),
            payload,
        }
    }

    fn payload(self, fact: &Fact) -> Payload {
        let fields = fact.registered().map(|all| self.allow(all)).unwrap_or_default();
        let mut payload = Payload { fields, ..Payload::default() };
        match *fact {
            Fact::TaskCreated(ref spec) => payload.priority = Some(spec.priority),
            Fact::Skill { ref name, .. } => payload.skill = Some(name.clone()),
            Fact::Reported { outcome, .. } => payload.outcome = outcome,
            Fact::Erased { ref events, .. } => payload.subject_id = events.first().copied(),
            Fact::Evaluated { review_id } => payload.subject_id = review_id,
            Fact::TaskEdited { revision, .. } | Fact::TaskClaimed { revision, .. } => {
                payload.revision = Some(revision);
            }
            Fact::Reviewed { report_id, verdict, .. } => {
                (payload.subject_id, payload.verdict) = (Some(report_id), Some(verdict));
            }
            Fact::TaskAccepted { report_id: id }
            | Fact::TaskRejected { report_id: id }
            | Fact::SessionStarted(Opening { session_id: id, .. })
            | Fact::SessionNamed { session_id: id, .. }
            | Fact::EffectResolved { run: id, .. }
            | Fact::RunFilesSeen { run: id, .. }
            | Fact::RawRead { event_id: id } => payload.subject_id = Some(id),
            _ => {}
        }
        payload
    }
}
