//! An error as an RFC 9457 problem, and back.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tallybook_domain::gate::GateFinding;
use tallybook_domain::text::counted;
use tallybook_domain::{Class, Code, Error, NextStep};

use crate::{Object, shell};

pub const CONTENT_TYPE: &str = "application/problem+json";

pub fn status(code: Code) -> u16 {
    match (code, code.class()) {
        (Code::Unauthorized, _) => 401,
        (Code::InvalidClaim | Code::InsufficientScope | Code::OperatorOnly, _) => 403,
        (Code::NotFound, _) => 404,
        (Code::LimitExceeded, _) => 413,
        (_, Class::BadInput) => 400,
        (_, Class::Refused) => 409,
        (_, Class::KeyConflict) => 422,
        (_, Class::Store) => 503,
    }
}

/// An RFC 9457 problem. Some codes add members of their own, such as `holder` or `event_id`.
#[derive(Serialize, JsonSchema)]
pub struct Problem<'a> {
    /// Always `about:blank`.
    r#type: &'a str,
    /// What the code means.
    title: &'a str,
    /// The HTTP status.
    status: u16,
    /// What went wrong, for people.
    detail: &'a str,
    /// What went wrong, for programs.
    code: Code,
    /// What to try next.
    hint: &'a str,
    /// The hint as data, which a client can word for its own reader. A later version may add actions.
    next_step: &'a NextStep,
    /// The error as the command line prints it.
    #[schemars(with = "PrintedError")]
    error: Value,
    /// For `not_proven`, what stops the task's acceptance.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Vec<GateFinding>")]
    findings: Option<Value>,
    #[serde(flatten)]
    further: Object,
}

#[derive(Deserialize, JsonSchema)]
struct PrintedError {
    code: Code,
    message: String,
    hint: String,
    #[serde(flatten)]
    details: BTreeMap<String, Value>,
}

/// Returns `error` as a [`Problem`].
pub fn of(error: &Error) -> Value {
    let hint = hint(&error.next_step);
    let mut further: Object =
        error.answer.clone().into_iter().chain(error.details.clone()).collect();
    json!(Problem {
        r#type: "about:blank",
        title: error.code.meaning(),
        status: status(error.code),
        detail: &error.message,
        code: error.code,
        hint: &hint,
        next_step: &error.next_step,
        error: json!(error.document(&hint))["error"].take(),
        findings: further.remove("findings"),
        further,
    })
}

/// Returns `None` if `body` is not a Tallybook problem, such as a proxy's own error page.
pub fn parse(body: &[u8]) -> Option<Error> {
    let mut problem: Object = serde_json::from_slice(body).ok()?;
    let sent: PrintedError = serde_json::from_value(problem.remove("error")?).ok()?;
    let step = problem.remove("next_step").and_then(|step| serde_json::from_value(step).ok());
    let mut error =
        Error::new(sent.code, sent.message).next(step.unwrap_or(NextStep::other(sent.hint)));
    error.details = sent.details;
    let known = of(&error);
    problem.retain(|name, _| known.get(name).is_none());
    error.answer = problem.into_iter().collect();
    Some(error)
}

/// A next step as a request to the API.
fn hint(step: &NextStep) -> String {
    let id = |given: &Option<String>| given.clone().unwrap_or("{id}".into());
    match step {
        NextStep::CorrectInput => {
            "Correct it and try again; /openapi.json says what each route takes.".into()
        }
        NextStep::ListTasks => "GET /v1/tasks lists the tasks.".into(),
        NextStep::ListReadyTasks => {
            "Finish those first; GET /v1/tasks?ready=true lists what is free.".into()
        }
        NextStep::ShowTask { task_id } => {
            format!("GET /v1/tasks/{} shows where it stands.", id(task_id))
        }
        NextStep::ListEvents { .. } => {
            "GET /v1/tasks/{id} and GET /v1/activity give the ids.".into()
        }
        NextStep::ListSessions => {
            "GET /v1/sessions shows each session's agent, task and thread.".into()
        }
        NextStep::StartSession => {
            "POST /v1/sessions starts one; send its `session_id` with the request.".into()
        }
        NextStep::ClaimTask => "Claim the task first, with POST /v1/tasks/{id}/claim.".into(),
        NextStep::ClaimNext => "POST /v1/tasks/next/claim takes another that is free.".into(),
        NextStep::StopWork => {
            "Stop work on it, and take another with POST /v1/tasks/next/claim.".into()
        }
        NextStep::ReportOrRelease => {
            "Report on the task you hold, or POST /v1/tasks/{id}/release.".into()
        }
        NextStep::Review { report_id } => {
            format!("Review it first, with POST /v1/reports/{}/reviews.", id(report_id))
        }
        NextStep::AddCheck => "Add a check to tallybook.toml, and commit it.".into(),
        NextStep::RunChecks(scope) => format!(
            "Run `{}` where the files are, or record each run with POST /v1/checks.",
            shell::check(scope)
        ),
        NextStep::CommitAndCheck(scope)
        | NextStep::CheckOutAndCheck(scope)
        | NextStep::WidenCheckoutAndCheck(scope)
        | NextStep::IgnoreGeneratedFiles(scope)
        | NextStep::FixAndCheck(scope) => {
            format!("{step} `{}` runs them, where the files are.", shell::check(scope))
        }
        NextStep::RepeatChecks { scope, times } => format!(
            "Run `{} --force` on those files until it has passed {}.",
            shell::check(scope),
            counted(*times, "more time"),
        ),
        NextStep::GetBaseline { commit } => {
            format!("To get one, run `tallybook check` in a checkout of {commit}.")
        }
        NextStep::Approve(scope) => {
            format!("A reviewer who did not work on it runs `{}`.", shell::approve(scope))
        }
        NextStep::ApproveAsPerson(scope) => format!("A person runs `{}`.", shell::approve(scope)),
        NextStep::ApproveDespite(scope) => format!(
            "If this is as it should be, a person runs `{} --despite REASON`.",
            shell::approve(scope)
        ),
        NextStep::WorkOnTask { task_id } => {
            format!("POST /v1/tasks/{}/claim takes it; then do the work and report.", id(task_id))
        }
        NextStep::ReportTask { task_id } => format!(
            "Its holder sends POST /v1/tasks/{0}/reports, or POST /v1/tasks/{0}/release.",
            id(task_id)
        ),
        NextStep::CheckReported { task_id } => format!(
            "Run `tallybook check {0}` on the reported files. If the report named no `tree`, send \
             it back with POST /v1/tasks/{0}/reject, and report again with one.",
            id(task_id)
        ),
        NextStep::AcceptTask { task_id } => {
            format!(
                "A reviewer approves its report, and sends POST /v1/tasks/{}/accept.",
                id(task_id)
            )
        }
        NextStep::AcceptDespite { task_id } => format!(
            "If this is as it should be, an operator sends POST /v1/tasks/{0}/accept with a reason \
             in `despite`. If not: POST /v1/tasks/{0}/reject.",
            id(task_id)
        ),
        NextStep::RejectTask { task_id } => format!(
            "Send it back with POST /v1/tasks/{}/reject, so that the work is done again.",
            id(task_id)
        ),
        NextStep::AnswerTask { task_id } => format!(
            "Its report is a question. POST /v1/tasks/{}/answer hands it back with the answer.",
            id(task_id)
        ),
        NextStep::UnstickTask { task_id } => format!(
            "Find out why its workers die. Then POST /v1/tasks/{0}/release hands it out again, and \
             POST /v1/tasks/{0}/cancel gives it up.",
            id(task_id)
        ),
        other => other.to_string(),
    }
}

#[test]
fn an_error_survives_the_trip() {
    let mut error = Error::new(Code::SubmissionConflict, "differs");
    error.details.insert("fields".into(), json!(["body"]));
    error.answer.insert("action_taken".into(), json!(false));
    let problem = of(&error);
    assert_eq!((&problem["status"], &problem["fields"][0]), (&json!(422), &json!("body")));
    assert_eq!(parse(problem.to_string().as_bytes()), Some(error));
}
