//! The evidence diagnostic: which records are connected by explicit keys.
//!
//! Build [`Evidence`] from any source, then call [`diagnose`] for the chain of each task or
//! [`reconcile`] for the owner of each report. Nothing is inferred from names, times or prose, and
//! the order of the records never shows in the result.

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
