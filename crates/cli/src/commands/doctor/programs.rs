//! The two programs that hosts and agents must find on `PATH`.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use tallybook_adapters_worktree::git_version;
use tallybook_domain::check::spell;
use tallybook_hosts::setup::PROGRAM;

use super::report::Report;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn examine_tallybook(report: &mut Report) {
    let mut section = report.about("program");
    let this = env::current_exe().unwrap_or_default();
    let folder = spell(&[this.parent().unwrap_or(&this).display().to_string()]);
    let fix = format!("Run `export PATH={folder}:\"$PATH\"`, and add it to your shell's profile.");
    // A relative folder on PATH names another place for each agent.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).filter(|it| it.is_absolute())).ok();
    match which::which_in_global(PROGRAM, path).ok().and_then(|mut all| all.next()) {
        None => section.fault("path", "`tallybook` is not on PATH", fix),
        Some(found) if is_same_version(&found, &this) => {
            section.ok("path", format!("tallybook {VERSION} is on PATH"));
        }
        Some(found) => {
            let message = format!("PATH leads to {}, which is another version", found.display());
            section.fault("path", message, fix);
        }
    }
}

/// A copy or a version manager's shim is the same version. Builds between two releases share a
/// number, so their lists of commands are compared too.
fn is_same_version(found: &Path, this: &Path) -> bool {
    let answer = |program: &Path, option: &str| {
        let output = Command::new(program).arg(option).stdin(Stdio::null()).output().ok()?;
        // The usage line holds the name of the program's file, which may differ.
        let text = String::from_utf8_lossy(&output.stdout);
        let lines = text.lines().filter(|line| !line.contains("Usage:")).map(str::to_owned);
        output.status.success().then(|| lines.collect::<Vec<_>>())
    };
    let agree = |option| answer(found, option).is_some_and(|it| Some(it) == answer(this, option));
    found.canonicalize().is_ok_and(|it| it == this) || (agree("--version") && agree("--help"))
}

/// Returns whether git can be used.
pub fn examine_git(report: &mut Report) -> bool {
    let version = git_version();
    match &version {
        Ok(version) => report.about("git").ok("version", format!("git {version} is new enough")),
        Err(error) => report.about("git").error("version", error),
    }
    version.is_ok()
}
