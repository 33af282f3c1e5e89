//! The reads. Each loads only what it returns, and none can reach raw.

mod activity;
mod ask;
mod briefing;
mod checks;
mod column;
mod erasure;
mod evidence;
mod list;
mod ready;
mod roster;
mod show;
mod trends;

pub use activity::{ActivityFilter, activity};
pub use ask::{Answer, Moment, PAGE_ITEMS_MAX, Query, answer};
pub use briefing::{Briefing, briefing};
pub(crate) use checks::standings;
pub use checks::tree_to_see;
pub use column::{Column, ColumnFilter, column};
pub use erasure::{ErasurePlan, erasure_plan};
pub use evidence::evidence;
pub use list::{ListedTask, TaskCard, TaskFilter, listed_tasks, tasks};
pub(crate) use ready::{Audience, ready_tasks};
pub use roster::{SessionView, Skills, sessions, skills};
pub(crate) use show::attempts_from;
pub use show::{AttemptView, TaskView, Writing, WritingKind, task};
pub use trends::{Day, Trends};
