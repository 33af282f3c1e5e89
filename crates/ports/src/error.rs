use std::time::Duration;

/// Why a store could not do what was asked. No message holds a user's text or a password.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The store gave up waiting for a lock. The caller may try again.
    #[error("another process held the ledger for more than {waited:?}")]
    Busy {
        /// How long the store waited for the lock.
        waited: Duration,
    },

    /// The store is intact as far as is known: a full disk, a read-only folder, a lost connection.
    #[error("could not {action}: {cause}")]
    Unavailable {
        /// What failed, worded to follow "could not".
        action: String,
        /// The error of the database or the operating system.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },

    /// The stored bytes differ from the bytes that were written.
    #[error("the ledger is damaged: {detail}")]
    Damaged {
        /// The position of the damaged record, if the damage is in the journal.
        seq: Option<u64>,
        /// What is wrong with the bytes.
        detail: String,
    },
}

impl StoreError {
    /// Builds a [`Self::Unavailable`]. Word `action` to follow "could not".
    pub fn unavailable(
        action: impl Into<String>,
        cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        Self::Unavailable { action: action.into(), cause: cause.into() }
    }
}
