//! The pages of the web panel: functions from a ledger's reader, or a foreign folder's evidence,
//! to HTML. They load only [`ASSETS`], and hold no inline script or style.

mod activity;
mod board;
mod chain;
mod charts;
mod conflicts;
mod events;
mod forms;
mod listing;
mod markdown;
mod new_task;
mod output;
pub mod project;
mod show;
mod status;
mod tag;
mod tally;
mod task;
mod visitor;

pub use activity::{EventFilters, activity};
use askama::Template;
pub use board::board;
pub use charts::charts;
pub use conflicts::{conflicts, decided_conflicts};
pub use forms::{Choice, NewTaskForm, OutputForm, TaskForm};
pub use listing::Listing;
pub use new_task::new_task;
pub use output::output;
pub use status::status;
use tallybook_domain::Error;
pub use task::{Recorded, refused_form, task};
pub use visitor::Visitor;

/// A file that the pages expect under `/assets/`.
pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub content: &'static str,
}

pub const ASSETS: [Asset; 6] = [
    Asset {
        name: "panel.css",
        media_type: "text/css; charset=utf-8",
        content: include_str!("../assets/panel.css"),
    },
    Asset {
        name: "panel.js",
        media_type: "text/javascript; charset=utf-8",
        content: include_str!("../assets/panel.js"),
    },
    Asset {
        name: "live.js",
        media_type: "text/javascript; charset=utf-8",
        content: include_str!("../assets/live.js"),
    },
    Asset {
        name: "drafts.js",
        media_type: "text/javascript; charset=utf-8",
        content: include_str!("../assets/drafts.js"),
    },
    Asset {
        name: "sign_in.css",
        media_type: "text/css; charset=utf-8",
        content: include_str!("../assets/sign_in.css"),
    },
    Asset {
        name: "icon.svg",
        media_type: "image/svg+xml",
        content: include_str!("../assets/icon.svg"),
    },
];

/// What the panel shows, which decides its navigation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    Ledger,
    Project,
}

impl SourceKind {
    fn pages(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Ledger => &[
                ("/", "Status"),
                ("/board", "Board"),
                ("/conflicts", "Conflicts"),
                ("/activity", "Activity"),
                ("/charts", "Charts"),
            ],
            Self::Project => &[
                ("/board", "Board"),
                ("/conflicts", "Conflicts"),
                ("/reconciliation", "Reconciliation"),
            ],
        }
    }
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage<'a> {
    source_kind: SourceKind,
    error: &'a Error,
}

impl FailurePage<'_> {
    const PATH: &'static str = "";
}

/// Renders the error page for a page that could not be made.
pub fn failure(source_kind: SourceKind, error: &Error) -> String {
    render(&FailurePage { source_kind, error })
}

fn render(template: &impl Template) -> String {
    template.render().expect("nothing that a template shows can fail to print")
}
