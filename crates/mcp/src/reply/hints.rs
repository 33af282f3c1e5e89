//! Next steps for an agent, which calls tools and has a shell, but can override nothing.

use tallybook_domain::NextStep;
use tallybook_domain::text::counted;
use tallybook_wire::shell::{approve, check};

/// A next step as a call of a tool, a line for the agent's shell, or something to ask of the user.
pub fn hint(step: &NextStep) -> String {
    fixed(step).map(String::from).or_else(|| cure(step)).unwrap_or_else(|| step.to_string())
}

fn fixed(step: &NextStep) -> Option<&'static str> {
    Some(match step {
        NextStep::CorrectInput => "Correct it and call again.",
        NextStep::CreateLedger => {
            "Ask the user to run `tallybook init` in the project, then call again."
        }
        NextStep::ListTasks => {
            "task_list gives the ids of tasks, and shows what is held, blocked or in review."
        }
        NextStep::ListEvents { .. } => {
            "task_list gives the ids of tasks, and task_show those of their reports."
        }
        NextStep::StartSession | NextStep::ListSessions => {
            "Leave out session_id, agent and thread, and name only the task that you hold. If \
             your session has ended, ask the user to start you again."
        }
        NextStep::ClaimNext => "Take another that fits you: task_claim with next: true.",
        NextStep::ClaimTask => {
            "task_show says where it stands. If it is ready, task_claim takes it."
        }
        NextStep::StopWork => "Stop work on it, and take another: task_claim with next: true.",
        NextStep::ReportOrRelease => {
            "Finish the task you hold with report, or give it back with task_release."
        }
        NextStep::ListReadyTasks => {
            "Those come first; task_list with ready: true shows what is free."
        }
        NextStep::ShowTask { .. } => {
            "task_show says where the task stands, and names its current final report."
        }
        NextStep::Review { .. } => "Call review on the current final report first.",
        NextStep::Verify => "Ask the user to run `tallybook verify`, which locates the damage.",
        NextStep::FixAndRetry => {
            "Retry with the same key. If it fails again, ask the user to check free space and \
             permissions, and to restart this server."
        }
        NextStep::AddCheck => {
            "Ask the user to add one with `tallybook init --check \"COMMAND\"`, and to commit \
             tallybook.toml."
        }
        _ => return None,
    })
}

/// The cure for one of the gate's findings.
fn cure(step: &NextStep) -> Option<String> {
    let id = |task_id: &Option<String>| task_id.clone().unwrap_or("ID".into());
    Some(match step {
        NextStep::RunChecks(scope) => format!("Run `{}` in your shell.", check(scope)),
        NextStep::CommitAndCheck(scope) => format!(
            "Commit the uncommitted files if they belong to the change, or else ask the user about \
             them. Then run `{}` in your shell.",
            check(scope)
        ),
        NextStep::CheckOutAndCheck(scope) => format!(
            "Run `{}` in your shell, in a worktree that has exactly the files of {}.",
            check(scope),
            scope.commit.as_deref().unwrap_or("that commit"),
        ),
        NextStep::IgnoreGeneratedFiles(scope) => format!(
            "If the check writes them, add them to .gitignore. Commit, and run `{}` in your shell.",
            check(scope)
        ),
        NextStep::FixAndCheck(scope) => {
            format!("Fix the cause, commit, and run `{}` in your shell.", check(scope))
        }
        NextStep::RepeatChecks { scope, times } => format!(
            "Run `{} --force` in your shell until it has passed {}. If it fails again, tell the \
             user that the check is flaky.",
            check(scope),
            counted(*times, "more time"),
        ),
        NextStep::GetBaseline { commit } => {
            format!("To get one, run `tallybook check` in a checkout of {commit}.")
        }
        NextStep::Approve(scope) => format!(
            "Ask the user, or an agent that did not work on it, to review it and run `{}`.",
            approve(scope)
        ),
        NextStep::ApproveAsPerson(scope) => {
            format!("Ask the user to review it and run `{}`.", approve(scope))
        }
        NextStep::WidenCheckoutAndCheck(scope) => {
            format!("Run `git sparse-checkout disable` in your shell, and then `{}`.", check(scope))
        }
        NextStep::ApproveDespite(scope) => format!(
            "You cannot override this. Undo the cause, or tell the user, who may run \
             `{} --despite REASON`.",
            approve(scope)
        ),
        NextStep::WorkOnTask { task_id } => {
            format!("Take {} with task_claim, do the work, and call report.", id(task_id))
        }
        NextStep::ReportTask { task_id } => format!(
            "The holder of {} calls report, or task_release if the task is no part of this.",
            id(task_id)
        ),
        NextStep::CheckReported { task_id } => format!(
            "Run `tallybook check {}` in your shell, on the reported files. Or a reviewer rejects \
             the task with task_decide.",
            id(task_id)
        ),
        NextStep::AcceptTask { task_id } => format!(
            "An agent that did not work on {} calls review, and then task_decide to accept it.",
            id(task_id)
        ),
        NextStep::AcceptDespite { task_id } => format!(
            "You cannot override this. A reviewer rejects the task with task_decide, or the user \
             runs `tallybook task accept {} --despite REASON`.",
            id(task_id)
        ),
        NextStep::RejectTask { task_id } => format!(
            "Its author takes {} back with task_claim, until it is judged. Or a reviewer rejects \
             it with task_decide, and it can then be claimed and done again.",
            id(task_id)
        ),
        NextStep::AnswerTask { task_id } => format!(
            "The report on {} is a question. The user or another agent answers it (task_answer). \
             Its author can go on with task_claim.",
            id(task_id)
        ),
        NextStep::UnstickTask { task_id } => format!(
            "Tell the user that the attempts at {} keep lapsing. They can release or cancel it.",
            id(task_id)
        ),
        _ => return None,
    })
}
