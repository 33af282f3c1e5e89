//! The forms that write. A write leads to a page that confirms it, and a refusal shows its cause.

use axum::Extension;
use axum::body::Body;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::{Code, Error, Result};
use tallybook_panel::{self as pages, NewTaskForm, OutputForm, Recorded, TaskForm};

use super::page_request::PageRequest;
use crate::reply::Problem;

pub(super) async fn create_task(request: PageRequest, body: Body) -> Response {
    let form: NewTaskForm = match request.form(body).await {
        Ok(form) => form,
        Err(error) => return request.failure(error),
    };
    match request.execute(form.command(), form.key()).await {
        Ok(outcome) => confirm(&outcome),
        Err(refusal) => {
            let page = pages::new_task(&request.visitor(), &form, Some(&refusal));
            with_status_of(refusal, Html(page).into_response())
        }
    }
}

pub(super) async fn write_to_task(
    request: PageRequest,
    Path(id): Path<String>,
    body: Body,
) -> Response {
    let form: TaskForm = match request.form(body).await {
        Ok(form) => form,
        Err(error) => return request.failure(error),
    };
    match send(&request, &id, &form).await {
        Ok(outcome) => confirm(&outcome),
        Err(refusal) => {
            let shown = refusal.clone();
            let page = request.ledger(move |reader, visitor| {
                pages::refused_form(reader, visitor, &id, &form, &shown)
            });
            with_status_of(refusal, page.await)
        }
    }
}

pub(super) async fn show_output(request: PageRequest, body: Body) -> Response {
    let read = async {
        let form: OutputForm = request.form(body).await?;
        request.execute(form.command(), form.key()).await
    };
    match read.await {
        Ok(Outcome { task_id, detail: Detail::Raw { raw, .. }, .. }) => {
            Html(pages::output(task_id, raw)).into_response()
        }
        Ok(_) => request.failure(Error::not_found("the event has no output")),
        Err(error) => request.failure(error),
    }
}

/// A review's key does not cover its reason. Pressed again with the field left empty, the review
/// is the same one; with other words it is refused, so that they are not dropped unseen.
async fn send(request: &PageRequest, task_id: &str, form: &TaskForm) -> Result<Outcome> {
    let key = form.key(&request.caller.permit.caller);
    match request.execute(form.command(task_id), key.clone()).await {
        Err(error) if error.code == Code::SubmissionConflict && form.is_review() => {
            if !form.text.trim().is_empty() {
                let error = error.with_message("you have already given this review of this report");
                return Err(error.hint("To say more, add a note."));
            }
            request.app.read(&request.caller, move |reader| reader.submission(&key)).await
        }
        answer => answer,
    }
}

fn confirm(outcome: &Outcome) -> Response {
    Redirect::to(&Recorded::address(outcome)).into_response()
}

/// A page that could not be made keeps its own status.
fn with_status_of(refusal: Error, page: Response) -> Response {
    if !page.status().is_success() {
        return page;
    }
    let Problem { status, error } = refusal.into();
    (status, Extension(error.code), page).into_response()
}
