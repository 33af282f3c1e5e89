//! Which git is installed, and whether it is new enough.

use std::io::{self, ErrorKind};
use std::path::Path;

use tallybook_domain::Result;

use crate::errors::{GIT_VERSION_MIN, unreadable};
use crate::git;

/// The version of the git on `PATH`. It fails, and says what to do, if that git is missing or old.
pub fn git_version() -> Result<String> {
    let said = git::text(&git::ask(Path::new("."), &["version"]).map_err(unreadable)?);
    let version = said.split_whitespace().nth(2).unwrap_or_default();
    let mut numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
    let complaint = match numbers.next().zip(numbers.next()) {
        Some(found) if found >= GIT_VERSION_MIN => return Ok(version.to_owned()),
        Some(_) => format!("git {version} is too old"),
        None => "the git on PATH does not state its version".to_owned(),
    };
    Err(unreadable(io::Error::new(ErrorKind::Unsupported, complaint)))
}
