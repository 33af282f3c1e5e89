//! The answer to a write, and what to do next.

use serde_json::Value;
use tallybook_domain::check::Standing;
use tallybook_domain::diagnostic::Status;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::stage::Stage;
use tallybook_domain::text::{printable, printable_block};

use super::task::attempt;
use super::{BAD, GOOD, Paint, WARN, counted, moment};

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
        Detail::Claim { expires_at, title, checks, earlier_attempts, .. } => {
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
            if !earlier_attempts.is_empty() {
                out += &format!("\n{}\n", paint.strong("Earlier attempts"));
                out.extend(earlier_attempts.iter().map(|it| attempt(it, paint)));
            }
            out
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
        Detail::Report { report_id, checks } => {
            let checks: String = checks.iter().map(|it| check(it, paint)).collect();
            format!("Report {report_id} filed; {standing}\n{checks}")
        }
        Detail::Review { review_id } => format!("Review {review_id} filed; {standing}\n"),
        Detail::Eval { eval_id } => format!("EVAL {eval_id} filed; {standing}\n"),
        Detail::Creation { .. } | Detail::Raw { .. } | Detail::None {} => standing + "\n",
    }
}

fn check(standing: &Standing, paint: Paint) -> String {
    let style = match standing.status {
        Status::Linked => GOOD,
        Status::Conflict => BAD,
        _ => WARN,
    };
    let status = paint.with(style, &format!("{:8}", standing.status));
    format!("  {status}  {}  ({})\n", printable(&standing.check), standing.grounds())
}

/// Formats a raw payload as JSON, but prints a command's output as plain lines.
fn raw_payload(raw: &Value) -> String {
    if raw.is_null() {
        return "No raw: the event had none, or it was erased or left out of an export.\n".into();
    }
    let (mut rest, mut streams) = (raw.clone(), String::new());
    for name in ["stdout", "stderr"] {
        if let Some(text) = raw[name].as_str().filter(|text| text.contains('\n')) {
            streams += &format!("--- {name}\n{}\n", text.trim_end_matches('\n'));
            rest.as_object_mut().map(|fields| fields.remove(name));
        }
    }
    printable_block(&format!("{rest:#}\n{streams}")).into_owned()
}
