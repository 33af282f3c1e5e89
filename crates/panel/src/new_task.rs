//! The page on which a person creates a task.

use askama::Template;
use tallybook_domain::request::Priority;
use tallybook_domain::{Error, text};

use crate::{NewTaskForm, SourceKind, Visitor, render};

#[derive(Template)]
#[template(path = "new_task.html")]
struct NewTaskPage<'a> {
    source_kind: SourceKind,
    visitor: &'a Visitor,
    form: &'a NewTaskForm,
    refusal: Option<&'a Error>,
}

impl NewTaskPage<'_> {
    const PATH: &'static str = "/new";
}

/// Renders the form with the values of `form`, under the refusal that they met, if any.
pub fn new_task(visitor: &Visitor, form: &NewTaskForm, refusal: Option<&Error>) -> String {
    render(&NewTaskPage { source_kind: SourceKind::Ledger, visitor, form, refusal })
}
