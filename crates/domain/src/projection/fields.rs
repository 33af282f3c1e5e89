//! The part of an event that describes what happened.

use serde::{Deserialize, Serialize};

use super::registered::Registered;
use crate::id::Id;
use crate::request::{Priority, Verdict, WorkOutcome};

/// The registered fields that a consumer may see, and the terms of the ledger's own facts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventFields {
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
