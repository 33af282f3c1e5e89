//! What another runtime's journal of skill invocations proves.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::diagnostic::Problem;
use crate::query::Skills;
use crate::state::{PresentFields, SkillCounts};

named_enum! {
    /// Whether a record is the one that the runtime signed.
    pub enum Integrity {
        Valid = "valid",
        Invalid = "invalid",
        Absent = "absent",
        /// It is signed, but there is no key to check it with.
        NotChecked = "not_checked",
    }
}

named_enum! {
    /// What ties a record to a session.
    pub enum JournalBinding {
        /// The runtime says that it checked the session, and its signature holds.
        Verified = "verified",
        /// A session is named, and nothing proves it.
        Unverified = "unverified",
        /// The runtime says that the work needed no session.
        Sessionless = "sessionless",
        /// The runtime checked the session and refused it.
        InvalidClaim = "invalid_claim",
        Absent = "absent",
    }
}

/// One record of the journal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    pub skill: String,
    /// The runtime chose not to run it.
    pub skipped: bool,
    pub task_id: Option<String>,
    pub has_session: bool,
    pub has_thread: bool,
    pub has_agent: bool,
    pub evidence_source: Option<String>,
    /// The runtime's own verdict on the session.
    pub stated_binding: Option<String>,
    pub integrity: Integrity,
}

impl Invocation {
    pub fn binding(&self) -> JournalBinding {
        let stated = self.stated_binding.as_deref().map(str::to_ascii_lowercase);
        match (stated.as_deref(), self.has_session) {
            (Some("invalid_claim"), _) => JournalBinding::InvalidClaim,
            (Some("verified"), true) if self.integrity == Integrity::Valid => {
                JournalBinding::Verified
            }
            (_, true) => JournalBinding::Unverified,
            (Some("not_applicable" | "sessionless"), false) => JournalBinding::Sessionless,
            (_, false) => JournalBinding::Absent,
        }
    }

    fn proves_invocation(&self) -> bool {
        !self.skipped
            && self.integrity != Integrity::Invalid
            && self.binding() != JournalBinding::InvalidClaim
    }

    /// A task is named by its id in any letter case, or by the number at its end.
    fn is_of(&self, task: &str) -> bool {
        let number = |text: &str| text.parse::<u64>().ok();
        self.task_id.as_deref().is_some_and(|id| {
            id.eq_ignore_ascii_case(task)
                || number(task).is_some_and(|it| id.rsplit('-').next().and_then(number) == Some(it))
        })
    }
}

/// The profile and each of the three breakdowns count every record. `skills` counts only those
/// that prove an invocation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct JournalSkills {
    #[serde(flatten)]
    pub counts: Skills,
    pub evidence_sources: BTreeMap<String, u64>,
    pub session_bindings: BTreeMap<JournalBinding, u64>,
    pub integrity: BTreeMap<Integrity, u64>,
    pub problems: Vec<Problem>,
}

/// Counts records as they are read.
pub struct Tally {
    task: Option<String>,
    skills: BTreeMap<String, SkillCounts>,
    totals: JournalSkills,
}

impl Tally {
    /// Of one task's records, or of all.
    pub fn new(task: Option<String>) -> Self {
        let totals = JournalSkills {
            session_bindings: JournalBinding::ALL.iter().map(|&it| (it, 0)).collect(),
            integrity: Integrity::ALL.iter().map(|&it| (it, 0)).collect(),
            ..JournalSkills::default()
        };
        Self { task, skills: BTreeMap::new(), totals }
    }

    /// Whether the record is one of those that are counted.
    pub fn add(&mut self, record: Invocation) -> bool {
        if self.task.as_deref().is_some_and(|task| !record.is_of(task)) {
            return false;
        }
        let totals = &mut self.totals;
        totals.counts.field_profile.add(PresentFields {
            task_id: record.task_id.is_some().into(),
            session_id: record.has_session.into(),
            thread_key: record.has_thread.into(),
            agent_id: record.has_agent.into(),
            integrity: (record.integrity != Integrity::Absent).into(),
        });
        let source = record.evidence_source.as_deref().unwrap_or("not_stated");
        *totals.evidence_sources.entry(source.to_lowercase()).or_default() += 1;
        *totals.session_bindings.entry(record.binding()).or_default() += 1;
        *totals.integrity.entry(record.integrity).or_default() += 1;
        if record.proves_invocation() {
            let entry = self.skills.entry(record.skill.to_lowercase());
            let counts = || SkillCounts { skill: record.skill, ..SkillCounts::default() };
            entry.or_insert_with(counts).invoked += 1;
        }
        true
    }

    pub fn finish(mut self, problems: Vec<Problem>) -> JournalSkills {
        self.totals.counts.skills = self.skills.into_values().collect();
        JournalSkills { problems, ..self.totals }
    }
}
