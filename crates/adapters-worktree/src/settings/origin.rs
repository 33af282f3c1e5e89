//! Says which version of the settings file an error is about.

use std::fmt;

use tallybook_domain::Error;
use tallybook_domain::gate::SETTINGS_FILE;

/// Where a settings file comes from.
#[derive(Debug, Clone, Copy)]
pub enum Origin<'a> {
    /// The working files.
    Folder,
    /// The commit with this id.
    Commit(&'a str),
    /// The base of a range.
    Base {
        /// As a person would name the base, such as `origin/main`.
        name: &'a str,
        /// The id of its commit.
        commit: &'a str,
    },
}

impl Origin<'_> {
    /// An error whose hint gives `advice`, and says where the correction must be made.
    pub(crate) fn error(self, message: String, advice: &str) -> Error {
        Error::invalid(message).hint(match self {
            Self::Folder => advice.to_owned(),
            Self::Commit(_) => format!("{advice} Then commit {SETTINGS_FILE}."),
            Self::Base { .. } => format!("{advice} The correction must be in the base; until it is, name another base with `--base REV`."),
        })
    }

    pub(crate) fn too_large(self) -> Error {
        self.error(format!("{self} is larger than 1 MiB"), "Shorten the file.")
    }

    pub(crate) fn not_a_file(self) -> Error {
        self.error(
            format!("{self} is not a regular file"),
            "Replace the link or folder with the file itself.",
        )
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder => f.write_str(SETTINGS_FILE),
            Self::Commit(commit) => write!(f, "{SETTINGS_FILE} in commit {commit:.12}"),
            Self::Base { name, commit } => {
                write!(f, "{SETTINGS_FILE} in the base {name} (commit {commit:.12})")
            }
        }
    }
}
