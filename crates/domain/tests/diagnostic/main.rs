//! The evidence diagnostic, through its public interface.

mod checks;
mod overview;
mod properties;
mod reasons;
mod rendering;

use tallybook_domain::diagnostic::{Evidence, Theme};
use tallybook_domain::time::Timestamp;

const STYLED: Theme = Theme::PLAIN.with_paint(|_, text| format!("\x1b[1m{text}\x1b[0m"));

/// One finished task with all seven edges linked.
fn chain() -> Evidence {
    serde_json::from_str(include_str!("../../../../fixtures/evidence/linked-chain.json")).unwrap()
}

fn gaps() -> Evidence {
    serde_json::from_str(include_str!("../../../../fixtures/evidence/gaps.json")).unwrap()
}

fn checks() -> Evidence {
    serde_json::from_str(include_str!("../../../../fixtures/evidence/checks.json")).unwrap()
}

/// The moment at which the chain's lease runs out.
fn now() -> Timestamp {
    "2027-01-05T10:00:00Z".parse().unwrap()
}

fn id(text: &str) -> Option<String> {
    Some(text.into())
}
