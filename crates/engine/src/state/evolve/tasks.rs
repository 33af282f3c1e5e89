//! The definitions of tasks.

use tallybook_domain::limits::LIST_ITEMS_MAX;
use tallybook_domain::stage::Stage;
use tallybook_domain::{Error, Result};

use super::dependencies;
use crate::journal::{ERASED, Entry, TaskSpec, Text};
use crate::state::draft::Draft;
use crate::state::{State, TaskState};

pub fn require_in_turn(state: State<'_>, entry: &Entry) -> Result<()> {
    if entry.task()?.number != state.last_task_number()? + 1 {
        return Err(Error::damaged(format_args!("entry {} numbers a task out of turn", entry.seq)));
    }
    Ok(())
}

pub fn create(draft: &mut Draft<'_>, entry: &Entry, spec: &TaskSpec, text: Text) -> Result<()> {
    let mut task = TaskState {
        task_id: entry.task()?,
        title: None,
        stage: Stage::Inbox,
        revision: 1,
        spec: spec.clone(),
        blocked_by: Vec::new(),
        lease: None,
        last_attempt: None,
        current_final_report_id: None,
        event_id: entry.id,
        title_seq: entry.seq,
        body_seq: None,
        checks: Vec::new(),
        checks_seq: None,
        link: None,
        returned: None,
        is_accepted_despite: false,
        is_stranded: false,
    };
    rewrite(&mut task, entry.seq, text, Replaced::ALL);
    draft.add_task(task);
    dependencies::refresh(draft, entry.task()?)
}

pub fn redefine(
    draft: &mut Draft<'_>,
    entry: &Entry,
    revision: u32,
    spec: &TaskSpec,
) -> Result<()> {
    let task = draft.task(entry.task()?)?;
    (task.revision, task.spec) = (revision, spec.clone());
    dependencies::refresh(draft, entry.task()?)
}

/// Which of a task's texts an entry replaces.
pub struct Replaced {
    pub title: bool,
    pub body: bool,
    pub checks: bool,
    pub link: bool,
}

impl Replaced {
    const ALL: Self = Self { title: true, body: true, checks: true, link: true };
}

/// Takes the `replaced` texts from `text`, which lies beside the entry at `seq`.
pub fn rewrite(task: &mut TaskState, seq: u64, text: Text, replaced: Replaced) {
    if replaced.link {
        task.link = text.link.map(|link| (link, seq));
    }
    if replaced.title {
        (task.title, task.title_seq) = (text.title, seq);
    }
    if replaced.body {
        task.body_seq = text.body.map(|_| seq);
    }
    if replaced.checks {
        task.checks = text.checks;
        task.checks.resize(task.spec.checks.min(LIST_ITEMS_MAX), ERASED.into());
        task.checks_seq = (!task.checks.is_empty()).then_some(seq);
    }
}
