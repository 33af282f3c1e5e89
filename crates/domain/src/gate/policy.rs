//! What a project asks of a commit, as its settings file states it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::{self, fully_quoted};
use crate::journal::Hash;
use crate::{Error, Result, limits};

/// The name of the settings file, at the root of the working tree.
pub const SETTINGS_FILE: &str = "tallybook.toml";

/// One version of a project's settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// The checks that every commit and every task must pass.
    pub checks: Vec<CheckSpec>,
    /// Who must approve a change.
    pub approval: ApprovalRule,
    /// Gitignore patterns of the paths whose changes need a person's look.
    pub protected: Vec<String>,
    /// The public keys that may vouch for runs and for agents' reviews.
    pub signers: Vec<String>,
    /// The public keys that may also vouch for a person's approval.
    pub approvers: Vec<String>,
    /// Whether hooks let an agent stop without a word, though its work is not proven.
    #[serde(default)]
    pub never_sends_back: bool,
}

named_enum! {
    /// Who must approve a change. Each asks for more than the one before it.
    #[derive(Default)]
    pub enum ApprovalRule {
        /// Nobody, unless a task is involved.
        #[default]
        None = "none",
        /// Another agent, or a person.
        Agent = "agent",
        /// An operator.
        Person = "person",
    }
}

/// A command that work must pass. It *is* its argument list and its folder; the name is a label.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckSpec {
    /// Its name in the settings. A task's own check has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The argument list, in its one spelling.
    pub run: String,
    /// Where it runs, from the root of the working tree, with `/` between names. Empty is the root.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub dir: String,
    /// A path or glob, from `dir`, of the JUnit files that it writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
}

impl CheckSpec {
    /// A check at the root of the working tree. It refuses a line that only a shell could run.
    pub fn new(line: &str) -> Result<Self> {
        Ok(Self::of_stored(&check::canonical(line)?))
    }

    /// A check at the root, from a line that is canonical already, such as one of a task's.
    pub fn of_stored(line: &str) -> Self {
        Self { name: None, run: fully_quoted(line), dir: String::new(), junit: None }
    }

    /// Moves it to a folder, which must lie inside the working tree.
    pub fn in_dir(self, dir: &str) -> Result<Self> {
        let dir = limits::line("`dir`", dir, limits::CHECK_CHARS_MAX)?.replace('\\', "/");
        let names: Vec<_> = dir.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
        if dir.starts_with('/') || dir.contains(':') || names.contains(&"..") {
            return Err(Error::invalid("`dir` must be a relative path inside the project"));
        }
        Ok(Self { dir: names.join("/"), ..self })
    }

    /// Those of `paths` that lie in its folder. Where any is absent, a run proves nothing: a test
    /// runner passes just as well without the tests that it cannot find.
    pub fn in_its_folder(&self, paths: &[String]) -> Vec<String> {
        let folder = if self.dir.is_empty() { String::new() } else { format!("{}/", self.dir) };
        paths.iter().filter(|path| path.starts_with(&folder)).cloned().collect()
    }

    /// The program and its arguments.
    pub fn argv(&self) -> Vec<String> {
        shlex::split(&self.run).unwrap_or_default()
    }

    /// What identifies it, whatever its name.
    pub fn id(&self) -> CheckId {
        let digest = Hash::of(format!("{}\n{}", self.dir, self.run).as_bytes());
        CheckId(format!("{digest:.20}"))
    }
}

impl fmt::Display for CheckSpec {
    /// The command, followed by its folder unless that is the root.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dir.as_str() {
            "" => f.write_str(&self.run),
            dir => write!(f, "{} (in {dir})", self.run),
        }
    }
}

/// A digest of a check's argument list and folder. It outlives an erasure of their text, so that
/// erasing can never make a check optional or a failure disappear.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(inline))]
pub struct CheckId(String);

impl fmt::Display for CheckId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
