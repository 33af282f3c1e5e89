//! The answer to a write, and what to do next.

use serde_json::json;
use tallybook_domain::check::Standing;
use tallybook_domain::gate::{CheckResult, CheckStanding, GateFinding};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Situation;
use tallybook_domain::text::printable;

use super::bounds::Cuts;
use super::handover::handover;
use super::{Reply, proof};
use crate::service::Background;

pub fn outcome(mut outcome: Outcome, mut background: Background) -> Reply {
    let task = outcome.task_id.map(|id| id.to_string()).unwrap_or_default();
    let standing = format!("{task} is at stage {}.", outcome.stage.map_or("", Stage::as_str));
    let (mut lines, mut cuts, mut added) = (Vec::new(), Cuts::default(), None);
    let mut steps: Vec<String> = Vec::new();
    if !outcome.action_taken {
        lines.push("Reused: an earlier call did this, and nothing was written now.".into());
    }
    match &mut outcome.detail {
        Detail::Creation { same_title_as, .. } => {
            lines.push(if outcome.action_taken { format!("Created {task}.") } else { standing });
            steps.extend(same_title_as.map(|twin| {
                format!(
                    "An open task has this title already: {twin}. If it is the same work, say so \
                     with task_note on {task}, and ask the user to cancel that one."
                )
            }));
        }
        Detail::Claim {
            session_id,
            expires_at,
            title,
            checks,
            earlier_attempts,
            handover: before,
            ..
        } if outcome.stage == Some(Stage::Active) => {
            lines.push(format!("Claimed {task} until {expires_at}: {}", printable(title)));
            earlier_attempts.iter_mut().for_each(|it| lines.extend(cuts.attempt(it)));
            let (told, advice) = handover(before, &mut cuts);
            lines.extend(told);
            steps.extend(advice);
            steps.push("Read it with task_show, and do the work.".into());
            if background.has_project_checks {
                // The line names its session, since a subagent's shell looks like its parent's.
                let line = format!("tallybook check --session {session_id}");
                steps.push("After your last edit, run every check in your shell with:".into());
                added = Some(("run_before_report", json!(line)));
                steps.push(line);
            } else if !checks.is_empty() {
                steps.push("After your last edit, run at the root of the working tree:".into());
                steps.extend(checks.iter().map(|it| printable(&it.run).into_owned()));
            }
            steps.push("Then call report.".into());
        }
        Detail::Report { report_id, checks, check_results, findings } => {
            lines.push(format!("Filed report {report_id}. {standing}"));
            lines.extend(proof::checks(check_results));
            if outcome.stage == Some(Stage::Review) {
                steps.extend(checks.iter().filter_map(|it| unlinked_pass(it, check_results)));
                lines.extend(proof::findings(findings));
                if let Some(change) = &mut background.change {
                    lines.extend(proof::change(change));
                    steps.extend(proof::unlisted_files(change));
                    added = Some(("change", json!(change)));
                }
                steps.push(after_final_report(background.situation, findings).into());
            }
        }
        Detail::Review { review_id } => {
            lines.push(format!("Filed review {review_id}. {standing}"));
            if outcome.stage == Some(Stage::Review) {
                steps.push("Call task_decide to move it.".into());
            }
        }
        Detail::Note { note_id } => lines.push(format!("Filed note {note_id}. {standing}")),
        Detail::Record { session_binding, evidence_source, .. } => {
            let event = outcome.event_id;
            lines.push(format!("Recorded {event}: {session_binding}, {evidence_source}."));
        }
        _ => lines.push(standing),
    }
    let mut reply = Reply::new(&outcome, lines).advising(steps);
    if let Some((name, value)) = added {
        reply.json[name] = value;
    }
    if let Detail::Report { findings, .. } = &outcome.detail {
        reply = proof::with_hints(reply, findings);
    }
    cuts.noted_in(reply)
}

fn after_final_report(situation: Option<Situation>, findings: &[GateFinding]) -> &'static str {
    match (situation, findings) {
        (Some(Situation::Question), _) => {
            "Your question now waits for the user. If they answer you here, call task_answer. The \
             next claim of the task brings the answer."
        }
        (Some(Situation::GaveUp), _) => "Tell the user what stopped you.",
        (_, []) => {
            "Another agent or the user reviews it next. Until then, task_claim takes it back."
        }
        _ => {
            "To cure the findings, take the task back with task_claim before it is judged, and \
             report again. If you cannot, tell the user."
        }
    }
}

/// A check that passed on the reported files, though not in a run that is linked to the report.
fn unlinked_pass(edge: &Standing, results: &[CheckStanding]) -> Option<String> {
    let passed =
        results.iter().any(|it| it.check == edge.check && it.result == CheckResult::Passed);
    (passed && edge.status.is_gap()).then(|| {
        format!("{} in this attempt: {} ({})", edge.status, printable(&edge.check), edge.grounds())
    })
}
