//! The part of an event that describes what happened.

use serde::{Deserialize, Serialize};

use super::registered::Registered;
use crate::id::Id;
use crate::request::{Priority, Verdict, WorkOutcome};

/// The values of an event that may be shown: those allowlisted from its raw payload, and those that
/// the ledger itself recorded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct EventFields {
    /// The allowlisted values of the raw payload.
    #[serde(flatten)]
    pub fields: Registered,
    /// The name of the skill that the event is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<String>,
    /// The task's priority.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// The task's revision, which each edit increases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
    /// How a final report says that the work ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<WorkOutcome>,
    /// Whether the review approves or rejects the report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The report, review, session or other event that this event is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_id: Option<Id>,
}
