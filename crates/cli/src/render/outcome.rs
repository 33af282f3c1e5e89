//! The answer to a write, and what to do next.

use std::collections::BTreeSet;

use serde_json::Value;
use tallybook_domain::check::Standing;
use tallybook_domain::diagnostic::Status;
use tallybook_domain::gate::{CheckResult, CheckStanding};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::stage::Stage;
use tallybook_domain::text::printable;
use tallybook_wire::ReadableRaw;

use super::task::{handover, obstacles};
use super::{BAD, Paint, WARN, counted, joined, moment};
use crate::wording::theme;

pub fn outcome(outcome: &Outcome, paint: Paint) -> String {
    match &outcome.detail {
        // Scripts take the whole output as the id.
        Detail::Session { session_id } => format!("{session_id}\n"),
        Detail::Raw { raw, .. } => raw_payload(raw),
        _ if outcome.action_taken => described(outcome, paint),
        _ => {
            described(outcome, paint)
                + &paint.dim("reused: an earlier try did this, and nothing was written now")
                + "\n"
        }
    }
}

pub fn submission(outcome: &Outcome, paint: Paint) -> String {
    let mut out = described(outcome, paint) + &format!("  event   {}\n", outcome.event_id);
    if let Detail::Creation { task_path, request_digest, state, .. } = &outcome.detail {
        out += &format!("  state   {state}\n");
        out.extend(task_path.iter().map(|path| format!("  file    {path}\n")));
        out.extend(request_digest.map(|digest| format!("  digest  {digest}\n")));
    }
    out
}

fn described(outcome: &Outcome, paint: Paint) -> String {
    let task = paint.strong(&outcome.task_id.map(|id| id.to_string()).unwrap_or_default());
    let stage = outcome.stage.map_or("", Stage::as_str);
    let standing = match stage {
        "done" | "cancelled" => format!("{task} is {stage}"),
        "active" => format!("{task} is active"),
        stage => format!("{task} is in {stage}"),
    };
    match &outcome.detail {
        Detail::Creation { .. } if outcome.action_taken => format!("{task} created\n"),
        Detail::Claim { expires_at, title, checks, earlier_attempts, handover: left, .. } => {
            let until = moment(*expires_at);
            let mut out = format!("{task} claimed until {until}: {}\n", printable(title));
            if outcome.stage != Some(Stage::Active) {
                out += &format!("Now {standing}\n");
            }
            if !checks.is_empty() {
                out += &format!(
                    "\n{}\n",
                    paint.strong("Before you report, run at the root of the working tree")
                );
                out.extend(checks.iter().map(|it| format!("  {}\n", printable(&it.run))));
            }
            out + &handover(earlier_attempts, left, paint)
        }
        Detail::Record { session_binding, evidence_source, .. } => {
            format!("Recorded {}: {session_binding}, {evidence_source}\n", outcome.event_id)
        }
        Detail::Run { .. } => format!("Run {} started\n", outcome.event_id),
        Detail::Erasure { erased } => {
            format!("Erased for good: {}\n", counted(*erased as u64, "event"))
        }
        Detail::Edit { revision } => format!("{task} is at revision {revision}\n"),
        Detail::Session { session_id } => format!("Session {session_id}\n"),
        Detail::Report { report_id, checks, check_results, findings } => {
            // A gap needs a line of its own only where the check's result does not show it.
            let adds_news = |edge: &&Standing| {
                let result =
                    check_results.iter().find(|it| it.check == edge.check).map(|it| it.result);
                edge.status.is_gap()
                    && (result == Some(CheckResult::Passed) || edge.status == Status::Conflict)
            };
            let gaps: String = checks.iter().filter(adds_news).map(|it| gap(it, paint)).collect();
            let results = CheckStanding::to_text(check_results, theme(paint.0));
            format!(
                "Report {report_id} filed; {standing}\n{results}{gaps}{}",
                obstacles(findings, paint)
            )
        }
        Detail::Approval { commit, overridden, .. } => {
            let approved = || format!("Approved {:.10}", commit.as_deref().unwrap_or_default());
            let lead = if outcome.task_id.is_some() { standing } else { approved() };
            match joined(overridden.iter().map(|it| it.code).collect::<BTreeSet<_>>()) {
                codes if codes.is_empty() => format!("{lead}\n"),
                codes => format!("{lead}, despite {codes}\n"),
            }
        }
        Detail::Review { review_id } => format!("Review {review_id} filed; {standing}\n"),
        Detail::Eval { eval_id } => format!("EVAL {eval_id} filed; {standing}\n"),
        Detail::Note { note_id } => format!("Note {note_id} added; {standing}\n"),
        Detail::Creation { .. } | Detail::Raw { .. } | Detail::None {} => standing + "\n",
    }
}

/// A check whose run in this attempt is not linked to the report.
fn gap(edge: &Standing, paint: Paint) -> String {
    let style = if edge.status == Status::Conflict { BAD } else { WARN };
    let status = paint.with(style, &format!("{}:", edge.status));
    format!("  {status} in this attempt, {} ({})\n", printable(&edge.check), edge.grounds())
}

fn raw_payload(raw: &Value) -> String {
    let Some(ReadableRaw { fields, texts }) = ReadableRaw::of(raw.clone()) else {
        return "No raw: the event had none, or it was erased or left out of an export.\n".into();
    };
    let texts: String = texts.iter().map(|(path, text)| format!("--- {path}\n{text}\n")).collect();
    format!("{fields}\n{texts}")
}
