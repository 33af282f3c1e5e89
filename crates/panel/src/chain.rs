//! A diagnosis, as the pages draw it.

use std::borrow::Borrow;

use tallybook_domain::diagnostic::{Diagnosis, DiagnosisWriter, Edge, EdgeKind, Format, Theme};

/// The command that advice names for running a command under observation.
pub const RUNNER: &str = "`tallybook run`";

/// What "Copy reconciliation summary" copies: the text of `tallybook diagnose ID`.
pub fn summary(diagnosis: &Diagnosis) -> String {
    let theme = Theme::PLAIN
        .with_advice(|reason| reason.advice_naming_runner(RUNNER))
        .with_json_output("`--format json`");
    let (mut writer, mut text) = (DiagnosisWriter::in_detail(Format::Text, theme), String::new());
    writer.push(diagnosis, &mut text);
    writer.finish(&mut text);
    text
}

/// What speaks against the work at the far end of `edge`, which its status alone would hide.
pub fn failure(edge: &Edge, is_review_rejecting: impl Borrow<bool>) -> Option<&'static str> {
    let rejects = edge.edge == EdgeKind::ReportToReview && *is_review_rejecting.borrow();
    edge.check_failure().or(rejects.then_some("rejects"))
}

pub fn ends(edge: &EdgeKind) -> &'static str {
    match edge {
        EdgeKind::TaskToAttempt => "Task → attempt",
        EdgeKind::AttemptToLease => "Attempt → lease",
        EdgeKind::AttemptToExecution => "Attempt → execution",
        EdgeKind::ExecutionToAction => "Execution → action",
        EdgeKind::ReportToTask => "Report → task",
        EdgeKind::ReportToReview => "Report → review",
        EdgeKind::EvalToReview => "EVAL → review",
        EdgeKind::ReportToCheck => "Report → check",
    }
}
