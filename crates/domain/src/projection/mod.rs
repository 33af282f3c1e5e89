//! Projections: what each kind of reader may see of an event.
//!
//! A projection is built up from allowlisted values, so a field that nobody thought of stays
//! hidden. Describe your event as a [`SourceEvent`], and pass it to [`Consumer::project`] for each
//! kind of reader. [`Registered`] lists the allowlisted fields. [`SourceEvent::with_payload`] takes
//! them only for the types in [`ACTION_TYPES`]. For a type of your own, call [`Registered::of`].
//!
//! ```
//! use serde_json::json;
//! use tallybook_domain::projection::{Consumer, Registered, SourceEvent};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let raw = json!({"program": "/bin/curl", "exit_code": 22, "stderr": "bad token s3cret"});
//!     let at = "2027-01-02T15:04:05Z".parse()?;
//!     let mut event = SourceEvent::new("E-1", at, "command.run").with_payload(&raw, None);
//!     event.task_id = Some("WEB-41");
//!
//!     let api = Consumer::ActivityApi.project(event.clone());
//!     assert_eq!(json!(api.payload), json!({"program": "curl", "exit_code": 22}));
//!
//!     let panel = Consumer::WebPanel.project(event.clone());
//!     assert_eq!(panel.projected_summary, "command.run: curl, failed, exit 22");
//!
//!     // Analytics gets the measurements, but no paths and no names of tools or programs.
//!     let analytics = Consumer::Analytics.project(event);
//!     assert_eq!(json!(analytics.payload), json!({"exit_code": 22}));
//!
//!     assert!(!json!([api, panel, analytics]).to_string().contains("s3cret"));
//!
//!     // An event of your own type shows no payload until you ask for the allowlisted values.
//!     let mut deploy: SourceEvent = SourceEvent::new("E-2".into(), at, "deploy.finished");
//!     deploy.fields.fields = Registered::of(&raw, None);
//!     let panel = Consumer::WebPanel.project(deploy);
//!     assert_eq!(panel.projected_summary, "deploy.finished: curl, failed, exit 22");
//!     Ok(())
//! }
//! ```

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
    /// The event's position among your events, or 0 if they are not numbered.
    pub seq: u64,
    /// The id of the event.
    pub event_id: I,
    /// When the event was recorded.
    pub at: Timestamp,
    /// The event's type, such as `command.run`.
    pub event_type: String,
    /// The words that begin the event's summary, by default its type. Every reader sees them.
    pub headline: String,
    /// The task that the event is about.
    pub task_id: Option<T>,
    /// The thread of work that the event belongs to.
    pub thread_key: Option<String>,
    /// The event's session. Set this only if the session was verified.
    pub session_id: Option<I>,
    /// The session id of an invalid claim. It is shown only if it is shaped like an [`Id`].
    pub claimed_session_id: Option<String>,
    /// The agent of the verified session.
    pub agent_id: Option<String>,
    /// The attempt that the event belongs to.
    pub attempt_id: Option<I>,
    /// The verdict of [`judge`](crate::session::judge) on the event's session.
    pub binding_reason: BindingReason,
    /// Who saw the event happen.
    pub evidence_source: EvidenceSource,
    /// The most that any reader may see of the event's raw payload.
    pub fields: EventFields,
}

impl<I, T> SourceEvent<I, T> {
    /// Makes a self-reported event with no payload and no session.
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event<I = Id, T = TaskId> {
    /// The entry's position in the journal, counted from 1.
    pub seq: u64,
    /// The id of the event.
    pub event_id: I,
    /// When the event was recorded.
    pub at: Timestamp,
    /// The event's type, such as `command.run`.
    pub event_type: String,
    /// The id of the task.
    pub task_id: Option<T>,
    /// The name of the thread of work that groups related tasks.
    pub thread_key: Option<String>,
    /// The event's session, if it was verified.
    pub session_id: Option<I>,
    /// The session id of an invalid claim, if it is shaped like an [`Id`].
    pub claimed_session_id: Option<String>,
    /// The name of the agent.
    pub agent_id: Option<String>,
    /// The id of the attempt.
    pub attempt_id: Option<I>,
    /// Whether the session was verified.
    pub session_binding: Binding,
    /// The reason for the verdict on the session.
    pub binding_reason: BindingReason,
    /// Who saw the event happen.
    pub evidence_source: EvidenceSource,
    /// One line about the event, made only from values that this reader may see.
    pub projected_summary: String,
    /// The values that this reader may see.
    pub payload: EventFields,
}

impl Consumer {
    /// Returns the registered fields that this kind of reader may see.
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

    /// Returns what this kind of reader may see of `event`.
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

/// Returns whether a claimed session id may be stored and shown. A value that is not shaped like an
/// [`Id`] may be a pasted secret.
pub fn is_shown_claim(claimed: &str) -> bool {
    claimed.parse::<Id>().is_ok()
}
