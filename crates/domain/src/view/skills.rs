//! Counts of the uses of skills.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skills {
    pub skills: Vec<SkillCounts>,
    pub field_profile: FieldProfile,
}

/// Four facts, of which none implies another.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkillCounts {
    pub skill: String,
    pub configured: u64,
    pub bound: u64,
    pub invoked: u64,
    pub result_verified: u64,
}

/// How many skill records carry each key by which they could be joined to other evidence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldProfile {
    pub records: u64,
    pub present: PresentFields,
}

impl FieldProfile {
    /// Counts one record, which has a 1 for each key that it carries.
    pub fn add(&mut self, record: PresentFields) {
        self.records += 1;
        self.present.task_id += record.task_id;
        self.present.session_id += record.session_id;
        self.present.thread_key += record.thread_key;
        self.present.agent_id += record.agent_id;
        self.present.integrity += record.integrity;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PresentFields {
    pub task_id: u64,
    pub session_id: u64,
    pub thread_key: u64,
    pub agent_id: u64,
    pub integrity: u64,
}
