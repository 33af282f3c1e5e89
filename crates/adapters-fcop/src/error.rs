//! Why a project, or one file of it, could not be read.

use std::io;
use std::path::{Path, PathBuf};

use tallybook_domain::Code;
use tallybook_domain::diagnostic::{Problem, ProblemKind};

/// No evidence could be read at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no folder {0:?}")]
    NoSuchFolder(PathBuf),
    #[error("{0:?} is not a folder")]
    NotAFolder(PathBuf),
    #[error("found no FCoP documents in {0:?}")]
    NoDocuments(PathBuf),
    #[error("found no skill journal in {0:?}")]
    NoSkillJournal(PathBuf),
    #[error("the folder of session records {0:?} cannot be opened")]
    NoSessions(PathBuf),
    #[error("cannot read {path:?}: {cause}")]
    Unreadable { path: PathBuf, cause: String },
}

impl Error {
    pub(crate) fn opening(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::NoSuchFolder(path.into()),
            io::ErrorKind::NotADirectory => Self::NotAFolder(path.into()),
            _ => Self::Unreadable { path: path.into(), cause: cause.to_string() },
        }
    }

    /// Returns `not_found`, `invalid_input` or `unavailable`.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoSuchFolder(_) | Self::NoDocuments(_) => "not_found",
            Self::NoSkillJournal(_) | Self::NoSessions(_) => "not_found",
            Self::NotAFolder(_) => "invalid_input",
            Self::Unreadable { .. } => "unavailable",
        }
    }

    pub fn hint(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => {
                "check that you may read the folder; if it is a link, name the folder it leads to"
            }
            Self::NoSkillJournal(_) => {
                "name the project that holds .codeflowmu/skill-invocations.jsonl"
            }
            Self::NoSessions(_) => {
                "name a folder such as ~/.codeflowmu/instances/INSTANCE/sessions"
            }
            _ => {
                "name the project, its fcop/ or docs/agents/ folder, \
                 or a folder of TASK-*.md and REPORT-*.md files"
            }
        }
    }
}

/// What is wrong with one file.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("the {0} is larger than {1} MiB")]
    TooLarge(&'static str, u64),
    #[error("it is not a regular file")]
    NotAFile,
    #[error("the link leads out of the project, and was not followed")]
    LinkLeavesProject,
    #[error("the document does not begin with front matter between two `---` lines")]
    NoFrontMatter,
    #[error("the front matter has no closing `---` line")]
    Unclosed,
    #[error("line {line}: {cause}")]
    Syntax { line: usize, cause: String },
    #[error("line {0}: the line is longer than {1} MiB")]
    LineTooLong(usize, u64),
    #[error("{0} more lines have problems, which are not listed")]
    MoreLines(usize),
    #[error("line {0}: the record does not match its HMAC, and is not counted as an invocation")]
    Altered(usize),
}

pub(crate) const VANISHED: &str = ProblemKind::FileMoved.as_str();

impl FileError {
    pub fn at(&self, path: &str) -> Problem {
        let code = match self {
            Self::Io(cause) if cause.kind() == io::ErrorKind::NotFound => VANISHED,
            Self::Io(_) | Self::NotAFile => ProblemKind::Unreadable.as_str(),
            Self::TooLarge(..) | Self::LineTooLong(..) => Code::LimitExceeded.as_str(),
            Self::LinkLeavesProject => ProblemKind::LinkNotFollowed.as_str(),
            Self::NoFrontMatter => ProblemKind::FrontMatterMissing.as_str(),
            Self::Unclosed | Self::Syntax { .. } => ProblemKind::Malformed.as_str(),
            Self::MoreLines(_) => ProblemKind::MoreProblems.as_str(),
            Self::Altered(_) => ProblemKind::IntegrityMismatch.as_str(),
        };
        Problem { path: path.into(), code: code.into(), message: self.to_string() }
    }
}
