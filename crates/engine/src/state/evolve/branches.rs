//! The rows by which the gate finds the attempts, approvals and authors of a branch or a change.

use tallybook_domain::Result;
use tallybook_domain::gate::ChangeKey;
use tallybook_domain::id::Id;
use tallybook_domain::state::Order;

use crate::journal::{Entry, Fact};
use crate::state::draft::Draft;
use crate::state::keys;

pub fn index(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    let (is_authorship, joins_attempt) = match entry.fact {
        Fact::TaskClaimed { .. } => (true, true),
        Fact::Reported { late, .. } => (true, !late),
        Fact::RunStarted { .. } => (false, true),
        Fact::CommitApproved(_) => (false, false),
        _ if entry.fact.edits_a_file() => (true, false),
        _ => return Ok(()),
    };
    let branches = entry.branches();
    if let Some(session) = entry.by.session_id.filter(|_| is_authorship) {
        for branch in &branches {
            draft.put(format!("{}{session}", keys::authors_on(branch)), &session);
        }
    }
    if let Some(attempt) = entry.attempt_id.filter(|_| joins_attempt) {
        branches.first().map_or(Ok(()), |branch| join(draft, entry, attempt, branch))?;
        if matches!(entry.fact, Fact::Reported { outcome: Some(_), .. } | Fact::RunStarted { .. }) {
            index_change(draft, entry, attempt);
        }
    }
    if matches!(entry.fact, Fact::CommitApproved(_)) {
        index_change(draft, entry, entry.id);
        for branch in &branches {
            draft.put(keys::item(&keys::ended_on(branch), entry.seq), &entry.id);
        }
    }
    Ok(())
}

/// Lists an attempt on `branch`. An agent often claims on the base and then branches off, so work
/// on another branch takes the attempt off the base's list.
fn join(draft: &mut Draft<'_>, entry: &Entry, attempt: Id, branch: &ChangeKey) -> Result<()> {
    let rows = |branch: &ChangeKey| {
        let listed = keys::item(&keys::open_on(branch), attempt.seq());
        (listed, format!("{}{branch}", keys::branches_of(attempt)))
    };
    let base = entry.work.as_ref().and_then(|work| work.base_branch.as_ref());
    if let Some((listed, noted)) = base.filter(|&base| base != branch).map(rows) {
        draft.remove(listed);
        draft.remove(noted);
    }
    if draft.attempt(attempt, |it| it.branch.replace(branch.clone()))?.as_ref() != Some(branch) {
        let (listed, noted) = rows(branch);
        draft.put(listed, &attempt);
        draft.put(noted, branch);
    }
    Ok(())
}

/// Lets `subject` be found by its tree and by its paths, for when the branch has another name.
fn index_change(draft: &mut Draft<'_>, entry: &Entry, subject: Id) {
    let Some(work) = &entry.work else { return };
    for key in work.tree().map(ChangeKey::of_tree).iter().chain(&work.changed_key) {
        draft.put(keys::item(&keys::about_change(key), entry.seq), &subject);
    }
}

/// Moves an attempt that `entry` ends from its branches' open lists to their ended lists.
pub fn close(draft: &mut Draft<'_>, entry: &Entry, attempt: Id) -> Result<()> {
    // Format 1 recorded no files, so nothing could ever show that such work is behind a branch.
    let stays_listed = entry.v > 1 || matches!(entry.fact, Fact::TaskRejected { .. });
    for branch in draft.before.list(&keys::branches_of(attempt), Order::Ascending).values() {
        let branch: ChangeKey = branch?;
        draft.remove(keys::item(&keys::open_on(&branch), attempt.seq()));
        draft.remove(format!("{}{branch}", keys::branches_of(attempt)));
        if stays_listed {
            draft.put(keys::item(&keys::ended_on(&branch), entry.seq), &attempt);
        }
    }
    Ok(())
}
