//! What a project's folders say: each task's stage, and which records the project keeps.

use std::path::Path;

use tallybook_domain::diagnostic::{CurrentReport, Evidence, RecordKind};
use tallybook_domain::stage::Stage;

/// The stage that a task's folders give. The innermost that gives one decides.
pub(crate) fn filed_stage(project: &Path, path: &str) -> Option<Stage> {
    let inside = path.rsplit('/').skip(1);
    // The folder that the user named may itself be `log` or `_lifecycle/done`.
    let named = project.iter().rev().take(2).filter_map(|name| name.to_str());
    let is_rooted = path.starts_with("fcop/") || path.starts_with("docs/agents/");
    let depth = inside.clone().count();
    let folders: Vec<&str> = inside.chain(named.filter(|_| !is_rooted)).collect();
    let is =
        |at: usize, name: &str| folders.get(at).is_some_and(|it| it.eq_ignore_ascii_case(name));
    (0..folders.len()).find_map(|at| {
        let in_reach = at <= depth || is(depth, "tasks");
        let archived = ["log", "_archive", "archive", "history"].iter().any(|name| is(at, name));
        match folders[at].parse() {
            Ok(stage) if is(at + 1, "_lifecycle") => Some(stage),
            _ => (archived && in_reach).then_some(Stage::Archive),
        }
    })
}

/// Notes in `evidence` which kinds of record the project keeps. Call this after adding the
/// documents.
pub(crate) fn describe(is_v4: bool, has_runtime: bool, evidence: &mut Evidence) {
    use RecordKind::{Actions, Attempts, Evals, Executions, Leases, Reviews};

    let anchored = evidence.tasks.iter().any(|task| task.current_final_report_id.is_some());
    let (current_report, not_recorded): (_, &[_]) = if is_v4 {
        (CurrentReport::Unreplaced, &[Leases, Executions, Actions, Evals])
    } else if anchored || has_runtime {
        (CurrentReport::Anchored, &[Attempts, Leases, Executions, Actions])
    } else {
        (CurrentReport::Unmarked, &[Attempts, Leases, Executions, Actions, Reviews, Evals])
    };
    evidence.current_report = current_report;
    evidence.not_recorded = not_recorded.into();
    if !evidence.evals.is_empty() {
        evidence.not_recorded.retain(|&kind| kind != Evals);
    }
}
