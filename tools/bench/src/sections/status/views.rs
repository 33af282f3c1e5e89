//! The ways to see what needs the owner. A view is timed only if its answer is complete.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, from_value};
use tallybook_domain::status::Situation;
use tallybook_domain::view::StatusView;

use super::open_tasks;
use crate::clients::http::{Connection, Server, token};
use crate::clients::{Agent, Arguments, Client, Interface};
use crate::operations::Operation;
use crate::subject::Subject;
use crate::{Result, process};

/// Picks the tasks that a view must show, by their situation.
type Selection = fn(Situation) -> bool;

#[derive(Clone, Copy)]
pub enum View {
    Text,
    Json,
    Mcp,
    Http,
    /// A page of the panel at a path, with the tasks that it must name.
    Page(&'static str, Selection),
}

pub const VIEWS: [(&str, View); 7] = [
    ("`tallybook status`", View::Text),
    ("`tallybook status --json`", View::Json),
    ("MCP `status`", View::Mcp),
    ("`GET /v1/status`", View::Http),
    ("the panel's status", View::Page("/", |it| it != Situation::Waiting)),
    ("the panel's board", View::Page("/board", |_| true)),
    ("the panel's conflicts", View::Page("/conflicts", |it| it == Situation::Conflict)),
];

const STATUS_TOOL: Operation = Operation {
    name: "status",
    writes: false,
    cli: None,
    mcp: Some("status"),
    http: None,
    library: false,
};

/// Someone who looks at one ledger through every interface.
pub struct Viewer<'a> {
    subject: &'a Subject,
    mcp: Box<dyn Client + 'a>,
    connection: Connection,
    server: Server,
}

impl<'a> Viewer<'a> {
    pub fn of(subject: &'a Subject) -> Result<Self> {
        let server = Server::start(subject, None)?;
        let connection = server.connect(&token(subject, "viewer")?)?;
        Ok(Self { subject, mcp: Interface::Mcp.connect(subject, None)?, connection, server })
    }

    pub fn time(&mut self, view: View) -> Result<Duration> {
        match view {
            View::Text => {
                let run = process::output(&mut self.subject.command(&["status"]))?;
                require_titles(&run.stdout, Situation::needs_owner).map(|()| run.time)
            }
            View::Json => {
                let run = process::output(&mut self.subject.command(&["status", "--json"]))?;
                require_lists(serde_json::from_str(&run.stdout)?).map(|()| run.time)
            }
            View::Mcp => {
                let answer = self.mcp.call(&STATUS_TOOL, Agent::Author, Arguments::new())?;
                require_lists(answer.reply).map(|()| answer.time)
            }
            View::Http => {
                let (json, time) = self.get("/v1/status")?;
                require_lists(serde_json::from_str(&json)?).map(|()| time)
            }
            View::Page(path, shows) => {
                let (page, time) = self.get(path)?;
                require_titles(&page, shows).map(|()| time)
            }
        }
    }

    fn get(&mut self, path: &str) -> Result<(String, Duration)> {
        let (route, started) = (format!("GET {path}"), Instant::now());
        let (body, time) =
            (self.server.drive(self.connection.send(&route, None, ""))?, started.elapsed());
        Ok((String::from_utf8(body)?, time))
    }
}

fn require_titles(shown: &str, wanted: Selection) -> Result<()> {
    match open_tasks::all().find(|task| wanted(task.situation) && !shown.contains(&task.title)) {
        Some(task) => Err(format!("it lacks \"{}\" ({})", task.title, task.situation).into()),
        None => Ok(()),
    }
}

/// Each list must hold exactly the tasks that were seeded for it, each in its situation.
fn require_lists(status: Value) -> Result<()> {
    use Situation::*;
    let status: StatusView = from_value(status)?;
    let lists: [(_, Selection); 4] = [
        (status.needs_you, Situation::needs_owner),
        (status.ready_to_accept, Situation::is_ready_to_accept),
        (status.in_progress, |it| it == Working),
        (status.ready, |it| it == Ready),
    ];
    for (cards, belongs) in lists {
        let seeded = open_tasks::all().filter(|task| belongs(task.situation));
        let seeded: BTreeSet<_> = seeded.map(|it| (it.title, it.situation.as_str())).collect();
        let listed: BTreeSet<_> =
            cards.into_iter().map(|it| (it.title, it.situation.as_str())).collect();
        if listed != seeded {
            let (lacking, extra) = (&seeded - &listed, &listed - &seeded);
            return Err(format!("a list lacks {lacking:?}, and wrongly holds {extra:?}").into());
        }
    }
    Ok(())
}
