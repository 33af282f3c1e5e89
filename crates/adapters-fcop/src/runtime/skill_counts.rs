//! Adding up the records of a runtime's skill journal.

use std::collections::BTreeMap;

use serde::Serialize;
use tallybook_domain::diagnostic::Problem;
use tallybook_domain::skill_journal::{Integrity, Invocation, JournalBinding};
use tallybook_domain::view::{PresentFields, SkillCounts, Skills};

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
pub struct SkillCounter {
    task: Option<String>,
    skills: BTreeMap<String, SkillCounts>,
    totals: JournalSkills,
}

impl SkillCounter {
    /// Creates a counter for the records of `task`, or for all records if `task` is `None`.
    pub fn new(task: Option<String>) -> Self {
        let totals = JournalSkills {
            session_bindings: JournalBinding::ALL.iter().map(|&it| (it, 0)).collect(),
            integrity: Integrity::ALL.iter().map(|&it| (it, 0)).collect(),
            ..JournalSkills::default()
        };
        Self { task, skills: BTreeMap::new(), totals }
    }

    /// Counts the record if it passes the task filter, and returns whether it did.
    pub fn add(&mut self, record: Invocation) -> bool {
        if self.task.as_deref().is_some_and(|task| !is_of(&record, task)) {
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

/// A task is named by its id in any letter case, or by the number at its end.
fn is_of(record: &Invocation, task: &str) -> bool {
    let number = |text: &str| text.parse::<u64>().ok();
    record.task_id.as_deref().is_some_and(|id| {
        id.eq_ignore_ascii_case(task)
            || number(task).is_some_and(|it| id.rsplit('-').next().and_then(number) == Some(it))
    })
}
