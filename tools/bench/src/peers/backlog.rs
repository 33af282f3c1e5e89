//! Backlog.md's command line.

use std::fs;
use std::path::Path;

use super::{Timed, for_a_while, isolated};
use crate::subject::body;
use crate::{Result, process};

pub const DIFFERENCE: &str = "Backlog.md: `task create` in a new project without git, which \
    spares it a look at branches; npm's `backlog` starts Node first. It takes no key and has no \
    setting that syncs, so its create is neither durable nor safe to retry.";

pub fn create(program: &Path, folder: &Path) -> Result<Timed> {
    let backlog = |words: &[&str]| {
        let mut command = isolated(program, folder);
        command.args(words).env("BACKLOG_CWD", folder);
        command
    };
    let version = process::output(&mut backlog(&["--version"]))?.stdout;
    let init = ["init", "bench", "--defaults", "--no-git", "--integration-mode", "none"];
    process::output(&mut backlog(&init))?;
    let samples =
        for_a_while(|_| backlog(&["task", "create", "A timed task", "--description", &body()]))?;
    let files = fs::read_dir(folder.join("backlog/tasks"))?.count();
    if files <= samples.count() {
        return Err(format!("{} creates and a warm-up left {files} files", samples.count()).into());
    }
    Ok((format!("Backlog.md {}: `task create`", version.trim()), samples))
}
