//! The attempts and approvals that were made on a branch, or about a change.

use tallybook_domain::Result;
use tallybook_domain::files::Change;
use tallybook_domain::gate::{Approval, ChangeKey, Work};
use tallybook_domain::id::Id;
use tallybook_domain::query::{PAGE_ITEMS_MAX, TraceFilter};
use tallybook_domain::request::Verdict;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;
use tallybook_domain::view::{AttemptEnd, FoundBy, Trace, TraceState};

use crate::journal::{Entry, Fact, Waived};
use crate::state::{Attempt, State, TaskState, decode, keys};
use crate::validate;

/// Many changes may touch the same paths, so only the latest so many are compared.
const SAME_PATHS_MAX: usize = 20;

pub fn traces(state: State<'_>, filter: &TraceFilter) -> Result<Vec<Trace>> {
    let newest_first = |list: String| state.list(&list, Order::Descending);
    match filter {
        TraceFilter::Current { branches, trees, paths } => {
            branches.iter().chain(trees).chain(paths).try_for_each(validate::digest)?;
            let mut found = Vec::new();
            for branch in branches {
                let rows = newest_first(keys::open_on(branch));
                found.extend(load(state, rows, FoundBy::Branch, Some(branch), usize::MAX)?);
            }
            for tree in trees {
                found.extend(of_tree(state, tree)?);
            }
            let rows = paths.iter().flat_map(|paths| newest_first(keys::about_change(paths)));
            found.extend(load(state, rows, FoundBy::Paths, None, SAME_PATHS_MAX)?);
            Ok(found)
        }
        TraceFilter::Ended { branch, before, limit } => {
            validate::digest(branch)?;
            let list = keys::ended_on(branch);
            let end = before.map_or_else(|| keys::end_of(&list), |seq| keys::item(&list, seq));
            let rows = state.range(list, end, Order::Descending);
            load(state, rows, FoundBy::Branch, Some(branch), PAGE_ITEMS_MAX.min(*limit))
        }
    }
}

pub(super) fn of_tree(state: State<'_>, tree: &ChangeKey) -> Result<Vec<Trace>> {
    let rows = state.list(&keys::about_change(tree), Order::Descending);
    load(state, rows, FoundBy::Tree, None, PAGE_ITEMS_MAX)
}

fn load(
    state: State<'_>,
    rows: impl Iterator<Item = Result<(String, String)>>,
    found_by: FoundBy,
    branch: Option<&ChangeKey>,
    limit: usize,
) -> Result<Vec<Trace>> {
    let trace = |row: Result<(String, String)>| {
        let (key, value) = row?;
        let subject = state.entry(decode::<Id>(&key, &value)?.seq())?;
        let blank = Trace {
            seq: keys::number(&key),
            found_by,
            task_id: None,
            state: TraceState::Open,
            is_reported: false,
            moved_on: false,
            claimed_at: None,
            work: state.work_of(&subject)?,
        };
        match &subject.fact {
            Fact::CommitApproved(waived) => {
                let approval = approval(state, &subject, waived, blank.work.as_ref())?;
                Ok(Some(Trace { state: TraceState::Approved(approval), ..blank }))
            }
            _ if found_by == FoundBy::Tree && checked_old_files(state, blank.seq, &subject)? => {
                Ok(None)
            }
            _ => of_attempt(state, &state.attempt(subject.id)?, branch, blank),
        }
    };
    rows.filter_map(|row| trace(row).transpose()).take(limit).collect()
}

/// Whether the entry at `seq` is a run on files that were there before the work of the attempt that
/// `claim` began: those of the claim's own commit or, seen from another branch, of the base.
fn checked_old_files(state: State<'_>, seq: u64, claim: &Entry) -> Result<bool> {
    let entry = state.entry(seq)?;
    let (Fact::RunStarted { .. }, Some(work)) = (&entry.fact, state.work_of(&entry)?) else {
        return Ok(false);
    };
    let claimed_at = state.place_of(claim.id)?.and_then(|place| place.head);
    let is_in_base =
        work.is_in_base && work.base_branch.is_some_and(|base| Some(base) != entry.branch);
    Ok(work.files.is_committed() && (work.files.head == claimed_at || is_in_base))
}

fn of_attempt(
    state: State<'_>,
    attempt: &Attempt,
    branch: Option<&ChangeKey>,
    blank: Trace,
) -> Result<Option<Trace>> {
    let mut trace = Trace {
        task_id: Some(attempt.task_id),
        is_reported: attempt.report_id.is_some(),
        moved_on: branch.is_some_and(|branch| attempt.branch.as_ref() != Some(branch)),
        claimed_at: state.place_of(attempt.attempt_id)?.and_then(|place| place.head),
        work: reported_work(state, attempt)?,
        ..blank
    };
    let Some((how, end)) = attempt.end.filter(|&(how, _)| how != AttemptEnd::Reported) else {
        return Ok(Some(trace));
    };
    let (task, end) = (state.task(attempt.task_id.number)?, state.entry(end.seq())?);
    let accepted = acceptance(state, &task)?;
    if end.v == 1 && (task.stage.is_finished() || task.stage == Stage::Cancelled) {
        return Ok(None);
    }
    if !trace.is_reported {
        // By then the holder's working tree may have been on another branch, and tell nothing of this one.
        let is_of_branch =
            |work: &Work| branch.is_some_and(|branch| work.branches.contains(branch));
        trace.work = state.work_of(&end)?.filter(is_of_branch);
    }
    trace.state = match accepted {
        Some((approval, _)) if how == AttemptEnd::Accepted => TraceState::Approved(approval),
        accepted => TraceState::Abandoned {
            was_idle_and_replaced: attempt.observed.count + attempt.self_reported.count == 0
                && !trace.is_reported
                && task.last_attempt != Some(attempt.attempt_id),
            accepted_instead: accepted.map(|(_, change)| change),
        },
    };
    Ok(Some(trace))
}

fn reported_work(state: State<'_>, attempt: &Attempt) -> Result<Option<Work>> {
    attempt.report_id.map_or(Ok(None), |id| state.work_of(&state.entry(id.seq())?))
}

/// The acceptance of `task`, if it was accepted, and the change that this approved.
pub(super) fn acceptance(state: State<'_>, task: &TaskState) -> Result<Option<(Approval, Change)>> {
    let attempt = task.last_attempt.filter(|_| task.stage.is_finished());
    let Some(attempt) = attempt.map(|id| state.attempt(id)).transpose()? else { return Ok(None) };
    let Some(end) = attempt.end.map(|(_, id)| state.entry(id.seq())).transpose()? else {
        return Ok(None);
    };
    let Fact::TaskAccepted { waived, .. } = &end.fact else { return Ok(None) };
    let work = reported_work(state, &attempt)?;
    let mut approval = approval(state, &end, waived, work.as_ref())?;
    // If a person's review approved the report, an agent that accepts it only carries that out.
    if let Some((review, Verdict::Approve)) = attempt.latest_review
        && state.entry(review.seq())?.by.is_operator()
    {
        approval.agent_id = None;
    }
    Ok(Some((approval, work.unwrap_or_default().change())))
}

fn approval(
    state: State<'_>,
    entry: &Entry,
    waived: &Waived,
    work: Option<&Work>,
) -> Result<Approval> {
    let is_by_person = entry.by.is_operator();
    Ok(Approval {
        order: entry.seq,
        event_id: Some(entry.id),
        task_id: entry.task_id.map(|id| id.to_string()),
        agent_id: (!is_by_person).then(|| entry.by.agent_id.clone().unwrap_or_default()),
        tree: work.map(|work| work.files.tree.clone()).unwrap_or_default(),
        overrides: waived.overrides.clone(),
        retired: waived.retired.clone(),
        despite: if waived.overrides.is_empty() { None } else { state.text_of(entry)?.despite },
        ..Approval::default()
    })
}
