//! Verdicts on the skill invocations that another agent runtime has logged.

named_enum! {
    /// Whether a record is the one that the runtime signed.
    pub enum Integrity {
        /// The signature matches the record.
        Valid = "valid",
        /// The signature does not match the record.
        Invalid = "invalid",
        /// The record is not signed.
        Absent = "absent",
        /// The record is signed, but the signing key is not available.
        NotChecked = "not_checked",
    }
}

named_enum! {
    /// How well a record is tied to a session.
    pub enum JournalBinding {
        /// The runtime says that it checked the session, and its signature holds.
        Verified = "verified",
        /// A session is named, and nothing proves it.
        Unverified = "unverified",
        /// The runtime says that the work needed no session.
        Sessionless = "sessionless",
        /// The runtime checked the session and refused it.
        InvalidClaim = "invalid_claim",
        /// The record names no session, and gives no reason.
        Absent = "absent",
    }
}

/// One record of the journal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    /// The skill's name.
    pub skill: String,
    /// Whether the runtime chose not to run the skill.
    pub skipped: bool,
    /// The id of the task.
    pub task_id: Option<String>,
    /// Whether the record names a session.
    pub has_session: bool,
    /// Whether the record names a thread.
    pub has_thread: bool,
    /// Whether the record names an agent.
    pub has_agent: bool,
    /// Who saw the event happen.
    pub evidence_source: Option<String>,
    /// The runtime's own verdict on the session.
    pub stated_binding: Option<String>,
    /// The result of checking the record's signature.
    pub integrity: Integrity,
}

impl Invocation {
    /// Returns how well the record is tied to a session.
    pub fn binding(&self) -> JournalBinding {
        let stated = self.stated_binding.as_deref().map(str::to_ascii_lowercase);
        match (stated.as_deref(), self.has_session) {
            (Some("invalid_claim"), _) => JournalBinding::InvalidClaim,
            (Some("verified"), true) if self.integrity == Integrity::Valid => {
                JournalBinding::Verified
            }
            (_, true) => JournalBinding::Unverified,
            (Some("not_applicable" | "sessionless"), false) => JournalBinding::Sessionless,
            (_, false) => JournalBinding::Absent,
        }
    }

    /// Whether the record shows that the skill really was invoked.
    pub fn proves_invocation(&self) -> bool {
        !self.skipped
            && self.integrity != Integrity::Invalid
            && self.binding() != JournalBinding::InvalidClaim
    }
}
