//! The answer to a write, and what to do next.

use tallybook_domain::check::Standing;
use tallybook_domain::diagnostic::{Reason, Status};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::stage::Stage;
use tallybook_domain::text::printable;

use super::Reply;
use super::bounds::Cuts;

pub fn outcome(mut outcome: Outcome) -> Reply {
    let task = outcome.task_id.map(|id| id.to_string()).unwrap_or_default();
    let standing = format!("{task} is at stage {}.", outcome.stage.map_or("", Stage::as_str));
    let (mut lines, mut cuts) = (Vec::new(), Cuts::default());
    if !outcome.action_taken {
        lines.push("Reused: an earlier call did this, and nothing was written now.".into());
    }
    match &mut outcome.detail {
        Detail::Creation { .. } if outcome.action_taken => lines.push(format!("Created {task}.")),
        Detail::Claim { expires_at, title, checks, earlier_attempts, .. }
            if outcome.stage == Some(Stage::Active) =>
        {
            lines.push(format!("Claimed {task} until {expires_at}: {}", printable(title)));
            earlier_attempts.iter_mut().for_each(|it| lines.extend(cuts.attempt(it)));
            lines.push("Read it with task_show, and do the work.".into());
            if !checks.is_empty() {
                lines.push("After your last edit, run at the root of the working tree:".into());
                lines.extend(checks.iter().map(|it| printable(&it.run).into_owned()));
            }
            lines.push("Then call report.".into());
        }
        Detail::Report { report_id, checks, .. } => {
            lines.push(format!("Filed report {report_id}. {standing}"));
            lines.extend(checks.iter().map(check));
            if outcome.stage == Some(Stage::Review) {
                lines.push(after_report(checks).into());
            }
        }
        Detail::Review { review_id } => {
            lines.push(format!("Filed review {review_id}. {standing}"));
            if outcome.stage == Some(Stage::Review) {
                lines.push("Call task_decide to move it.".into());
            }
        }
        Detail::Record { session_binding, evidence_source, .. } => {
            let event = outcome.event_id;
            lines.push(format!("Recorded {event}: {session_binding}, {evidence_source}."));
        }
        _ => lines.push(standing),
    }
    cuts.noted_in(Reply::new(&outcome, lines))
}

fn check(standing: &Standing) -> String {
    let Standing { check, reason_code, exit_code, .. } = standing;
    let word = match (reason_code, exit_code) {
        (Reason::CheckStale, _) => "STALE",
        (Reason::CheckNotRun, _) => "MISSING",
        (_, Some(code)) if *code != 0 => "FAILED",
        (Reason::CheckRanOnReportedTree, _) => "passed",
        _ => "UNPROVEN",
    };
    format!("{word}: {} ({})", printable(check), standing.grounds())
}

fn after_report(checks: &[Standing]) -> &'static str {
    if checks.iter().all(|it| it.status == Status::Linked) {
        "Another agent or the user reviews it next."
    } else {
        "The checks do not back this report; tell the user so. Once a reviewer has rejected it, \
         claim the task again, run each check after your last edit, and report anew."
    }
}
