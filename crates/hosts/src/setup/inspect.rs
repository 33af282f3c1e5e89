//! Reads how a host's settings stand, by asking what a setup would change. Nothing is written.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use tallybook_domain::{Error, Result};

use super::entries::{self, Entry};
use super::{Change, Direction, PROGRAM, Setup, edit};
use crate::Host;

/// One host's settings files, in all worktrees.
#[derive(Default)]
pub struct Inspection {
    /// Every file that a setup would look at.
    pub files: Vec<PathBuf>,
    /// The files that have an entry of Tallybook's.
    pub present: Vec<PathBuf>,
    /// The files in which the server or a hook is missing or out of date.
    pub outdated: Vec<PathBuf>,
    /// Why a setup could not edit some of the files.
    pub errors: Vec<Error>,
    /// Whether the sandbox's settings list the ledger's folder, if they need to.
    pub opens_ledger: Option<bool>,
}

/// A setting of the user's own that cuts Tallybook off, and that no setup changes.
pub struct Hindrance {
    pub file: PathBuf,
    /// The setting, as it is written.
    pub setting: &'static str,
}

impl Setup<'_> {
    pub fn inspect(&self, trees: &[PathBuf]) -> Inspection {
        let mut found = Inspection::default();
        for (name, entries) in entries::by_file(self) {
            let (sandbox, others): (Vec<_>, Vec<_>) =
                entries.into_iter().partition(|entry| matches!(entry, Entry::Writable { .. }));
            for path in trees.iter().map(|tree| tree.join(name)) {
                if let Err(error) = found.add(&path, &sandbox, &others) {
                    found.errors.push(error);
                    // A file that cannot be parsed still shows whether it was meant for Tallybook.
                    let is_ours = text_of(&path).is_some_and(|text| text.contains(PROGRAM));
                    found.present.extend(is_ours.then(|| path.clone()));
                }
                found.files.push(path);
            }
        }
        found
    }

    /// What to do when the settings are right and still no hook fires.
    pub fn hook_advice(&self) -> &'static str {
        match self.host {
            Host::ClaudeCode => {
                "Start Claude Code in the project's top folder, and trust it. In a subfolder it \
                 loads none of the project's hooks."
            }
            Host::Codex => "Start Codex, trust the project, and then trust the hooks in `/hooks`.",
            Host::Gemini => "Start Gemini CLI in the project's top folder, and trust the folder.",
            _ => self.consent(),
        }
    }
}

impl Inspection {
    fn add(&mut self, path: &Path, sandbox: &[Entry], others: &[Entry]) -> Result<()> {
        let changes = |entries: &[Entry], direction| -> Result<bool> {
            Ok(!entries.is_empty() && edit(path, entries, direction)?.change() != Change::Unchanged)
        };
        let (is_outdated, is_shut) =
            (changes(others, Direction::Add)?, changes(sandbox, Direction::Add)?);
        // A removal also tidies entries that are not Tallybook's alone, such as Cursor's `version`.
        let is_present = changes(others, Direction::Remove)?
            && text_of(path).is_some_and(|text| text.contains(PROGRAM));
        self.present.extend(is_present.then(|| path.to_owned()));
        self.outdated.extend(is_outdated.then(|| path.to_owned()));
        if !sandbox.is_empty() {
            self.opens_ledger = Some(self.opens_ledger != Some(false) && !is_shut);
        }
        Ok(())
    }
}

/// The settings that a host reads in one worktree: the project's, and those in the user's home.
pub struct UserSettings {
    host: Host,
    /// The first file that has a key decides it.
    files: Vec<PathBuf>,
}

impl UserSettings {
    pub fn of(host: Host, root: &Path, env: impl Fn(&str) -> Option<String>) -> Self {
        let folder = |name: &str| env(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let home = |name: &str| Some(folder("HOME").or(folder("USERPROFILE"))?.join(name));
        let (project, user): (&[&str], _) = match host {
            Host::ClaudeCode => (
                &[".claude/settings.local.json", ".claude/settings.json"],
                folder("CLAUDE_CONFIG_DIR").or(home(".claude")).map(|it| it.join("settings.json")),
            ),
            Host::Codex => (
                &[".codex/config.toml"],
                folder("CODEX_HOME").or(home(".codex")).map(|it| it.join("config.toml")),
            ),
            Host::Gemini => (&[".gemini/settings.json"], home(".gemini/settings.json")),
            _ => (&[], None),
        };
        Self { host, files: project.iter().map(|name| root.join(name)).chain(user).collect() }
    }

    /// Whether Tallybook's plugin is enabled, from any marketplace.
    pub fn has_plugin(&self) -> bool {
        let listed = self.files.iter().filter_map(|file| json_at(file, &["enabledPlugins"]));
        let plugins = listed.filter_map(|it| it.1.as_object().map(|all| (it.0, all)));
        let names = plugins.flat_map(|(_document, all)| {
            all.properties().iter().filter_map(|it| it.decoded_name()).collect::<Vec<_>>()
        });
        let mut ours = names.filter(|name| name.split('@').next() == Some(PROGRAM));
        ours.any(|name| self.file_that_turns_on(&["enabledPlugins", &name]).is_some())
    }

    /// The setting that stops every hook, if there is one.
    pub fn against_hooks(&self) -> Option<Hindrance> {
        let file = self.file_that_turns_on(&["disableAllHooks"]);
        file.filter(|_| self.host == Host::ClaudeCode)
            .map(|file| Hindrance { file, setting: "disableAllHooks" })
    }

    /// The setting that keeps sandboxed commands from the ledger whatever a setup writes.
    pub fn against_writing(&self) -> Option<Hindrance> {
        match self.host {
            Host::Gemini => self
                .file_that_turns_on(&["security", "toolSandboxing"])
                .map(|file| Hindrance { file, setting: "security.toolSandboxing" }),
            Host::Codex => {
                let (file, mode) = self.files.iter().find_map(|file| {
                    let document: toml_edit::DocumentMut = text_of(file)?.parse().ok()?;
                    Some((file.clone(), document.get("sandbox_mode")?.as_str()?.to_owned()))
                })?;
                let setting = "sandbox_mode = \"read-only\"";
                (mode == "read-only").then_some(Hindrance { file, setting })
            }
            _ => None,
        }
    }

    fn file_that_turns_on(&self, keys: &[&str]) -> Option<PathBuf> {
        let (file, is_on) = self.files.iter().find_map(|file| {
            Some((file.clone(), json_at(file, keys)?.1.as_boolean_lit()?.value()))
        })?;
        is_on.then_some(file)
    }
}

/// The value at `keys` in a JSON file, after the document that must outlive it.
fn json_at(file: &Path, keys: &[&str]) -> Option<(CstRootNode, CstNode)> {
    let document = CstRootNode::parse(&text_of(file)?, &ParseOptions::default()).ok()?;
    let value = super::json::find(&document.object_value()?, keys)?;
    Some((document, value))
}

fn text_of(file: &Path) -> Option<String> {
    let text = super::file::read(file).ok()??;
    Some(text.trim_start_matches('\u{feff}').to_owned())
}
