//! The first page: what needs the owner, what can be accepted, and what is under way.

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::request::Priority;
use tallybook_domain::status::Situation;
use tallybook_domain::view::{StatusView, TaskCard};

use crate::tag::Tag;
use crate::{SourceKind, Visitor, render, show, tally};

#[derive(Template)]
#[template(path = "status.html")]
struct StatusPage<'a> {
    source_kind: SourceKind,
    visitor: &'a Visitor,
    status: &'a StatusView,
    tally: Vec<(Situation, String)>,
    groups: [Group<'a>; 4],
}

impl StatusPage<'_> {
    const PATH: &'static str = "/";

    fn headline(&self) -> String {
        match (self.status.needs_you.len(), self.status.ready_to_accept.len()) {
            (0, 0) => "Nothing needs you".into(),
            (0, 1) => "1 task is ready to accept".into(),
            (0, many) => format!("{} tasks are ready to accept", show::number(many)),
            (1, _) => "1 task needs you".into(),
            (many, _) => format!("{} tasks need you", show::number(many)),
        }
    }
}

struct Group<'a> {
    id: &'static str,
    title: &'static str,
    /// The tasks of one situation lie together, so that the tally can link to the first of them.
    tasks: Vec<&'a TaskCard>,
    has_more: bool,
}

impl<'a> Group<'a> {
    fn new(id: &'static str, title: &'static str, tasks: &'a [TaskCard]) -> Self {
        let mut tasks: Vec<_> = tasks.iter().collect();
        tasks.sort_by_key(|task| task.situation);
        Self { id, title, tasks, has_more: false }
    }

    fn begins_a_situation(&self, at: &usize) -> bool {
        *at == 0 || self.tasks[at - 1].situation != self.tasks[*at].situation
    }
}

pub fn status(reader: &Reader<'_>, visitor: &Visitor) -> Result<String> {
    let status = &reader.status()?;
    let ready = Group::new("ready-to-start", "Ready to start", &status.ready);
    Ok(render(&StatusPage {
        source_kind: SourceKind::Ledger,
        visitor,
        status,
        tally: tally::by_situation(status),
        groups: [
            Group::new("needs-you", "Needs you", &status.needs_you),
            Group::new("ready-to-accept", "Ready to accept", &status.ready_to_accept),
            Group::new("in-progress", "In progress", &status.in_progress),
            Group { has_more: status.more_ready, ..ready },
        ],
    }))
}
