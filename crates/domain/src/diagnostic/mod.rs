//! The evidence diagnostic, which says which records are connected by explicit ids.
//!
//! Build [`Evidence`] from your records. Then call [`diagnose()`] to judge each task's *edges*, the
//! expected connections between its records, or [`reconcile`] to find the task that owns each
//! report. Nothing is inferred from names, times or prose, and the order of the records does not
//! affect the result. A [`Theme`] sets the styles and wording of the rendered text.
//!
//! ```
//! use tallybook_domain::diagnostic::{
//!     CurrentReport, EdgeKind, Evidence, FailOn, Reason, RecordKind, Report, Task, diagnose,
//! };
//! use tallybook_domain::stage::Stage;
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let evidence = Evidence {
//!         // This tracker keeps only tasks, reports and reviews, so nothing else is missing.
//!         not_recorded: vec![
//!             RecordKind::Attempts,
//!             RecordKind::Leases,
//!             RecordKind::Executions,
//!             RecordKind::Actions,
//!             RecordKind::Evals,
//!         ],
//!         current_report: CurrentReport::Unmarked,
//!         tasks: vec![Task { task_id: "WEB-41".into(), stage: Stage::Done, ..Task::default() }],
//!         reports: vec![Report {
//!             report_id: "PR-7".into(),
//!             task_id: Some("WEB-41".into()),
//!             ..Report::default()
//!         }],
//!         ..Evidence::default()
//!     };
//!
//!     // The time decides only whether a lease has expired.
//!     let diagnosis = diagnose(&evidence, "2027-01-02T15:04:05Z".parse()?);
//!
//!     let gaps: Vec<_> = (diagnosis.tasks[0].edges.iter())
//!         .filter(|edge| edge.status.is_gap())
//!         .map(|edge| (edge.edge, edge.reason_code))
//!         .collect();
//!     assert_eq!(gaps, [(EdgeKind::ReportToReview, Reason::ReviewNotFound)]);
//!     assert!(diagnosis.fails(FailOn::Missing));
//!     println!("{}", diagnosis.to_text());
//!     Ok(())
//! }
//! ```

mod ambiguity;
mod checks;
mod current_report;
mod diagnose;
mod evidence;
mod finder;
mod keys;
mod outcome;
mod oversight;
mod ownership;
mod problem;
mod reason;
mod records;
mod render;
mod work;

pub use checks::judge_check;
pub use diagnose::{UnknownTask, diagnose, diagnose_tasks};
pub use evidence::{CurrentReport, Evidence, RecordKind};
pub use finder::ReportFinder;
pub use keys::bare_id;
pub use outcome::{
    Diagnosis, Edge, EdgeKind, FailOn, NOTICE, Reconciliation, ReportRow, Source, Summary,
    TaskDiagnosis,
};
pub use ownership::reconcile;
pub use problem::ProblemKind;
pub use reason::{Explanation, Reason, Status, explain};
pub use records::{
    Action, Attempt, Check, CheckRun, Eval, Execution, Lease, Ownership, Pin, Problem, Report,
    Review, Task, Witness,
};
pub use render::{DiagnosisWriter, Format, ReconciliationWriter, Theme, Tone};
