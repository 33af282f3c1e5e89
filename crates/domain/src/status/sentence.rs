//! The one sentence that says where a task stands.

use super::{Hold, LAPSES_MAX, ReportedWork, Return, Situation, TaskProgress};
use crate::diagnostic::Reason;
use crate::gate::{CheckResult, CheckStanding, GateCode, GateFinding, Overridden, first_few};
use crate::request::{Verdict, WorkOutcome};
use crate::text::{counted, shortened};

/// A report or a review is quoted up to this length.
const QUOTE_CHARS_MAX: usize = 120;
/// A command or a list of paths is named up to this length.
const NAME_CHARS_MAX: usize = 40;

impl TaskProgress<'_> {
    /// The task's situation and its sentence, such as `Says done, but pytest failed (2 of 214)`.
    ///
    /// The sentence is one line of bounded length. It holds users' text, unescaped.
    pub fn describe(self) -> (Situation, String) {
        match self {
            Self::Lapsed { lapses: lapses @ LAPSES_MAX.., .. } => (
                Situation::Stuck,
                format!("Stuck: {lapses} attempts in a row lapsed, so it is no longer handed out"),
            ),
            Self::Unclaimed { hold: Some(hold), .. } | Self::Lapsed { hold: Some(hold), .. } => {
                on_hold(hold)
            }
            Self::Unclaimed { returned, .. } => (Situation::Ready, ready(returned).into()),
            Self::Lapsed { holder, .. } => {
                (Situation::Ready, format!("Ready again: {holder} let its lease lapse"))
            }
            Self::Held { holder, conflicts: [conflict, ..], .. } => (
                Situation::Conflict,
                format!("{holder} is working on it, but {}", disagreement(*conflict)),
            ),
            Self::Held { holder, checks, .. } => {
                let failed = checks.iter().find(|check| check.result == CheckResult::Failed);
                let so_far = failed.and_then(shortcoming).map(|it| format!("; {it}"));
                (
                    Situation::Working,
                    format!("{holder} is working on it{}", so_far.unwrap_or_default()),
                )
            }
            Self::Reported(work) => reported(work),
            Self::Accepted { despite: false } => (Situation::Accepted, "Accepted".into()),
            Self::Accepted { despite: true } => {
                (Situation::AcceptedDespite, "Accepted in spite of an objection".into())
            }
            Self::Cancelled => (Situation::Cancelled, "Cancelled".into()),
        }
    }
}

impl ReportedWork<'_> {
    /// Whether anything speaks against the report, even if a person has overridden that.
    pub fn is_opposed(self) -> bool {
        reported(self).0.needs_owner() || !self.overridden.is_empty()
    }
}

fn ready(returned: Option<Return>) -> &'static str {
    match returned {
        None => "Ready",
        Some(Return::Rejected) => "Ready again: its report was rejected",
        Some(Return::Answered) => "Ready again: its question was answered",
        Some(Return::Reopened) => "Ready again: it was reopened",
        Some(Return::Released) => "Ready again: it was released",
    }
}

fn on_hold(hold: Hold<'_>) -> (Situation, String) {
    match hold {
        Hold::Dependencies(tasks) => {
            let numbers: Vec<_> = tasks.iter().map(|id| id.number.to_string()).collect();
            let noun = if numbers.len() == 1 { "task" } else { "tasks" };
            (Situation::Waiting, format!("Waits for {noun} {}", first_few(&numbers)))
        }
        Hold::BlockedParent(id) => (
            Situation::Waiting,
            format!("Waits, because its parent, task {}, is blocked", id.number),
        ),
        Hold::CancelledDependency(id) => (
            Situation::Stuck,
            format!("Stuck: it waits for task {}, which was cancelled", id.number),
        ),
        Hold::CancelledParent(id) => {
            (Situation::Stuck, format!("Stuck: its parent, task {}, was cancelled", id.number))
        }
    }
}

fn reported(work: ReportedWork<'_>) -> (Situation, String) {
    match (work.outcome, work.body.and_then(gist)) {
        (WorkOutcome::Blocked, Some(question)) => {
            (Situation::Question, format!("Asks: {question}"))
        }
        (WorkOutcome::Blocked, None) => {
            (Situation::Question, "Is blocked, and does not say why".into())
        }
        (WorkOutcome::Failed, Some(why)) => (Situation::GaveUp, format!("Gave up: {why}")),
        (WorkOutcome::Failed, None) => (Situation::GaveUp, "Gave up, and does not say why".into()),
        (WorkOutcome::Done, _) => match objection(work) {
            Some((situation, objection)) => (situation, format!("Says done, but {objection}")),
            None => unopposed(work),
        },
    }
}

/// The gravest thing that speaks against a report of `done`.
fn objection(work: ReportedWork<'_>) -> Option<(Situation, String)> {
    let held_against =
        |check: &&CheckStanding| work.findings.iter().any(|it| it.concerns(&check.id));
    let checks = || work.checks.iter().filter(held_against);
    let failed = checks().filter(|check| check.result == CheckResult::Failed);
    let first = failed.chain(checks()).find(|check| check.result != CheckResult::Passed);
    if let Some(check) = first.filter(|it| it.result == CheckResult::Stale && !work.ran_a_check) {
        // The pass on other files was someone else's.
        return Some((Situation::Unproven, format!("{} has not run", name(check))));
    }
    if let Some(shortcoming) = first.and_then(shortcoming) {
        return Some((Situation::Unproven, shortcoming));
    }
    if let Some(&conflict) = work.conflicts.first() {
        return Some((Situation::Conflict, disagreement(conflict).into()));
    }
    if work.verdict == Some(Verdict::Reject) {
        let why = work.review_body.and_then(gist).map(|why| format!(": {why}"));
        let objection = format!("its review rejects it{}", why.unwrap_or_default());
        return Some((Situation::ReviewRejected, objection));
    }
    if let Some(earlier) = work.waits_for.first() {
        return Some((
            Situation::Doubtful,
            format!("it builds on task {}, which is not done", earlier.number),
        ));
    }
    let finding = work.findings.first()?;
    let situation = if finding.code.is_doubt() { Situation::Doubtful } else { Situation::Unproven };
    Some((situation, doubt(finding, work.checks)))
}

fn unopposed(work: ReportedWork<'_>) -> (Situation, String) {
    if let Some(Overridden { finding, .. }) = work.overridden.first() {
        let fault = work.checks.iter().find_map(shortcoming);
        let fault = fault.unwrap_or_else(|| doubt(finding, work.checks));
        return (Situation::Unchecked, format!("Says done, and was approved although {fault}"));
    }
    if work.changed_count == Some(0) {
        return (Situation::Unchecked, "Says done, and changed no file".into());
    }
    let counts = work.checks.iter().filter_map(|check| check.tests);
    let (situation, lead) = match counts.map(|it| it.passed).reduce(u64::saturating_add) {
        Some(tests) => (Situation::Proven, format!("Proven: {tests} passed")),
        None => match work.checks {
            [] => (Situation::Unchecked, "Says done, with no check to prove it".into()),
            [only] => (Situation::Proven, format!("Proven: {} passed", name(only))),
            all => (Situation::Proven, format!("Proven: {} checks passed", all.len())),
        },
    };
    let files = work.changed_count.map(|it| format!(", {} changed", counted(it as u64, "file")));
    let review = work.verdict.map(|_| ", approved in review");
    let state = if work.has_uncommitted { ", not committed" } else { "" };
    (situation, format!("{lead}{}{state}{}", files.unwrap_or_default(), review.unwrap_or_default()))
}

/// What is wrong with a check, unless it passed.
fn shortcoming(check: &CheckStanding) -> Option<String> {
    let name = name(check);
    Some(match (check.result, check.tests.filter(|counts| counts.failed > 0)) {
        (CheckResult::Passed, _) => return None,
        (CheckResult::Failed, Some(it)) => {
            format!("{name} failed ({} of {})", it.failed, it.total())
        }
        (CheckResult::Failed, None) => format!("{name} failed"),
        (CheckResult::RanNoTests, _) => format!("{name} ran no tests"),
        (CheckResult::Unreadable, _) => format!("the results of {name} cannot be read"),
        (CheckResult::Stale, _) => format!("the files changed after {name} passed"),
        (CheckResult::NotRun, _) => format!("{name} has not run"),
    })
}

fn doubt(finding: &GateFinding, checks: &[CheckStanding]) -> String {
    let check = checks.iter().find(|check| finding.concerns(&check.id));
    let counts = check.and_then(|it| Some((it.tests?, it.baseline?.counts)));
    match (finding.code, check.map(name), counts) {
        (GateCode::PassedOnRetry, Some(name), _) => format!("{name} passed only on a retry"),
        (GateCode::FewerTests, Some(name), Some((now, before))) if now.total() < before.total() => {
            format!("{name} has fewer tests ({}, down from {})", now.total(), before.total())
        }
        (GateCode::FewerTests, ..) if !finding.files.is_empty() => {
            format!("it deletes {}", shortened(&first_few(&finding.files), NAME_CHARS_MAX))
        }
        (GateCode::FewerTests, Some(name), _) => format!("{name} shows no count of its tests"),
        (GateCode::MoreSkipped, Some(name), Some((now, before))) => {
            format!("{name} skips more tests ({}, up from {})", now.skipped, before.skipped)
        }
        (GateCode::ProtectedPathChanged, ..) => {
            let paths = shortened(&first_few(&finding.files), NAME_CHARS_MAX);
            format!("it changes a protected path: {paths}")
        }
        _ => shortened(&finding.message, QUOTE_CHARS_MAX),
    }
}

fn disagreement(conflict: Reason) -> &'static str {
    match conflict {
        Reason::TaskRevisionMismatch => "the task was edited after it was claimed",
        Reason::ReportContradictsCheck => "its author's last run of a check failed",
        _ => "its records disagree",
    }
}

fn name(check: &CheckStanding) -> String {
    shortened(check.name.as_ref().unwrap_or(&check.check), NAME_CHARS_MAX)
}

/// The first line of `text` that asks something, or else its first line. A heading counts last.
fn gist(text: &str) -> Option<String> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = (lines().find(|line| line.ends_with('?')))
        .or_else(|| lines().find(|line| !line.starts_with("# ") && !line.starts_with("##")))
        .or_else(|| lines().next())?;
    Some(shortened(line, QUOTE_CHARS_MAX))
}
