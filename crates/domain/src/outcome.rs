//! The answer to a write. It is built from the entry, so a retry gets what the first try got.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{Instruction, Standing, instructions, spell};
use crate::decide::Decision;
use crate::id::{Id, TaskId};
use crate::journal::{Entry, Fact, Grant, Hash, Opening, Part};
use crate::query::{AttemptView, attempts_from, standings};
use crate::request::RequestDigest;
use crate::session::{Binding, BindingReason, EvidenceSource};
use crate::stage::Stage;
use crate::state::{State, Task, keys};
use crate::task_file::TaskFile;
use crate::time::Timestamp;
use crate::{Code, Error, Result, limits};

named_enum! {
    pub enum Disposition { Created = "created", Reused = "reused", Conflict = "conflict" }
}

named_enum! {
    /// How far a creation has come. On a database all three happen in one transaction.
    pub enum CreationState {
        /// The entry is durable, which fixes the id, the path and the digest.
        Reserved = "reserved",
        /// The task's file is in place.
        TaskCreated = "task_created",
        /// The store has marked the entry as applied.
        Committed = "committed",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub disposition: Disposition,
    pub action_taken: bool,
    pub event_id: Id,
    pub task_id: Option<TaskId>,
    /// The task's stage now, which for a retry may be later than the first answer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Detail {
    Creation {
        /// `None` on a store that keeps no task files.
        task_path: Option<String>,
        client_submission_id: Option<String>,
        request_digest: Option<Hash>,
        state: CreationState,
    },
    Claim {
        session_id: Id,
        attempt_id: Id,
        lease_id: Id,
        expires_at: Timestamp,
        title: String,
        revision: u32,
        checks: Vec<Instruction>,
        earlier_attempts: Vec<AttemptView>,
    },
    Run {
        /// Renew well within this, if the run belongs to an attempt.
        lease_ttl_seconds: Option<u64>,
        /// It counts as one of the task's checks, so the files must be seen again after it.
        #[serde(default)]
        is_check: bool,
        /// It is one of the task's checks, but does not count since it is not at the root.
        misplaced_check: bool,
        /// The status that it ended with; 0 if it was only said to have happened.
        exit_code: Option<i64>,
    },
    Record {
        session_binding: Binding,
        binding_reason: BindingReason,
        evidence_source: EvidenceSource,
    },
    Edit {
        revision: u32,
    },
    Session {
        session_id: Id,
    },
    Report {
        report_id: Id,
        /// How each check stands; for a progress report, how it would under `done`.
        checks: Vec<Standing>,
    },
    Review {
        review_id: Id,
    },
    Eval {
        eval_id: Id,
    },
    /// `event_id` is the event that was read, and `read_event_id` the record of reading it.
    Raw {
        read_event_id: Id,
        raw: Value,
    },
    Erasure {
        /// How many events had their text or raw removed.
        erased: usize,
    },
    None {},
}

impl Standing {
    /// Why it stands so, as an answer words it: `check_stale, exit 0`.
    pub fn grounds(&self) -> String {
        let exit = self.exit_code.map(|code| format!(", exit {code}")).unwrap_or_default();
        format!("{}{exit}", self.reason_code)
    }
}

impl Outcome {
    /// Answers `decision` from `state`, which holds its entries. Kept refusals become errors.
    pub fn of(state: State<'_>, decision: &Decision) -> Result<Self> {
        let created = !decision.append.is_empty();
        Self::of_entry(state, &decision.answer, created, decision.request_digest)
    }

    /// What a retry under `key` would be told.
    pub fn of_submission(state: State<'_>, key: &str) -> Result<Self> {
        limits::key(key)?;
        let unused = || {
            Error::not_found(format!("no write has used the key `{key}`"))
                .hint("Nothing happened under it, so it is safe to send the request with it.")
        };
        let seq = state.get(&keys::submission(key))?.ok_or_else(unused)?;
        let digest = state.part(seq, Part::Request)?.map(|it: RequestDigest| it.digest);
        Self::of_entry(state, &state.entry(seq)?, false, digest)
    }

    /// Says how far a creation has come on a store whose rows and task files reflect the journal
    /// up to the given entries.
    pub fn settle(&mut self, rows: u64, files: Option<u64>) {
        let seq = self.event_id.seq();
        if let Detail::Creation { task_path, state, .. } = &mut self.detail {
            *task_path = files.and(self.task_id).map(TaskFile::path);
            *state = match (files.is_none_or(|files| files >= seq), rows >= seq) {
                (true, true) => CreationState::Committed,
                (true, false) => CreationState::TaskCreated,
                (false, _) => CreationState::Reserved,
            };
        }
    }

    fn of_entry(
        state: State<'_>,
        entry: &Entry,
        created: bool,
        digest: Option<Hash>,
    ) -> Result<Self> {
        kept_refusal(entry).map_or(Ok(()), Err)?;
        let task = entry.task_id.map(|id| state.task(id.number)).transpose()?;
        Ok(Self {
            disposition: if created { Disposition::Created } else { Disposition::Reused },
            action_taken: created,
            event_id: if let Fact::RawRead { event_id } = entry.fact { event_id } else { entry.id },
            task_id: entry.task_id,
            stage: task.as_ref().map(|task| task.stage),
            detail: detail(state, entry, task, digest)?,
        })
    }
}

fn detail(
    state: State<'_>,
    entry: &Entry,
    task: Option<Task>,
    digest: Option<Hash>,
) -> Result<Detail> {
    Ok(match entry.fact {
        Fact::TaskCreated(_) => Detail::Creation {
            task_path: None,
            client_submission_id: entry.submission.as_ref().map(|it| it.key.clone()),
            request_digest: digest,
            state: CreationState::Reserved,
        },
        Fact::TaskClaimed { lease: grant, .. } | Fact::LeaseRenewed(grant) => {
            claim(state, entry, grant, task)?
        }
        Fact::RunStarted { ref check, .. } => run(state, entry, task, check.is_some())?,
        Fact::Action { .. } | Fact::Skill { .. } | Fact::RunFinished { .. } => Detail::Record {
            session_binding: entry.by.reason.binding(),
            binding_reason: entry.by.reason,
            evidence_source: entry.by.source,
        },
        Fact::TaskEdited { revision, .. } => Detail::Edit { revision },
        Fact::SessionStarted(Opening { session_id, .. })
        | Fact::SessionNamed { session_id, .. } => Detail::Session { session_id },
        Fact::SessionEnded {} | Fact::SessionSuspended {} | Fact::SessionResumed {} => {
            Detail::Session { session_id: entry.session()? }
        }
        Fact::Reported { .. } => {
            let checks = task.map(|task| standings(state, &task, entry)).transpose()?;
            Detail::Report { report_id: entry.id, checks: checks.unwrap_or_default() }
        }
        Fact::Reviewed { .. } => Detail::Review { review_id: entry.id },
        Fact::Evaluated { .. } => Detail::Eval { eval_id: entry.id },
        Fact::RawRead { event_id } => Detail::Raw {
            read_event_id: entry.id,
            raw: state.part(event_id.seq(), Part::Raw)?.unwrap_or_default(),
        },
        Fact::Erased { ref events, .. } => Detail::Erasure { erased: events.len() },
        Fact::RawErased { payloads: Some(erased), .. } => Detail::Erasure { erased },
        Fact::RawErased { .. } => {
            let raws = entry.removals(state)?.into_iter().filter(|&(_, part)| part == Part::Raw);
            Detail::Erasure { erased: raws.count() }
        }
        _ => Detail::None {},
    })
}

fn claim(state: State<'_>, entry: &Entry, grant: Grant, task: Option<Task>) -> Result<Detail> {
    const EARLIER_ATTEMPTS_MAX: usize = 10;
    let attempt = state.attempt(entry.attempt_id.unwrap_or(entry.id))?;
    Ok(Detail::Claim {
        session_id: attempt.session_id,
        attempt_id: attempt.attempt_id,
        lease_id: grant.lease_id,
        expires_at: grant.expires_at,
        checks: task.iter().flat_map(|task| instructions(task, attempt.session_id)).collect(),
        title: task.map(|task| task.shown_title().to_owned()).unwrap_or_default(),
        revision: attempt.revision,
        earlier_attempts: attempts_from(state, attempt.previous, EARLIER_ATTEMPTS_MAX)?,
    })
}

fn run(state: State<'_>, entry: &Entry, task: Option<Task>, counts: bool) -> Result<Detail> {
    #[derive(Deserialize)]
    struct Started {
        argv: Vec<String>,
    }
    let task = task.filter(|_| entry.attempt_id.is_some());
    let mut misplaced_check = false;
    if let Some(task) = task.as_ref().filter(|task| !counts && !task.checks.is_empty()) {
        let started = state.part::<Value>(entry.seq, Part::Raw)?.map(serde_json::from_value);
        let line = started.and_then(Result::ok).map(|it: Started| spell(&it.argv));
        misplaced_check = line.is_some_and(|line| {
            task.checks.iter().any(|it| crate::check::fully_quoted(it) == line)
        });
    }
    let status = |end: Entry| end.fact.registered().and_then(|it| it.exit_code).unwrap_or(0);
    Ok(Detail::Run {
        lease_ttl_seconds: task.and_then(|task| task.lease).map(|lease| lease.grant.ttl_seconds),
        is_check: counts,
        misplaced_check,
        exit_code: state.run_end(entry.id)?.map(status),
    })
}

fn kept_refusal(entry: &Entry) -> Option<Error> {
    let reason = entry.by.reason;
    let error = if entry.by.is_invalid_claim() {
        Error::new(Code::InvalidClaim, format!("{} ({reason})", reason.meaning()))
            .hint(reason.hint())
            .detail("reason", reason)
            .answering("session_binding", reason.binding())
            .answering("binding_reason", reason)
            .answering("evidence_source", entry.by.source)
    } else if let (Fact::Reported { late: true, .. }, Some(task)) = (&entry.fact, entry.task_id) {
        let message = format!("this session no longer holds {task}; the report is kept as late");
        Error::new(Code::LeaseSuperseded, message).answering("report_id", entry.id)
    } else {
        return None;
    };
    Some(error.answering("event_id", entry.id))
}
