//! Holding stored rows against rows that were replayed from the journal.

use std::cmp::Ordering;

use tallybook_domain::Result;
use tallybook_domain::state::Order;
use tallybook_domain::verification::Flaw;

use super::State;
use crate::journal::Audit;

/// Reports each key on which the two differ. Values stay out of it, since they hold titles.
pub fn compare(stored: State<'_>, replayed: State<'_>, audit: &mut Audit) -> Result<()> {
    let [mut stored, mut replayed] = [stored, replayed]
        .map(|state| state.range(String::new(), char::MAX.into(), Order::Ascending));
    let (mut have, mut want) = (stored.next().transpose()?, replayed.next().transpose()?);
    loop {
        let order = match (&have, &want) {
            (None, None) => return Ok(()),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(have), Some(want)) => have.0.cmp(&want.0),
        };
        let (row, fault) = match order {
            Ordering::Less => (&have, "does not follow from the journal"),
            Ordering::Equal => (&have, "differs from the journal"),
            Ordering::Greater => (&want, "is missing"),
        };
        if let Some((key, _)) = row.as_ref().filter(|_| have != want) {
            audit.report(Flaw::StateMismatch, None, format!("row `{key}` {fault}"));
        }
        if order.is_le() {
            have = stored.next().transpose()?;
        }
        if order.is_ge() {
            want = replayed.next().transpose()?;
        }
    }
}
