//! The reads. Each loads only what it returns, and none can reach a raw payload.

mod activity;
mod briefing;
mod checks;
mod column;
mod erasure;
mod event;
mod evidence;
mod list;
pub(crate) mod proof;
mod ready;
mod sessions;
mod show;
mod traces;
mod trends;

pub(crate) use activity::{activity, activity_start};
pub(crate) use briefing::briefing;
pub(crate) use checks::{check_index, instructions, open_attempt, standings};
pub(crate) use column::column;
pub(crate) use erasure::erasure_plan;
pub use event::event_of;
pub(crate) use evidence::evidence;
pub(crate) use list::listed_tasks;
pub use list::tasks;
pub(crate) use ready::{Audience, ready_tasks};
pub(crate) use sessions::{sessions, skills};
pub(crate) use show::{attempts_from, task};
pub(crate) use traces::traces;
pub use trends::{Day, Trends};
