//! The lifecycle of a task.

named_enum! {
    /// Where a task is in its lifecycle.
    pub enum Stage {
        /// The task is waiting to be claimed.
        Inbox = "inbox",
        /// A session has claimed the task.
        Active = "active",
        /// A final report is waiting for a decision.
        Review = "review",
        /// The work was accepted.
        Done = "done",
        /// The work was accepted, and the task was then archived.
        Archive = "archive",
        /// The task was withdrawn.
        Cancelled = "cancelled",
    }
}

impl Stage {
    /// Returns whether the task is neither accepted nor cancelled.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Inbox | Self::Active | Self::Review)
    }

    /// Returns whether a final report has been handed in.
    pub fn is_submitted(self) -> bool {
        matches!(self, Self::Review | Self::Done | Self::Archive)
    }

    /// Returns whether the work was accepted.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Archive)
    }
}
