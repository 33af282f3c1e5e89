//! The gate: may this commit be merged?
//!
//! [`judge`] takes what a project asks for, as [`Requirements`], and what is known of a commit, as
//! [`GateFacts`]. It returns a [`GateVerdict`] with a [`GateFinding`] for each reason to refuse.
//! Evidence belongs to a git tree and not to a commit, so a pass counts for any commit with the same
//! files, whoever ran it.
//!
//! ```
//! use tallybook_domain::gate::{
//!     CheckEvidence, CheckSpec, FinishedRun, GateCode, GateFacts, Policy, Requirements, judge,
//! };
//!
//! let test = CheckSpec::new("cargo test")?;
//! let requirements = Requirements::from(&Policy { checks: vec![test.clone()], ..Policy::default() });
//! let mut facts = GateFacts { tree: "4b825dc642".into(), ..GateFacts::default() };
//! assert_eq!(judge(&requirements, &facts).findings[0].code, GateCode::CheckNotRun);
//!
//! // Keep one `CheckEvidence` for each check and tree, and add each run on that tree to it.
//! let evidence: &mut CheckEvidence = facts.checks.entry(test.id()).or_default();
//! evidence.runs.record(FinishedRun { exit_code: 0, ..FinishedRun::default() });
//! assert!(judge(&requirements, &facts).passed);
//! # Ok::<(), tallybook_domain::Error>(())
//! ```

mod envelopes;
mod executed;
mod facts;
mod finding;
mod judge;
mod markdown;
mod policy;
mod pool;
mod protected;
mod range;
mod receipt;
mod recognise;
mod render;
mod requirements;
mod runs;
mod standing;
mod verdict;
mod work;

pub use envelopes::{IgnoredBecause, IgnoredEnvelope, ReceiptUse};
pub use facts::{Approval, GateFacts, InvolvedTask, Obstacle};
pub use finding::{GateCode, GateFinding, Override, first_few};
pub use judge::{judge, required_checks};
pub use policy::{ApprovalRule, CheckId, CheckSpec, Policy, SETTINGS_FILE};
pub use pool::pool_receipts;
pub use protected::protected_paths;
pub use range::{Base, Range, StandIn};
pub use receipt::{ReceiptFacts, TrustedKey, VerifiedFacts};
pub use recognise::{Recognition, recognise};
pub use requirements::{RequiredCheck, Requirements};
pub use runs::{Baseline, BaselineSource, CheckEvidence, CheckResult, FinishedRun, RunHistory};
pub use standing::CheckStanding;
pub use verdict::{Approver, GateVerdict, GatedTask, Overridden};
pub use work::{ChangeKey, Work};
