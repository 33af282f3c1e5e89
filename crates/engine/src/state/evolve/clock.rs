//! Leases across a step back of the clock.
//!
//! Nobody can tell whether the time before the step was wrong, or the time after it. So a lease
//! gets a term by each: it lapses on time if the clock has recovered, and it is still held if the
//! clock returns to where it was.

use std::time::Duration;

use tallybook_domain::Result;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;

use crate::journal::{Entry, LeaseGrant};
use crate::state::draft::Draft;
use crate::state::{ClockStep, Head, Lease, State, Term, keys};

pub fn step_back(draft: &mut Draft<'_>, entry: &Entry, from: Timestamp) -> Result<()> {
    draft.mark(keys::item(keys::CLOCK_STEPS, entry.seq));
    draft.put(keys::LAST_CLOCK_STEP.into(), &ClockStep { from, to: entry.at });
    for number in draft.before.list(&keys::in_stage(Stage::Active), Order::Ascending).numbers() {
        let task_id = draft.before.task(number?)?.task_id;
        let Some(lease) = &mut draft.task(task_id)?.lease else { continue };
        let (old, new) = (lease.expiry(from), term_from(entry.at, lease.grant).until);
        if new < lease.grant.expires_at {
            lease.fallback = Some(Term { until: old, ..term_from(from, lease.grant) });
            lease.grant.expires_at = new;
        }
    }
    Ok(())
}

/// The second term of a lease that is granted at `at`, while the clock is still behind.
pub fn fallback_term(state: State<'_>, at: Timestamp, grant: LeaseGrant) -> Result<Option<Term>> {
    let step = state.last_clock_step()?;
    Ok(step.map(|step| term_from(step.from, grant)).filter(|term| at < term.from))
}

/// A renewal can change a lease's length, and the second term must change with it.
pub fn resize_fallback_term(lease: &mut Lease, grant: LeaseGrant) {
    let start = |term: Term| term.from.plus(Head::CLOCK_SKEW_MAX);
    lease.fallback = lease.fallback.map(|term| term_from(start(term), grant));
    lease.grant = grant;
}

fn term_from(start: Timestamp, grant: LeaseGrant) -> Term {
    let until = start.plus(Duration::from_secs(grant.ttl_seconds));
    Term { from: start.minus(Head::CLOCK_SKEW_MAX), until }
}
