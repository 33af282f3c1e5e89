//! Whether the gate has what it needs: committed settings, checks that can start, and a base.

use std::path::Path;

use tallybook_adapters_process::names_a_program;
use tallybook_adapters_worktree::Checkout;
use tallybook_domain::gate::{Policy, SETTINGS_FILE};
use tallybook_domain::text::counted;
use tallybook_domain::{Code, NextStep, Result};
use tallybook_ports::Repository;

use super::report::{Report, Section};
use crate::context::Context;
use crate::wording::hint;

pub fn examine(context: &Context, has_git: bool, report: &mut Report) -> Result<()> {
    let root = context.place()?.worktree;
    let (root, section) = (Path::new(&root), &mut report.about("project"));
    let checkout = Checkout::open(root, &context.home()?);
    let policy = checkout.policy();
    match &policy {
        Ok(Some(policy)) if !policy.checks.is_empty() => examine_checks(root, policy, section),
        Ok(Some(_)) => {
            section.fault("checks", format!("{SETTINGS_FILE} has no check"), add_check(context));
        }
        Ok(None) => {
            let message = format!("there is no {SETTINGS_FILE}, so no check is required");
            section.fault("checks", message, add_check(context));
        }
        Err(error) => section.error("checks", error),
    }
    if !has_git {
        return Ok(());
    }
    let range = checkout.commit_range(None, None);
    // With no base, HEAD can still be read as its own base.
    let of_head = range.clone().or_else(|_| checkout.commit_range(None, Some("HEAD")));
    if let (Ok(Some(policy)), Ok(of_head)) = (&policy, of_head) {
        let commit = format!("Run `git add {SETTINGS_FILE} && git commit` in the top folder.");
        let message = |state| format!("{SETTINGS_FILE} {state}");
        match &of_head.own_policy {
            Some(it) if it == policy => section.ok("committed", message("is committed")),
            Some(_) => section.fault("committed", message("has uncommitted changes"), commit),
            None => section.fault("committed", message("is not committed"), commit),
        }
    }
    match range {
        Ok(range) => {
            let base = range.base_branch.unwrap_or("the base".into());
            section.ok("base", format!("changes are judged against {base}"));
        }
        // Broken settings are one fault, though HEAD has them too.
        Err(error) if policy.is_err() && error.code != Code::NotFound => {}
        // The gate's own hint offers `--base`, which mends one call and not the clone.
        Err(error) if error.message.starts_with("there is no base") => section.fault(
            "base",
            error.message,
            "Run `git fetch origin && git remote set-head origin --auto`. With no remote, name the main branch `main`.",
        ),
        Err(error) => section.error("base", &error),
    }
    Ok(())
}

/// Only a check's program is shown, since its arguments may hold a secret.
fn examine_checks(root: &Path, policy: &Policy, section: &mut Section) {
    let mut can_start = true;
    for check in &policy.checks {
        let (folder, program) = (root.join(&check.dir), check.argv().into_iter().next());
        let (name, program) = (check.name.as_deref().unwrap_or("?"), program.unwrap_or_default());
        let (lack, cure) = if !folder.is_dir() {
            (format!("its folder {}", check.dir), "Create the folder, or correct `dir`")
        } else if names_a_program(program.as_ref(), &folder) {
            continue;
        } else if folder.join(&program).is_file() && program.contains('/') {
            (format!("the right to execute `{program}`"), "Run `chmod +x` on it, or correct `run`")
        } else {
            (format!("its program `{program}`"), "Install it, or correct `run`")
        };
        can_start = false;
        let message = format!("the check `{name}` lacks {lack}");
        section.fault("checks", message, format!("{cure} in {SETTINGS_FILE}."));
    }
    if can_start {
        let checks = counted(policy.checks.len() as u64, "check");
        section.ok("checks", format!("{SETTINGS_FILE} has {checks} that can start"));
    }
}

/// `init` would also make a local ledger, which a server's client should not have.
fn add_check(context: &Context) -> String {
    match context.server() {
        Ok(None) => hint(&NextStep::AddCheck),
        _ => format!(
            "Write `[checks.test]` and `run = \"COMMAND\"` in {SETTINGS_FILE}, and commit it."
        ),
    }
}
