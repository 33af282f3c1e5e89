//! Every route under `/v1`.

use axum::http::Method;
use tallybook_domain::request::{Command, Scope};
use tallybook_wire::{self as wire, Schema};

use super::route::{Kind, Route};
use super::{reads, rpc};
use crate::reply::json;

pub(super) fn routes() -> Vec<Route> {
    [task_writes(), work(), raw_and_erasure(), task_reads(), other_reads(), internal()]
        .into_iter()
        .flatten()
        .collect()
}

fn task_writes() -> Vec<Route> {
    let create =
        Route::write("/v1/tasks", ("task_create", "Create a task"), wire::TaskCreate::try_into);
    let edit = Route::write(
        "/v1/tasks/{id}",
        ("task_edit", "Edit a task in inbox or active"),
        wire::TaskEdit::try_into,
    )
    .keeping_empty(&["title", "body", "from", "to", "thread", "priority", "parent"]);
    vec![
        Route { needs_key: true, ..create.creating() },
        Route { method: Method::PATCH, ..edit },
        Route::write(
            "/v1/tasks/{id}/claim",
            ("task_claim", "Claim a task, or renew its lease"),
            wire::TaskClaim::try_into,
        )
        .fixing("next", false),
        Route::write(
            "/v1/tasks/next/claim",
            ("task_claim_next", "Claim the most urgent ready task"),
            wire::TaskClaim::try_into,
        )
        .fixing("next", true)
        .fixing("task_id", ()),
        Route::write(
            "/v1/tasks/{id}/release",
            ("task_release", "Return a task to the inbox"),
            wire::TaskRelease::try_into,
        ),
        Route::write(
            "/v1/tasks/{id}/accept",
            ("task_accept", "Accept a task in review, if its work is proven"),
            wire::TaskAccept::try_into,
        )
        .keeping_empty(&["report_id"]),
        Route::write(
            "/v1/tasks/{id}/reject",
            ("task_reject", "Send a task in review back"),
            wire::TaskDecide::try_into,
        )
        .fixing("decision", "reject")
        .keeping_empty(&["report_id"]),
        Route::write(
            "/v1/tasks/{id}/cancel",
            ("task_cancel", "Cancel an open task"),
            |it: wire::TaskMove| Ok(Command::CancelTask(it.into())),
        ),
        Route::write(
            "/v1/tasks/{id}/archive",
            ("task_archive", "Archive a task that is done"),
            |it: wire::TaskMove| Ok(Command::ArchiveTask(it.into())),
        ),
    ]
}

fn work() -> Vec<Route> {
    vec![
        Route::write(
            "/v1/sessions",
            ("session_start", "Start an agent's session"),
            wire::SessionStart::try_into,
        )
        .creating(),
        Route::write(
            "/v1/sessions/{id}/end",
            ("session_end", "End a session, and release its lease"),
            |wire::Nothing {}| Ok(Command::EndSession {}),
        )
        .naming("session_id"),
        Route::write(
            "/v1/actions",
            ("record_action", "Record something that an agent did"),
            wire::RecordAction::try_into,
        )
        .creating(),
        Route::write(
            "/v1/skills",
            ("record_skill", "Record a skill as configured, bound or invoked"),
            wire::RecordSkill::try_into,
        )
        .creating(),
        Route::write_on_tree(
            "/v1/tasks/{id}/reports",
            ("report", "Report on the task that the session holds"),
            wire::ReportOnTree::into_parts,
        )
        .creating(),
        Route::write(
            "/v1/reports/{id}/reviews",
            ("review", "Approve or reject another agent's report"),
            wire::Review::try_into,
        )
        .naming("report_id")
        .creating(),
        Route::write(
            "/v1/evals",
            ("eval", "Note an observation on a review or task"),
            wire::Eval::try_into,
        )
        .creating(),
    ]
}

fn raw_and_erasure() -> Vec<Route> {
    vec![
        Route::write(
            "/v1/events/{id}/raw",
            ("raw", "Read an event's raw payload; the read is recorded"),
            wire::RawRead::try_into,
        )
        .naming("event_id")
        .scope(Scope::Raw),
        Route::write(
            "/v1/events/{id}/erase",
            ("erase", "Destroy an event's text and raw for good"),
            wire::Erase::try_into,
        )
        .naming("event_id")
        .scope(Scope::Operator),
        Route::write(
            "/v1/events/erase",
            ("erase_old_raw", "Destroy all raw past an age"),
            wire::EraseOld::try_into,
        )
        .scope(Scope::Operator),
    ]
}

fn task_reads() -> Vec<Route> {
    const DIAGNOSIS: &[&str] = &["diagnostic_only", "notice", "summary", "tasks", "problems"];
    vec![
        Route::read(
            "/v1/tasks",
            ("task_list", "List tasks"),
            &["tasks", "next_cursor"],
            reads::tasks,
        ),
        Route::read(
            "/v1/tasks/{id}",
            ("task_show", "Show a task, with its attempts, reports and reviews"),
            &[
                "task_id",
                "title",
                "body",
                "stage",
                "revision",
                "current_final_report_id",
                "check_results",
                "findings",
                "change",
            ],
            |reader, it: wire::OneTask| Ok(json(&reader.task(&it.task_id)?)),
        ),
        Route::read(
            "/v1/tasks/{id}/diagnosis",
            ("task_diagnosis", "Show which evidence belongs to a task"),
            DIAGNOSIS,
            reads::diagnosis,
        ),
        Route::read(
            "/v1/diagnosis",
            ("diagnosis", "Diagnose a page of tasks"),
            DIAGNOSIS,
            reads::diagnoses,
        ),
        Route::read(
            "/v1/reconciliation",
            ("reconciliation", "Show who owns the reports of a page of tasks"),
            &["diagnostic_only", "notice", "summary", "reports", "problems", "next_cursor"],
            reads::reconciliation,
        ),
    ]
}

fn other_reads() -> Vec<Route> {
    vec![
        Route::read(
            "/v1/sessions",
            ("session_list", "List sessions"),
            &["sessions", "next_cursor"],
            reads::sessions,
        ),
        Route::read(
            "/v1/activity",
            ("activity", "List events, with only their allowlisted fields"),
            &["events", "next_cursor"],
            reads::activity,
        ),
        Route::read(
            "/v1/skills",
            ("skills", "Count the uses of each skill"),
            &["skills", "field_profile"],
            |reader, it: wire::Skills| Ok(json(&reader.skills(it.task_id.as_deref())?)),
        ),
        Route::read(
            "/v1/submissions/{key}",
            ("submission_show", "Show the first result of a key"),
            &["disposition", "event_id"],
            |reader, it: wire::Submission| Ok(json(&reader.submission(&it.key)?)),
        )
        .naming("key"),
        Route::new(
            (Method::GET, "/v1/events"),
            ("events", "Follow events as they happen"),
            Kind::Stream,
            Schema::of::<wire::Follow>(),
            reads::stream,
        ),
    ]
}

fn internal() -> Vec<Route> {
    let open = Schema::of::<wire::Nothing>;
    vec![
        Route::new(
            (Method::POST, "/v1/rpc/write"),
            ("rpc_write", "Internal: any write of Tallybook's own client"),
            Kind::Internal,
            open(),
            rpc::write,
        )
        .scope(Scope::Write),
        Route::new(
            (Method::POST, "/v1/rpc/read"),
            ("rpc_read", "Internal: any read of Tallybook's own client"),
            Kind::Internal,
            open(),
            rpc::read,
        ),
        Route::new(
            (Method::POST, "/v1/rpc/permit"),
            ("rpc_permit", "Internal: the caller's own name and scopes"),
            Kind::Internal,
            open(),
            rpc::permit,
        ),
    ]
}
