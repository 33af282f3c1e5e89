//! The words that confirm a write. They come from the journal, so an address cannot make them up.

use serde::Deserialize;
use tallybook_app::Reader;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::projection::Event;
use tallybook_domain::request::Verdict;
use tallybook_domain::{Error, Result};

use crate::events;

/// The parameters of the address to which a successful form leads.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Recorded {
    /// The event that this form wrote.
    recorded: Option<Id>,
    /// The event that an earlier sending of it wrote.
    repeated: Option<Id>,
    same_title_as: Option<TaskId>,
}

impl Recorded {
    /// The address of the page that confirms `outcome`.
    pub fn address(outcome: &Outcome) -> String {
        let Some(task_id) = outcome.task_id else { return "/".into() };
        let how = if outcome.action_taken { "recorded" } else { "repeated" };
        let twin = match outcome.detail {
            Detail::Creation { same_title_as: Some(twin), .. } => format!("&same_title_as={twin}"),
            _ => String::new(),
        };
        format!("/tasks/{task_id}?{how}={}{twin}", outcome.event_id)
    }
}

pub(super) struct Confirmation {
    pub headline: &'static str,
    pub is_repeat: bool,
    pub same_title_as: Option<TaskId>,
}

impl Confirmation {
    pub fn of(reader: &Reader<'_>, task_id: TaskId, asked: &Recorded) -> Result<Option<Self>> {
        let Some(id) = asked.recorded.or(asked.repeated) else { return Ok(None) };
        let event = events::find(reader, id)?.filter(|event| event.task_id == Some(task_id));
        let headline = event.as_ref().and_then(headline);
        let unknown = || Error::not_found(format!("{id} is not a form's write to {task_id}"));
        Ok(Some(Self {
            headline: headline.ok_or_else(unknown)?,
            is_repeat: asked.repeated.is_some(),
            same_title_as: asked.same_title_as,
        }))
    }
}

fn headline(event: &Event) -> Option<&'static str> {
    Some(match (event.event_type.as_str(), event.payload.verdict) {
        ("task.created", _) => "The task is created",
        ("task.accepted", _) => "The task is accepted",
        ("task.rejected", _) => "The report is rejected",
        ("task.answered", _) => "The answer is recorded",
        ("task.noted", _) => "The note is added",
        ("task.reopened", _) => "The task is reopened",
        ("review.recorded", Some(Verdict::Approve)) => "The approving review is recorded",
        ("review.recorded", Some(Verdict::Reject)) => "The rejecting review is recorded",
        _ => return None,
    })
}
