//! How the command line words what the ledger leaves to each interface.

use tallybook_domain::check::spell;
use tallybook_domain::diagnostic::{ProblemKind, Status, Theme, Tone};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::{Code, Error, NextStep};

/// The command line's wording of a diagnosis, with ANSI colours if `colour` is set.
pub fn theme(colour: bool) -> Theme {
    let theme = Theme::PLAIN
        .with_advice(|reason| reason.advice_naming_runner("`tallybook run`"))
        .with_json_output("`--format json`");
    if colour { theme.with_paint(paint) } else { theme }
}

fn paint(tone: Tone, text: &str) -> String {
    let style = match tone {
        Tone::Strong => "1",
        Tone::Dim | Tone::Status(Status::NotApplicable) => "2",
        Tone::Status(Status::Linked) => "32",
        Tone::Status(Status::Missing) => "33",
        Tone::Status(Status::Conflict) => "1;31",
        Tone::Status(Status::ObserverOnly) => "36",
    };
    format!("\x1b[{style}m{text}\x1b[0m")
}

/// What to do about evidence that could not be read.
pub fn problem_advice(problem: ProblemKind) -> &'static str {
    match problem {
        ProblemKind::FileMoved => "Run the command again.",
        ProblemKind::MoreProblems => "Mend the first ones, and run it again.",
        other => other.explanation().1,
    }
}

/// A next step as a command to type.
pub fn hint(step: &NextStep) -> String {
    let or =
        |given: &Option<String>, placeholder: &str| given.clone().unwrap_or(placeholder.into());
    match step {
        NextStep::CorrectInput => "Correct it and try again; `--help` lists what a command takes.",
        NextStep::ListTasks => "`tallybook task list` shows the tasks, and what holds each up.",
        NextStep::ListReadyTasks => {
            "Finish those first; `tallybook task list --ready` shows what is free."
        }
        NextStep::ShowTask { task_id } => {
            return format!("`tallybook task show {}` shows where it stands.", or(task_id, "ID"));
        }
        NextStep::ListEvents { task_id: Some(id) } => {
            return format!("`tallybook activity --task {id}` lists its events.");
        }
        NextStep::ListEvents { task_id: None } => {
            "`tallybook task show ID` and `tallybook activity` give the ids."
        }
        NextStep::ListSessions => {
            "`tallybook session list` shows each session's agent, task and thread."
        }
        NextStep::ListTokens => "`tallybook token list` shows them.",
        NextStep::StartSession => {
            "Start one: export TALLYBOOK_SESSION=$(tallybook session start --agent NAME)"
        }
        NextStep::ClaimTask => "Claim the task first, with `tallybook task claim ID`.",
        NextStep::ClaimNext => {
            "`tallybook task claim --next` takes another that is free and fits your role."
        }
        NextStep::StopWork => "Stop work on it, and take another: `tallybook task claim --next`.",
        NextStep::ReportOrRelease => "Report on the task you hold, or `tallybook task release` it.",
        NextStep::Review { report_id } => {
            let report = or(report_id, "REPORT");
            return format!("Review it first: `tallybook review {report} --verdict approve`.");
        }
        NextStep::ResolveEffect { key } => {
            let key = spell(&[or(key, "KEY")]);
            return format!(
                "Find out, then: tallybook effect resolve {key} --happened (or --did-not-happen)"
            );
        }
        NextStep::CreateToken => {
            "An operator makes one with `tallybook token create NAME --scope SCOPE`."
        }
        NextStep::ReplaceToken => {
            "Choose another name, or replace it after `tallybook token revoke NAME`."
        }
        NextStep::CreateLedger => {
            "Create one with `tallybook init`, or name one with `--ledger DIR`."
        }
        NextStep::ImportIntoNewLedger => {
            "Make one with `tallybook init --ledger DIR`, and import with the same `--ledger`."
        }
        NextStep::Verify => "`tallybook verify` locates the damage, and says what to do.",
        NextStep::Repair => "`tallybook repair` rebuilds it.",
        NextStep::AcceptLoss => {
            "Import a backup, or go on without those entries: `tallybook repair --accept-loss`."
        }
        NextStep::EraseDamagedText => {
            "Import a backup, or give that text up on the record: `tallybook erase EVENT`."
        }
        other => return other.to_string(),
    }
    .into()
}

/// The line names its session, since a subagent's shell looks just like its parent's.
pub fn check_line(session: Id, task: TaskId, check: &str) -> String {
    format!("tallybook run --session {session} --task {} -- {check}", task.number)
}

/// Words the hint for a malformed payload with the extra quotes that a shell needs.
pub fn for_shell_payload(error: Error) -> Error {
    match error.code {
        Code::InvalidInput => {
            error.hint("Correct it at that place. Text needs quotes: '\"like this\"'.")
        }
        _ => error,
    }
}
