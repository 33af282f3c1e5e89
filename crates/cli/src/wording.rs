//! How the command line words what the ledger leaves to each interface.

use tallybook_domain::check::spell;
use tallybook_domain::diagnostic::{ProblemKind, Status, Theme, Tone};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::text::counted;
use tallybook_domain::{Code, Error, NextStep};
use tallybook_wire::shell::{approve, check, short_task_id};

use crate::args::{Action, Approve, Gate, MakeReceipt};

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
        other => return gate_hint(other).unwrap_or_else(|| other.to_string()),
    }
    .into()
}

/// The cure for one of the gate's findings. The first command in each sentence is the one to type.
fn gate_hint(step: &NextStep) -> Option<String> {
    const COMMIT: &str = "git add -A && git commit";
    let id = |task_id: &Option<String>| task_id.as_deref().map_or("ID".into(), short_task_id);
    Some(match step {
        NextStep::AddCheck => {
            "Add one with `tallybook init --check \"COMMAND\"`, and commit tallybook.toml.".into()
        }
        NextStep::MakeReceipt => {
            "Where the ledger is, run `tallybook receipt --signer KEY --push` on this commit, with a key that the base's tallybook.toml lists.".into()
        }
        NextStep::RunChecks(scope) => format!("Run `{}`.", check(scope)),
        NextStep::CommitAndCheck(scope) => format!(
            "Run `{COMMIT}` if the uncommitted files belong to the change, or else `git stash -u`. Then run `{}`.",
            check(scope)
        ),
        NextStep::CheckOutAndCheck(scope) => {
            let checkout = spell(&["git".into(), "checkout".into(), scope.commit.clone()?]);
            format!("Run `{checkout}`, and then `{}`.", check(scope))
        }
        NextStep::WidenCheckoutAndCheck(scope) => format!(
            "Run `git sparse-checkout disable`, and then `{}`. A pass in any full checkout of these files counts too.",
            check(scope)
        ),
        NextStep::IgnoreGeneratedFiles(scope) => format!(
            "If the check writes them, add them to .gitignore, and untrack each with `git rm --cached --ignore-unmatch FILE`. Run `{COMMIT}`, and then `{}`.",
            check(scope)
        ),
        NextStep::FixAndCheck(scope) => {
            format!("Fix the cause, commit, and run `{}`.", check(scope))
        }
        NextStep::RepeatChecks { scope, times } => format!(
            "Run `{} --force` until it has passed {}, or have a person override this with `--despite REASON`.",
            check(scope),
            counted(*times, "more time"),
        ),
        NextStep::GetBaseline { commit } => {
            format!("To get one, run `tallybook check` in a checkout of {commit}.")
        }
        NextStep::Approve(scope) => {
            format!("A reviewer who did not work on it runs `{}`.", approve(scope))
        }
        NextStep::ApproveAsPerson(scope) => {
            format!("Once the change looks right, a person runs `{}`.", approve(scope))
        }
        NextStep::ApproveDespite(scope) => format!(
            "If this is as it should be, a person runs `{} --despite REASON`.",
            approve(scope)
        ),
        NextStep::WorkOnTask { task_id } => {
            format!(
                "An agent runs `tallybook task claim {}`, does the work and reports it.",
                id(task_id)
            )
        }
        NextStep::ReportTask { task_id } => format!(
            "Its holder runs `tallybook report {0} --outcome done`, or `tallybook task release {0}` if the task is no part of this.",
            id(task_id)
        ),
        NextStep::CheckReported { task_id } => format!(
            "Run `tallybook check {0}` on the reported files (`tallybook task show {0}` says where they are), or send the task back with `tallybook task reject {0}`.",
            id(task_id)
        ),
        NextStep::AcceptTask { task_id } => format!(
            "A reviewer runs `tallybook task accept {0}`, once `tallybook task diff {0}` looks right.",
            id(task_id)
        ),
        NextStep::AcceptDespite { task_id } => format!(
            "If this is as it should be, a person runs `tallybook task accept {0} --despite REASON`. If not: `tallybook task reject {0}`.",
            id(task_id)
        ),
        NextStep::RejectTask { task_id } => format!(
            "A reviewer sends it back with `tallybook task reject {}`, so that the work is done again.",
            id(task_id)
        ),
        NextStep::AnswerTask { task_id } => {
            format!("Answer its question with `tallybook task answer {} TEXT`.", id(task_id))
        }
        NextStep::NameReport { report_id } => format!(
            "Read the new one with `tallybook task show`, and repeat this command with `--report {report_id}`."
        ),
        NextStep::UnstickTask { task_id } => format!(
            "Find out why its workers die: `tallybook activity --task {0}`. Then `tallybook task release {0}` hands it out again.",
            id(task_id)
        ),
        _ => return None,
    })
}

/// The one command that begins an owner's next step with a task.
pub fn command_for(step: &NextStep) -> String {
    let (action, task_id, rest) = match step {
        NextStep::AnswerTask { task_id } => ("answer", task_id, " TEXT"),
        NextStep::RejectTask { task_id } => ("reject", task_id, " --reason TEXT"),
        NextStep::AcceptTask { task_id } => ("accept", task_id, ""),
        NextStep::AcceptDespite { task_id } => ("diff", task_id, ""),
        NextStep::UnstickTask { task_id } => ("release", task_id, ""),
        NextStep::WorkOnTask { task_id } | NextStep::ShowTask { task_id } => ("show", task_id, ""),
        other => return hint(other),
    };
    format!(
        "tallybook task {action} {}{rest}",
        task_id.as_deref().map_or("ID".into(), short_task_id)
    )
}

/// The line names its session, since a subagent's shell looks just like its parent's.
pub fn check_line(session: Id, task: TaskId, check: &str) -> String {
    format!("tallybook run --session {session} --task {} -- {check}", task.number)
}

/// What to say if an id names nothing, for the commands whose id is easily taken for something else.
pub fn hint_for_wrong_id(action: &Action) -> Option<&'static str> {
    Some(match action {
        Action::Check(args) if !args.tasks.is_empty() => {
            "`check` takes ids of tasks, as `tallybook task list` shows them. To add a command as a check, run `tallybook init --check \"COMMAND\"`."
        }
        Action::Gate(Gate { scope, .. })
        | Action::Approve(Approve { scope, .. })
        | Action::Receipt(MakeReceipt { scope, .. })
            if !scope.tasks.is_empty() =>
        {
            "This command takes ids of tasks, as `tallybook task list` shows them. Name a commit with `--commit REV`, and the branch to merge into with `--base REV`."
        }
        Action::Review(_) => {
            "`review` takes the id of a report, which `tallybook task show ID` gives. To decide on a task, run `tallybook task accept ID` or `tallybook task reject ID`."
        }
        Action::Raw(args) if args.event.is_some() => {
            "`raw` takes the id of an event, as `tallybook activity` shows it. For a task's latest payload, give `--task ID`."
        }
        _ => return None,
    })
}

/// Gives `hint` to an error that says that no task, report or event has the id.
pub fn for_wrong_id(error: Error, hint: Option<&str>) -> Error {
    match (error.code, &error.next_step, hint) {
        (
            Code::NotFound,
            NextStep::ListTasks | NextStep::ListEvents { task_id: None },
            Some(hint),
        ) => error.hint(hint),
        _ => error,
    }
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
