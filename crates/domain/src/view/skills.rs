//! Counts of the uses of skills.

use serde::{Deserialize, Serialize};

/// The recorded uses of skills.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Skills {
    /// The counts for each skill.
    pub skills: Vec<SkillCounts>,
    /// How complete the skill records are.
    pub field_profile: FieldProfile,
}

/// Four independent counts for one skill. Being counted in one does not imply any other.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct SkillCounts {
    /// The skill's name.
    pub skill: String,
    /// How often the skill was recorded as configured.
    pub configured: u64,
    /// How often the skill was recorded as bound to a piece of work.
    pub bound: u64,
    /// How often the skill was recorded as invoked.
    pub invoked: u64,
    /// How often an approving review confirmed the skill's result.
    pub result_verified: u64,
}

/// How many skill records have each field by which they could be joined to other evidence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct FieldProfile {
    /// The total number of records.
    pub records: u64,
    /// The number of records that have each field.
    pub present: PresentFields,
}

impl FieldProfile {
    /// Counts one record. `record` has a 1 for each field that is present.
    pub fn add(&mut self, record: PresentFields) {
        self.records += 1;
        self.present.task_id += record.task_id;
        self.present.session_id += record.session_id;
        self.present.thread_key += record.thread_key;
        self.present.agent_id += record.agent_id;
        self.present.integrity += record.integrity;
    }
}

/// The number of skill records that have each field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct PresentFields {
    /// The records that name a task.
    pub task_id: u64,
    /// The records that name a session.
    pub session_id: u64,
    /// The records that name a thread.
    pub thread_key: u64,
    /// The records that name an agent.
    pub agent_id: u64,
    /// The records that carry a proof of integrity.
    pub integrity: u64,
}
