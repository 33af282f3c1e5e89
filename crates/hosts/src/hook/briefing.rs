//! What a starting agent is told.

use serde_json::json;
use tallybook_domain::text::{printable, shortened};
use tallybook_domain::view::{Briefing, TaskCard};

use crate::Host;

const TITLE_CHARS_MAX: usize = 100;
const CHECKS_MAX: usize = 5;
const CHECK_BYTES_MAX: usize = 400;

/// Returns the hook's output, or `None` if there is no task and no check to tell of.
/// `has_project_checks` says whether the project's settings ask for checks of their own.
pub fn greeting(host: Host, briefing: &Briefing, has_project_checks: bool) -> Option<String> {
    let mut lines = about_tasks(briefing);
    lines.extend(has_project_checks.then(|| about_project_checks(briefing)));
    let text = (!lines.is_empty()).then(|| lines.join("\n"))?;
    let output = match host {
        Host::Cursor => json!({"additional_context": text}),
        Host::Copilot => json!({"additionalContext": text}),
        _ => json!({
            "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text},
        }),
    };
    Some(output.to_string())
}

/// The line names the session that holds a task, since a subagent's shell looks like its parent's.
fn about_project_checks(briefing: &Briefing) -> String {
    let session = briefing.session_id.filter(|_| briefing.held.is_some());
    let option = session.map(|id| format!(" --session {id}")).unwrap_or_default();
    format!(
        "Tallybook: this project has checks. After your last edit, and before you report, run \
         `tallybook check{option}` in your shell."
    )
}

fn about_tasks(briefing: &Briefing) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(task) = &briefing.held {
        lines.push(format!("Tallybook: you hold {}.", card(task)));
        // A check's command line is shown only whole, since a cut or escaped one would not run the
        // check.
        let whole = |run: &&String| run.len() <= CHECK_BYTES_MAX && printable(run) == run.as_str();
        let runs = briefing.checks.iter().map(|check| &check.run).filter(whole);
        lines.extend(runs.take(CHECKS_MAX).map(|run| format!("Check: {run}")));
        lines.push("task_show has the details and every check. Finish with report.".into());
    } else if !briefing.ready.is_empty() {
        lines.push("Tallybook: you hold no task. These are ready:".into());
        lines.extend(briefing.ready.iter().map(|task| format!("- {}", card(task))));
        lines.push("If you are asked to work on one, take it with task_claim first.".into());
    }
    lines
}

fn card(task: &TaskCard) -> String {
    let title = shortened(&task.title, TITLE_CHARS_MAX);
    format!("{} ({}) {}: {}", task.task_id, task.priority, quoted(&title), quoted(&task.sentence))
}

/// Users' text is quoted, and cannot close a tag that a host puts around the briefing.
fn quoted(text: &str) -> String {
    json!(printable(text)).to_string().replace('<', "\\u003c")
}
