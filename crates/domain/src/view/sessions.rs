//! Sessions, as they are listed.

use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::time::Timestamp;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionView {
    pub session_id: Id,
    pub agent_id: String,
    pub role: Option<String>,
    pub state: SessionState,
    /// For a subagent, the session that started it.
    pub parent_session_id: Option<Id>,
    pub task_id: Option<TaskId>,
    pub thread_key: Option<String>,
    pub started_at: Timestamp,
}

named_enum! {
    pub enum SessionState { Active = "active", Suspended = "suspended", Ended = "ended" }
}
