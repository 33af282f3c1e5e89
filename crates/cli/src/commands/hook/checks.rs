//! A check as an agent types it. One hook takes the files before it, and the next records the run.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tallybook_adapters_results::{JunitFiles, Stream, SummaryReader, ends_in_failure};
use tallybook_adapters_worktree::{Checkout, settings};
use tallybook_app::work_of_run;
use tallybook_domain::Result;
use tallybook_domain::check::spell;
use tallybook_domain::gate::{CheckSpec, Work};
use tallybook_domain::request::RecordCheck;
use tallybook_hosts::Note;
use tallybook_hosts::hook::{ShellCall, ShellEnd};
use tallybook_ports::Repository;
use tallybook_spool::{Observation, Observed};

use crate::claimed_checks;
use crate::trees::{folder_below, place_of};

/// What the hook before a check leaves for the hook after it.
#[derive(Serialize, Deserialize)]
struct Began {
    root: String,
    dir: String,
    work: Work,
    junit: Option<JunitFiles>,
}

pub fn note_of(call: &ShellCall, ledger_folder: &Path) -> Note {
    Note::new(ledger_folder, "checks", &call.id)
}

/// Takes the files if `call` is a check. Any other command costs one small file read, and no git.
pub fn before(call: &ShellCall, ledger_folder: &Path) -> Result<()> {
    let note = note_of(call, ledger_folder);
    let unanswered = note.read::<Began>();
    note.remove();
    let Some((root, spec)) = check_of(call, ledger_folder)? else { return Ok(()) };
    let checkout = Checkout::open(Path::new(&root), ledger_folder);
    if !spec.in_its_folder(&checkout.absent_files()?).is_empty() {
        // A sparse checkout may lack the very tests that would fail.
        return Ok(());
    }
    let work = work_of_run(&checkout, checkout.files()?, None)?;
    // Where calls have no ids, the end of an earlier run of this line would pass for this one's.
    if unanswered.is_some_and(|earlier| earlier.work.files.tree != work.files.tree) {
        return Ok(());
    }
    let junit =
        spec.junit.map(|glob| JunitFiles::before_run(&Path::new(&root).join(&spec.dir), &glob));
    note.leave(&Began { root, dir: spec.dir, work, junit }).map_err(super::unnoted)
}

/// The root of the working tree and the check, if `call` is one of the project's or of a claimed task's.
fn check_of(call: &ShellCall, ledger_folder: &Path) -> Result<Option<(String, CheckSpec)>> {
    let Ok(folder) = call.folder.canonicalize() else { return Ok(None) };
    let root = place_of(&folder)?.worktree;
    let Some(dir) = folder_below(Path::new(&root), &folder) else { return Ok(None) };
    let typed = CheckSpec { name: None, run: spell(&call.line.argv), dir, junit: None };
    let mut of_project =
        settings::read(Path::new(&root))?.into_iter().flat_map(|policy| policy.checks);
    let spec = of_project.find(|check| check.id() == typed.id());
    Ok(spec
        .or_else(|| claimed_checks::contains(ledger_folder, &typed).then_some(typed))
        .map(|it| (root, it)))
}

/// Turns `event`, which tells of `call` as an ordinary action, into the run of a check. It stays as
/// it is unless the call was a check, and is proven to have passed or seen to have failed.
pub fn after(call: &ShellCall, ledger_folder: &Path, event: &mut Observation) {
    let (Some(result), Observed::Action { payload, .. }) = (&call.result, &event.observed) else {
        return;
    };
    let Some(Began { root, dir, work, junit }) = note_of(call, ledger_folder).read() else {
        return;
    };
    let written = junit.and_then(|junit| junit.after_run());
    let output_unseen = !result.is_whole && written.is_none();
    let tests = written.unwrap_or_else(|| {
        let mut summary = SummaryReader::default();
        summary.read(Stream::Stdout, result.output.as_bytes());
        summary.finish()
    });
    let exit_code = match result.end {
        ShellEnd::Exited(code) => Some(code),
        ShellEnd::Failed => None,
        ShellEnd::Unknown if tests.counts.is_some_and(|counts| counts.failed > 0) => None,
        ShellEnd::Unknown if ends_in_failure(&result.output) => None,
        ShellEnd::Unknown => return,
    };
    let checkout = Checkout::open(Path::new(&root), ledger_folder);
    let files = checkout.files().ok();
    let changed = files.as_ref().and_then(|after| checkout.differences(&work.files, after).ok());
    let run = RecordCheck {
        argv: call.line.argv.clone(),
        dir,
        exit_code,
        tests,
        output_unseen,
        tree_after: files.map(|files| files.tree),
        changed: changed.unwrap_or_default(),
        payload: payload.clone().into(),
    };
    event.place = Some(checkout.place());
    event.observed = Observed::Check { run: run.into(), before: work.into() };
}
