//! The usual codes of a [`Problem`](super::Problem). A source may use others.

named_enum! {
    /// A common reason why evidence could not be read.
    #[non_exhaustive]
    pub enum ProblemKind {
        /// A document has no front matter.
        FrontMatterMissing = "front_matter_missing",
        /// A document or a log line cannot be parsed, or lacks a required field.
        Malformed = "malformed",
        /// A file cannot be opened.
        Unreadable = "unreadable",
        /// A symbolic link leads out of the project.
        LinkNotFollowed = "link_not_followed",
        /// A file kept moving while its folder was read.
        FileMoved = "file_moved",
        /// A skill record does not match its signature.
        IntegrityMismatch = "integrity_mismatch",
        /// A log has more bad lines than are listed.
        MoreProblems = "more_problems",
    }
}

impl ProblemKind {
    /// Returns the problem's meaning, followed by advice on what to do.
    pub fn explanation(self) -> (&'static str, &'static str) {
        match self {
            Self::FrontMatterMissing => {
                ("A document has no front matter.", "Add it, or rename a file that is no document.")
            }
            Self::Malformed => (
                "Front matter is not closed or not YAML, a line is not a JSON object, or a record lacks its id or a clear time.",
                "Correct it at the place that the message names.",
            ),
            Self::Unreadable => {
                ("No permission, a broken link, or not a regular file.", "Make the file readable.")
            }
            Self::LinkNotFollowed => {
                ("A link leads out of the project.", "Put the file itself in the project.")
            }
            Self::FileMoved => {
                ("A file kept moving while the folder was read.", "Read the folder again.")
            }
            Self::IntegrityMismatch => {
                ("A skill record does not match its HMAC.", "Do not rely on that record.")
            }
            Self::MoreProblems => (
                "A log has over 100 bad lines; the rest are only counted.",
                "Mend the first ones, and read the log again.",
            ),
        }
    }
}
