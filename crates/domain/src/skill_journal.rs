//! What another runtime's journal of skill invocations proves.

named_enum! {
    /// Whether a record is the one that the runtime signed.
    pub enum Integrity {
        Valid = "valid",
        Invalid = "invalid",
        Absent = "absent",
        /// It is signed, but there is no key to check it with.
        NotChecked = "not_checked",
    }
}

named_enum! {
    /// What ties a record to a session.
    pub enum JournalBinding {
        /// The runtime says that it checked the session, and its signature holds.
        Verified = "verified",
        /// A session is named, and nothing proves it.
        Unverified = "unverified",
        /// The runtime says that the work needed no session.
        Sessionless = "sessionless",
        /// The runtime checked the session and refused it.
        InvalidClaim = "invalid_claim",
        Absent = "absent",
    }
}

/// One record of the journal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    pub skill: String,
    /// The runtime chose not to run it.
    pub skipped: bool,
    pub task_id: Option<String>,
    pub has_session: bool,
    pub has_thread: bool,
    pub has_agent: bool,
    pub evidence_source: Option<String>,
    /// The runtime's own verdict on the session.
    pub stated_binding: Option<String>,
    pub integrity: Integrity,
}

impl Invocation {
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
