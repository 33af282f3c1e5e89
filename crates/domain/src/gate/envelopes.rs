//! What became of the envelopes that the gate was given.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An envelope that counts for nothing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IgnoredEnvelope {
    /// The line of the input on which it stands.
    pub line: usize,
    /// Why it is ignored.
    pub reason: IgnoredBecause,
}

named_enum! {
    /// Why an envelope is ignored.
    #[non_exhaustive]
    pub enum IgnoredBecause {
        /// It is no well-formed envelope around a statement that this version knows.
        Unreadable = "unreadable",
        /// None of the base's keys signed it.
        UnknownSigner = "unknown_signer",
        /// It names one of the base's keys, and the signature does not match its content.
        BadSignature = "bad_signature",
        /// It is about other files.
        OtherTree = "other_tree",
        /// It is about these files, as the end of another change.
        OtherBase = "other_base",
    }
}

impl fmt::Display for IgnoredEnvelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.reason {
            IgnoredBecause::Unreadable => "cannot be read",
            IgnoredBecause::UnknownSigner => "is signed by a key that the base does not list",
            IgnoredBecause::BadSignature => "was changed after it was signed",
            IgnoredBecause::OtherTree => "is about other files",
            IgnoredBecause::OtherBase => "was made against another base",
        };
        write!(f, "line {} {why}", self.line)
    }
}

/// What became of the receipts that the gate was given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceiptUse {
    /// The names of the keys whose facts count.
    pub signers: Vec<String>,
    /// The first envelopes that were ignored.
    pub ignored: Vec<IgnoredEnvelope>,
    /// Whether a person's approval counts only as an agent's, because a mere signer vouched for it.
    #[serde(default)]
    pub lacks_an_approver: bool,
}
