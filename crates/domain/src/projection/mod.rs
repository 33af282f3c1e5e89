//! What readers may see of an event.
//!
//! A projection is built up from allowlisted values. It is never a copy with things deleted, so a
//! field that nobody thought of stays hidden. Describe your event as a [`SourceEvent`], and pass it
//! to [`Consumer::project`] for each kind of reader.

mod fields;
mod registered;
mod summary;

pub use fields::EventFields;
pub use registered::{ACTION_TYPES, Registered, Usage, base_name};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::{Id, TaskId};
use crate::session::{Binding, BindingReason, EvidenceSource};
use crate::time::Timestamp;

named_enum! {
    /// A kind of reader, each with its own allowlist.
    pub enum Consumer {
        /// Programs and agents that follow the activity.
        ActivityApi = "api",
        /// People who read the web panel.
        WebPanel = "panel",
        /// Statistics, which get no paths and no names of tools or programs.
        Analytics = "analytics",
    }
}

/// An event before it is projected. `I` is the type of your ids, and `T` that of your task ids.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceEvent<I = String, T = String> {
    /// Its position among your events, or 0 if they have none.
    pub seq: u64,
    /// Its id.
    pub event_id: I,
    /// When it was recorded.
    pub at: Timestamp,
    /// Its type, such as `command.run`.
    pub event_type: String,
    /// The words with which its summary begins. By default they are its type.
    pub headline: String,
    /// The task that it is about.
    pub task_id: Option<T>,
    /// The thread of work that it belongs to.
    pub thread_key: Option<String>,
    /// Its session, only if that was verified.
    pub session_id: Option<I>,
    /// What an invalid claim said. It is shown only if it is shaped like an [`Id`].
    pub claimed_session_id: Option<String>,
    /// The agent of the verified session.
    pub agent_id: Option<String>,
    /// The attempt that it belongs to.
    pub attempt_id: Option<I>,
    /// The verdict of [`judge`](crate::session::judge) on its session.
    pub binding_reason: BindingReason,
    /// Who saw it happen.
    pub evidence_source: EvidenceSource,
    /// All that any reader may see of its payload.
    pub fields: EventFields,
}

impl<I, T> SourceEvent<I, T> {
    /// An event with no payload and no session, which rests on its sender's word.
    pub fn new(event_id: I, at: Timestamp, event_type: &str) -> Self {
        Self {
            seq: 0,
            event_id,
            at,
            event_type: event_type.into(),
            headline: event_type.into(),
            task_id: None,
            thread_key: None,
            session_id: None,
            claimed_session_id: None,
            agent_id: None,
            attempt_id: None,
            binding_reason: BindingReason::ApiClient,
            evidence_source: EvidenceSource::SelfReported,
            fields: EventFields::default(),
        }
    }

    /// Takes the allowlisted values from a raw `payload`, as [`Registered::of_action`] does.
    pub fn with_payload(mut self, payload: &Value, project_root: Option<&str>) -> Self {
        self.fields.fields = Registered::of_action(&self.event_type, payload, project_root);
        self
    }
}

/// An event as one kind of reader sees it. It serialises to the public JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event<I = Id, T = TaskId> {
    pub seq: u64,
    pub event_id: I,
    pub at: Timestamp,
    pub event_type: String,
    pub task_id: Option<T>,
    pub thread_key: Option<String>,
    pub session_id: Option<I>,
    pub claimed_session_id: Option<String>,
    pub agent_id: Option<String>,
    pub attempt_id: Option<I>,
    pub session_binding: Binding,
    pub binding_reason: BindingReason,
    pub evidence_source: EvidenceSource,
    pub projected_summary: String,
    pub payload: EventFields,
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

    /// What this kind of reader may see of `event`.
    pub fn project<I, T>(self, event: SourceEvent<I, T>) -> Event<I, T> {
        let payload = EventFields { fields: self.allow(&event.fields.fields), ..event.fields };
        Event {
            seq: event.seq,
            event_id: event.event_id,
            at: event.at,
            event_type: event.event_type,
            task_id: event.task_id,
            thread_key: event.thread_key,
            session_id: event.session_id,
            claimed_session_id: event.claimed_session_id.filter(|it| is_shown_claim(it)),
            agent_id: event.agent_id,
            attempt_id: event.attempt_id,
            session_binding: event.binding_reason.binding(),
            binding_reason: event.binding_reason,
            evidence_source: event.evidence_source,
            projected_summary: summary::compose(event.headline, event.binding_reason, &payload),
            payload,
        }
    }
}

/// Whether a claimed session may be stored and shown. One that is not shaped like an [`Id`] may be
/// a pasted secret.
pub fn is_shown_claim(claimed: &str) -> bool {
    claimed.parse::<Id>().is_ok()
}
