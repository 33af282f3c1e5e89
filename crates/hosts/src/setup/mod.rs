//! Puts Tallybook into a host's project settings, and takes it out again.
//!
//! Nothing is remembered between runs: Tallybook's entries are known by the program they start.

mod entries;
mod file;
mod inspect;
mod json;
mod toml;

use std::path::{Path, PathBuf};

pub use file::{Change, FileEdit, write};
pub use inspect::{Hindrance, Inspection, UserSettings};
use tallybook_domain::{Error, Result};

use self::entries::Entry;
use crate::Host;

/// What the settings call the program when it is on `PATH`.
pub const PROGRAM: &str = "tallybook";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Add,
    Remove,
}

pub struct Setup<'a> {
    pub host: Host,
    /// [`PROGRAM`], or a path to it.
    pub program: &'a str,
    /// The ledger's folder, as an absolute path, if a sandbox would block access to it from some
    /// worktree.
    pub ledger: Option<&'a str>,
}

impl Setup<'_> {
    /// Plans the edit of each settings file in each worktree. Nothing is written, so one bad file
    /// stops the setup before anything has changed.
    pub fn plan(&self, trees: &[PathBuf], direction: Direction) -> Result<Vec<FileEdit>> {
        let files = entries::by_file(self);
        let each = trees.iter().flat_map(|tree| files.iter().map(move |file| (tree, file)));
        each.map(|(tree, (name, entries))| edit(&tree.join(name), entries, direction)).collect()
    }

    /// What the host asks of its user before it honours the settings.
    pub fn consent(&self) -> &'static str {
        match self.host {
            Host::ClaudeCode => {
                "Start Claude Code in the project's root, and approve the `tallybook` server. In a \
                 subfolder it loads these hooks only from Tallybook's plugin."
            }
            Host::Codex => {
                "Start Codex, trust the project, and trust the hooks in `/hooks`. A project's \
                 `writable_roots` replace those in ~/.codex/config.toml: copy over any you need."
            }
            Host::Copilot => {
                "Start Copilot CLI, and trust the folder. It shares these files with Claude Code."
            }
            Host::Cursor => "Open the project in Cursor, and enable the `tallybook` server.",
            Host::Gemini => {
                "Start Gemini CLI, and trust the folder. Leave its tool sandbox off: no \
                 project setting lets `tallybook run` write the ledger from there."
            }
        }
    }
}

/// Why a file cannot be edited, as the end of a sentence that begins with its name.
type Edited<T> = std::result::Result<T, String>;

fn edit(path: &Path, entries: &[Entry], direction: Direction) -> Result<FileEdit> {
    let is_toml = path.extension().is_some_and(|it| it == "toml");
    let edit = if is_toml { toml::edit } else { json::edit };
    FileEdit::plan(path, |text| edit(text, entries, direction)).map_err(|cause| {
        Error::invalid(format!("{} {cause}", path.display()))
            .hint("Correct that file and run this again. Nothing was changed.")
    })
}

fn misshapen(key: &str, expected: &str) -> String {
    format!("has a `{key}` that is not {expected}")
}
