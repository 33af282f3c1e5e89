//! Sessions, as they are listed.

use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::time::Timestamp;

/// A session, as it is listed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct SessionView {
    /// The id of the session.
    pub session_id: Id,
    /// The name of the agent.
    pub agent_id: String,
    /// The agent's role, which decides the tasks that the agent may claim.
    pub role: Option<String>,
    /// Whether the session is still in use.
    pub state: SessionState,
    /// For a subagent, the session that started it.
    pub parent_session_id: Option<Id>,
    /// The task that the session holds, if any.
    pub task_id: Option<TaskId>,
    /// The name of the thread of work that groups related tasks.
    pub thread_key: Option<String>,
    /// When the session was opened.
    pub started_at: Timestamp,
}

named_enum! {
    /// Whether a session is still in use.
    pub enum SessionState {
        /// The session is in use.
        Active = "active",
        /// The session's host quit or its subagent stopped. The session can be resumed.
        Suspended = "suspended",
        /// The session has ended.
        Ended = "ended",
    }
}
