//! A diagnosis, as the pages draw it.

use tallybook_domain::diagnostic::{
    Diagnosis, DiagnosisWriter, EdgeKind, Format, Status, Summary, Theme,
};

use crate::board::Tag;
use crate::show;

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

/// Counts the findings in each notable state, the most serious first.
pub fn tally(summary: &Summary) -> Vec<Tag> {
    let tag = |status: Status| {
        let count = Some(summary.count(status)).filter(|&count| count > 0)?;
        let text = format!("{} {}", show::number(count), show::status(&status).to_lowercase());
        Some(Tag { tone: status.as_str(), text })
    };
    let states = [Status::Conflict, Status::Missing, Status::ObserverOnly, Status::Linked];
    states.into_iter().filter_map(tag).collect()
}
