//! Which of the attempts and approvals that a ledger found have a part in the change that is judged.

use std::collections::BTreeSet;

use tallybook_domain::Result;
use tallybook_domain::files::Change;
use tallybook_domain::gate::{Approval, Work};
use tallybook_domain::view::{FoundBy, Trace, TraceState};

/// The change that is judged, and git's answers about how a recorded change relates to it.
pub trait JudgedChange {
    /// Its commit, or `None` for files that are not committed.
    fn commit(&self) -> Option<&str>;

    /// The paths that it touches.
    fn paths(&self) -> &BTreeSet<&str>;

    /// Whether `change`, applied to its merge base, gives exactly its files.
    fn is_covered_by(&self, change: &Change) -> Result<bool>;

    /// Whether its base already has `change`.
    fn has_in_base(&self, change: &Change) -> Result<bool>;
}

/// What a trace means for the change that is judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bearing {
    /// Its task is involved, and its approval counts.
    Involved,
    /// It has no part in the change.
    Unrelated,
    /// It is an approval on this branch that the base already has. Whatever ended on the branch
    /// before it is history too, so the search can stop, however long that history is.
    Merged,
}

/// Where the ledger cannot show that a trace has no part in the change, it is involved.
pub fn bearing(trace: &Trace, judged: &impl JudgedChange) -> Result<Bearing> {
    let unless = |unrelated| if unrelated { Bearing::Unrelated } else { Bearing::Involved };
    let work = trace.work.as_ref().filter(|work| work.tree().is_some());
    if trace.found_by == FoundBy::Paths {
        return Ok(unless(!work.map_or(Ok(false), |work| judged.is_covered_by(&work.change()))?));
    }
    let is_abandoned = matches!(trace.state, TraceState::Abandoned { .. });
    let left_unreported = trace.moved_on || (is_abandoned && !trace.is_reported);
    if left_unreported
        && trace.claimed_at.is_some()
        && trace.claimed_at.as_deref() == judged.commit()
    {
        // The commit existed before the claim.
        return Ok(Bearing::Unrelated);
    }
    let Some(work) = work else {
        let TraceState::Abandoned { was_idle_and_replaced, accepted_instead } = &trace.state else {
            return Ok(Bearing::Involved);
        };
        let is_done = || accepted_instead.as_ref().map_or(Ok(false), |it| judged.has_in_base(it));
        return Ok(unless(*was_idle_and_replaced || is_done()?));
    };
    if is_abandoned && left_nothing_here(trace, work, judged) {
        return Ok(Bearing::Unrelated);
    }
    let change = work.change();
    if reports_none_of_this_branch(trace, work)
        || judged.is_covered_by(&change)?
        || !judged.has_in_base(&change)?
    {
        return Ok(Bearing::Involved);
    }
    let is_approval_here = matches!(trace.state, TraceState::Approved(_))
        && trace.found_by == FoundBy::Branch
        && !trace.moved_on;
    Ok(if is_approval_here && work.changed_count > 0 {
        Bearing::Merged
    } else {
        Bearing::Unrelated
    })
}

/// The positions in `approvals` of the tasks that were accepted after the commit was last approved.
/// Their work may be missing from the commit, so the caller must look for it there.
///
/// `approvals` must be oldest first. If none of them covers the commit, the answer is empty.
pub fn accepted_since_approval(approvals: &[Approval]) -> Vec<usize> {
    let Some(last_covering) = approvals.iter().rposition(|it| it.covers) else {
        return Vec::new();
    };
    (last_covering + 1..approvals.len()).filter(|&at| approvals[at].task_id.is_some()).collect()
}

/// Whether a report shows the base's own files: it was made in a checkout of the base, or before any
/// work and still awaits its review. That the base has those files says nothing of the branch.
fn reports_none_of_this_branch(trace: &Trace, work: &Work) -> bool {
    let is_on_base = work.base_branch.as_ref().is_some_and(|base| work.branches.contains(base));
    let may_be_as_claimed = trace.claimed_at.is_none() || is_as_claimed(trace, work);
    let is_early = trace.state == TraceState::Open && may_be_as_claimed;
    trace.found_by == FoundBy::Branch
        && trace.is_reported
        && if trace.moved_on { is_on_base } else { is_early }
}

fn is_as_claimed(trace: &Trace, work: &Work) -> bool {
    work.files.is_committed() && work.files.head == trace.claimed_at
}

/// Whether an abandoned attempt changed nothing, or nothing that the judged change touches.
fn left_nothing_here(trace: &Trace, work: &Work, judged: &impl JudgedChange) -> bool {
    let is_listed_in_full = work.merge_base.is_some() && work.changed.len() == work.changed_count;
    let overlaps = work.changed.iter().any(|file| judged.paths().contains(file.path.as_str()));
    let describes_this_branch = !(trace.moved_on && trace.is_reported);
    describes_this_branch
        && ((is_as_claimed(trace, work) && !trace.is_reported) || (is_listed_in_full && !overlaps))
}
