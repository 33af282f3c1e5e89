//! Answering a write. The answer is built from the entry, so a retry gets what the first try got.

use serde::Deserialize;
use serde_json::Value;
use tallybook_domain::check::spell;
use tallybook_domain::creation::{self, CreationState, Disposition};
use tallybook_domain::journal::{Hash, Part};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::request::{RequestDigest, WorkOutcome};
use tallybook_domain::{Code, Error, Result};

use crate::Config;
use crate::decide::Decision;
use crate::journal::{Entry, Fact, LeaseGrant, SessionOpening, Waived};
use crate::query::{attempts_from, handover, instructions, older_namesake, proof, standings};
use crate::state::{State, TaskState, keys};
use crate::task_file::TaskFile;

/// Answers `decision` from `state`, which holds its entries. Kept refusals become errors.
pub fn of_decision(state: State<'_>, config: &Config, decision: &Decision) -> Result<Outcome> {
    let created = !decision.append.is_empty();
    of_entry(state, config, &decision.answer, created, decision.request_digest)
}

/// What a retry under `key` would be told.
pub(crate) fn of_submission(state: State<'_>, config: &Config, key: &str) -> Result<Outcome> {
    creation::check_key(key)?;
    let unused = || {
        Error::not_found(format!("no write has used the key `{key}`"))
            .hint("Nothing happened under it, so it is safe to send the request with it.")
    };
    let seq = state.get(&keys::submission(key))?.ok_or_else(unused)?;
    let digest = state.part(seq, Part::Request)?.map(|it: RequestDigest| it.digest);
    of_entry(state, config, &state.entry(seq)?, false, digest)
}

/// Says how far a creation has come on a store whose rows and task files reflect the journal up to
/// the given entries. `files` is `None` on a store that keeps no task files.
pub fn set_creation_state(outcome: &mut Outcome, rows: u64, files: Option<u64>) {
    let seq = outcome.event_id.seq();
    if let Detail::Creation { task_path, state, .. } = &mut outcome.detail {
        *task_path = files.and(outcome.task_id).map(TaskFile::path);
        *state = CreationState::reached(files.is_none_or(|files| files >= seq), rows >= seq);
    }
}

fn of_entry(
    state: State<'_>,
    config: &Config,
    entry: &Entry,
    created: bool,
    digest: Option<Hash>,
) -> Result<Outcome> {
    kept_refusal(entry).map_or(Ok(()), Err)?;
    let task = entry.task_id.map(|id| state.task(id.number)).transpose()?;
    Ok(Outcome {
        disposition: if created { Disposition::Created } else { Disposition::Reused },
        action_taken: created,
        event_id: if let Fact::RawRead { event_id } = entry.fact { event_id } else { entry.id },
        task_id: entry.task_id,
        stage: task.as_ref().map(|task| task.stage),
        detail: detail(state, config, entry, task, digest)?,
    })
}

fn detail(
    state: State<'_>,
    config: &Config,
    entry: &Entry,
    task: Option<TaskState>,
    digest: Option<Hash>,
) -> Result<Detail> {
    Ok(match entry.fact {
        Fact::TaskCreated(_) => Detail::Creation {
            task_path: None,
            client_submission_id: entry.submission.as_ref().map(|it| it.key.clone()),
            request_digest: digest,
            state: CreationState::Reserved,
            same_title_as: task.map_or(Ok(None), |task| older_namesake(state, &task))?,
        },
        Fact::TaskClaimed { lease: grant, .. } | Fact::LeaseRenewed(grant) => {
            claim(state, config, entry, grant)?
        }
        Fact::RunStarted { ref check, .. } => run(state, entry, task, check.is_some())?,
        Fact::Action { .. } | Fact::Skill { .. } | Fact::RunFinished { .. } => Detail::Record {
            session_binding: entry.by.reason.binding(),
            binding_reason: entry.by.reason,
            evidence_source: entry.by.source,
        },
        Fact::TaskEdited { revision, .. } => Detail::Edit { revision },
        Fact::SessionStarted(SessionOpening { session_id, .. })
        | Fact::SessionNamed { session_id, .. } => Detail::Session { session_id },
        Fact::SessionEnded {} | Fact::SessionSuspended {} | Fact::SessionResumed {} => {
            Detail::Session { session_id: entry.session()? }
        }
        Fact::Reported { outcome, .. } => report(state, entry, outcome)?,
        Fact::TaskAccepted { report_id, ref waived, .. } => {
            approval(&state.entry(report_id.seq())?, waived)
        }
        Fact::CommitApproved(ref waived) => approval(entry, waived),
        Fact::Reviewed { .. } => Detail::Review { review_id: entry.id },
        Fact::Evaluated { .. } => Detail::Eval { eval_id: entry.id },
        Fact::TaskNoted {} => Detail::Note { note_id: entry.id },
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

/// Only a report that says `done` is told what would stop its acceptance.
fn report(state: State<'_>, entry: &Entry, outcome: Option<WorkOutcome>) -> Result<Detail> {
    let task = state.task(entry.task()?.number)?;
    let (_, mut verdict) = proof::of_task(state, &task, Some(entry))?;
    verdict.findings.retain(|_| outcome == Some(WorkOutcome::Done));
    Ok(Detail::Report {
        report_id: entry.id,
        checks: standings(state, &task, entry)?,
        check_results: verdict.checks,
        findings: verdict.findings,
    })
}

/// `approved` is the entry that recorded the files.
fn approval(approved: &Entry, waived: &Waived) -> Detail {
    let tree = approved.work.as_ref().and_then(|work| work.tree()).map(String::from);
    let files = approved.work.as_ref().map(|work| &work.files).filter(|it| it.is_committed());
    Detail::Approval {
        commit: files.and_then(|it| it.head.clone()),
        tree,
        overridden: waived.overrides.clone(),
    }
}

fn claim(state: State<'_>, config: &Config, entry: &Entry, grant: LeaseGrant) -> Result<Detail> {
    const EARLIER_ATTEMPTS_MAX: usize = 10;
    let attempt = state.attempt(entry.attempt_id.unwrap_or(entry.id))?;
    let task = state.task(attempt.task_id.number)?;
    Ok(Detail::Claim {
        session_id: attempt.session_id,
        attempt_id: attempt.attempt_id,
        lease_id: grant.lease_id,
        expires_at: grant.expires_at,
        checks: instructions(config, &task, attempt.session_id),
        title: task.shown_title().into(),
        handover: handover(state, &task, entry.seq)?.into(),
        revision: attempt.revision,
        earlier_attempts: attempts_from(state, attempt.previous, EARLIER_ATTEMPTS_MAX)?,
    })
}

fn run(state: State<'_>, entry: &Entry, task: Option<TaskState>, counts: bool) -> Result<Detail> {
    #[derive(Deserialize)]
    struct Started {
        argv: Vec<String>,
    }
    let task = task.filter(|_| entry.attempt_id.is_some());
    let mut misplaced_check = false;
    let could_count = !counts && entry.by.source.is_observed();
    if let Some(task) = task.as_ref().filter(|task| could_count && !task.checks.is_empty()) {
        let started = state.part::<Value>(entry.seq, Part::Raw)?.map(serde_json::from_value);
        let line = started.and_then(Result::ok).map(|it: Started| spell(&it.argv));
        misplaced_check = line.is_some_and(|line| {
            task.checks.iter().any(|it| tallybook_domain::check::fully_quoted(it) == line)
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
            .next(reason.next_step())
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
