//! Which checks an agent still has to run on its working files.

use tallybook_domain::gate::{
    CheckId, CheckResult, CheckStanding, GateFacts, GateVerdict, RequiredCheck, Requirements,
    judge, required_checks,
};
use tallybook_domain::stage::Stage;
use tallybook_domain::view::OpenAttempt;

/// A check is due unless the gate would accept it. In an attempt it must also have passed in that
/// attempt, since only that run is linked to the report.
pub fn due_checks(
    requirements: &Requirements,
    facts: &GateFacts,
    attempt: Option<&OpenAttempt>,
) -> Vec<RequiredCheck> {
    let verdict = judge(requirements, facts);
    let is_due = |check: &RequiredCheck| {
        has_finding(&verdict, &check.id)
            || attempt.is_some_and(|it| it.passed_on.get(&check.id) != Some(&verdict.tree))
    };
    required_checks(requirements, facts).into_iter().filter(is_due).collect()
}

/// The checks for which an agent that is about to stop is sent back. An agent that holds no task is
/// let go if the project has no checks, or if it has reported that it is blocked or has failed.
pub fn unproven_checks(
    requirements: &Requirements,
    facts: &GateFacts,
    holds_a_task: bool,
) -> Vec<CheckStanding> {
    let has_given_up =
        facts.tasks.iter().any(|task| task.stage == Stage::Review && !task.is_reported_done);
    if !holds_a_task && (has_given_up || requirements.checks.is_empty()) {
        return Vec::new();
    }
    let verdict = judge(requirements, facts);
    let is_unproven = |check: &&CheckStanding| {
        check.result != CheckResult::Passed && has_finding(&verdict, &check.id)
    };
    verdict.checks.iter().filter(is_unproven).cloned().collect()
}

fn has_finding(verdict: &GateVerdict, check: &CheckId) -> bool {
    verdict.findings.iter().any(|finding| finding.concerns(check))
}
