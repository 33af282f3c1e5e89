//! Every route under `/v1`.

use axum::http::Method;
use schemars::SchemaGenerator;
use tallybook_domain::projection::Event;
use tallybook_domain::request::{Command, Scope};
use tallybook_wire::{self as wire, Schema};

use super::answers::Answer;
use super::route::{Kind, Route};
use super::{reads, rpc};

pub(super) fn routes() -> Vec<Route> {
    let writes = [task_writes(), task_decisions(), work(), raw_and_erasure()];
    writes.into_iter().chain([task_reads(), other_reads(), internal()]).flatten().collect()
}

fn task_writes() -> Vec<Route> {
    let create =
        Route::write("/v1/tasks", ("task_create", "Create a task"), wire::TaskCreate::try_into)
            .answering("Creation");
    let edit = Route::write(
        "/v1/tasks/{id}",
        ("task_edit", "Edit a task in inbox or active"),
        wire::TaskEdit::try_into,
    )
    .answering("Edit")
    .keeping_empty(&["title", "body", "from", "to", "thread", "priority", "parent", "link"]);
    vec![
        Route { needs_key: true, ..create.creating() },
        Route { method: Method::PATCH, ..edit },
        Route::write(
            "/v1/tasks/{id}/claim",
            ("task_claim", "Claim a task, renew its lease, or take it back from review"),
            wire::TaskClaim::try_into,
        )
        .answering("Claim")
        .fixing("next", false),
        Route::write(
            "/v1/tasks/next/claim",
            ("task_claim_next", "Claim the most urgent ready task"),
            wire::TaskClaim::try_into,
        )
        .answering("Claim")
        .fixing("next", true)
        .fixing("task_id", ()),
        Route::write(
            "/v1/tasks/{id}/release",
            ("task_release", "Return a task to the inbox"),
            wire::TaskRelease::try_into,
        ),
        Route::write(
            "/v1/tasks/{id}/notes",
            ("task_note", "Leave a note on a task, in any stage"),
            wire::TaskNote::try_into,
        )
        .answering("Note")
        .creating(),
    ]
}

fn task_decisions() -> Vec<Route> {
    vec![
        Route::write(
            "/v1/tasks/{id}/answer",
            ("task_answer", "Answer a `blocked` report, and return its task to the inbox"),
            wire::TaskAnswer::try_into,
        )
        .keeping_empty(&["report_id"]),
        Route::write(
            "/v1/tasks/{id}/accept",
            ("task_accept", "Accept a task in review, if its work is proven"),
            wire::TaskAccept::try_into,
        )
        .answering("Approval")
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
        Route::write(
            "/v1/tasks/{id}/reopen",
            ("task_reopen", "Return a closed task to the inbox"),
            |it: wire::TaskMove| Ok(Command::ReopenTask(it.into())),
        )
        .scope(Scope::Operator),
    ]
}

fn work() -> Vec<Route> {
    let check = Route::write_on_tree(
        "/v1/checks",
        ("record_check", "Record a finished run of a check; it counts only with the scope `host`"),
        wire::CheckRun::into_parts,
    );
    vec![
        Route::write(
            "/v1/sessions",
            ("session_start", "Start an agent's session"),
            wire::SessionStart::try_into,
        )
        .answering("Session")
        .creating(),
        Route::write(
            "/v1/sessions/{id}/end",
            ("session_end", "End a session, and release its lease"),
            |wire::Nothing {}| Ok(Command::EndSession {}),
        )
        .answering("Session")
        .naming("session_id"),
        Route::write(
            "/v1/actions",
            ("record_action", "Record something that an agent did"),
            wire::RecordAction::try_into,
        )
        .answering("Record")
        .creating(),
        Route::write(
            "/v1/skills",
            ("record_skill", "Record a skill as configured, bound or invoked"),
            wire::RecordSkill::try_into,
        )
        .answering("Record")
        .creating(),
        // A run that was recorded twice would count as two passes, so it needs a key.
        Route { needs_key: true, ..check.answering("Record").creating() },
        Route::write_on_tree(
            "/v1/tasks/{id}/reports",
            ("report", "Report on the task that the session holds"),
            wire::ReportOnTree::into_parts,
        )
        .answering("Report")
        .creating(),
        Route::write(
            "/v1/reports/{id}/reviews",
            ("review", "Approve or reject another agent's report"),
            wire::Review::try_into,
        )
        .answering("Review")
        .naming("report_id")
        .creating(),
        Route::write(
            "/v1/evals",
            ("eval", "Note an observation on a review or task"),
            wire::Eval::try_into,
        )
        .answering("Eval")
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
        .answering("Raw")
        .naming("event_id")
        .scope(Scope::Raw),
        Route::write(
            "/v1/events/{id}/erase",
            ("erase", "Destroy an event's text and raw for good"),
            wire::Erase::try_into,
        )
        .answering("Erasure")
        .naming("event_id")
        .scope(Scope::Operator),
        Route::write(
            "/v1/events/erase",
            ("erase_old_raw", "Destroy all raw past an age"),
            wire::EraseOld::try_into,
        )
        .answering("Erasure")
        .scope(Scope::Operator),
    ]
}

fn task_reads() -> Vec<Route> {
    vec![
        Route::read(
            "/v1/status",
            ("status", "Show what needs the owner, and what is under way"),
            |reader, wire::Nothing {}| reader.status(),
        ),
        Route::read("/v1/tasks", ("task_list", "List tasks"), reads::tasks),
        Route::read(
            "/v1/tasks/{id}",
            ("task_show", "Show a task, with its attempts, reports, reviews and notes"),
            |reader, it: wire::OneTask| reader.task(&it.task_id),
        ),
        Route::read(
            "/v1/tasks/{id}/diagnosis",
            ("task_diagnosis", "Show which evidence belongs to a task"),
            reads::diagnosis,
        ),
        Route::read("/v1/diagnosis", ("diagnosis", "Diagnose a page of tasks"), reads::diagnoses),
        Route::read(
            "/v1/reconciliation",
            ("reconciliation", "Show who owns the reports of a page of tasks"),
            reads::reconciliation,
        ),
    ]
}

fn other_reads() -> Vec<Route> {
    vec![
        Route::read("/v1/sessions", ("session_list", "List sessions"), reads::sessions),
        Route::read(
            "/v1/activity",
            ("activity", "List events, with only their allowlisted fields"),
            reads::activity,
        ),
        Route::read(
            "/v1/skills",
            ("skills", "Count the uses of each skill"),
            |reader, it: wire::Skills| reader.skills(it.task_id.as_deref()),
        ),
        Route::read(
            "/v1/submissions/{key}",
            ("submission_show", "Show the first result of a key"),
            |reader, it: wire::Submission| reader.submission(&it.key),
        )
        .naming("key"),
        Route::new(
            (Method::GET, "/v1/events"),
            ("events", "Follow events as they happen"),
            (Kind::Stream, Answer::Events(SchemaGenerator::subschema_for::<Event>)),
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
            (Kind::Internal, Answer::Opaque),
            open(),
            rpc::write,
        )
        .scope(Scope::Write),
        Route::new(
            (Method::POST, "/v1/rpc/read"),
            ("rpc_read", "Internal: any read of Tallybook's own client"),
            (Kind::Internal, Answer::Opaque),
            open(),
            rpc::read,
        ),
        Route::new(
            (Method::POST, "/v1/rpc/permit"),
            ("rpc_permit", "Internal: the caller's own name and scopes"),
            (Kind::Internal, Answer::Opaque),
            open(),
            rpc::permit,
        ),
    ]
}
