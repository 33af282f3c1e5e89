//! What proves a change: its checks, the findings against it, its files and the gate's verdict.
//!
//! Each function that gives lines also shortens its lists of files, for the answer's JSON.

use serde_json::json;
use tallybook_domain::diagnostic::{Format, Theme};
use tallybook_domain::files::ListedFile;
use tallybook_domain::gate::{CheckStanding, GateFinding, GateVerdict};
use tallybook_domain::place::Place;
use tallybook_domain::text::printable;
use tallybook_domain::view::ReportedChange;

use super::Reply;
use super::hints::hint;

/// The most files that any one list in an answer holds.
const FILES_MAX: usize = 50;

/// `head_of` is the working tree whose `HEAD` was judged, which may not be the agent's own.
pub fn verdict(mut verdict: GateVerdict, head_of: Option<Place>) -> Reply {
    let lines = vec![verdict.render(Format::Text, Theme::PLAIN, hint).trim_end().to_owned()];
    let warning = head_of.map(|Place { worktree, .. }| {
        let worktree = printable(&worktree);
        format!("This is HEAD in {worktree}. For another worktree, give its branch as commit.")
    });
    shorten_changed(&mut verdict.changed_files);
    verdict.checks.iter_mut().for_each(|it| it.differing.truncate(FILES_MAX));
    let overridden = verdict.overridden.iter_mut().map(|it| &mut it.finding);
    verdict.findings.iter_mut().chain(overridden).for_each(|it| it.files.truncate(FILES_MAX));
    Reply::new(&verdict.to_json(hint), lines).advising(warning)
}

pub fn checks(checks: &mut [CheckStanding]) -> Option<String> {
    let text = CheckStanding::to_text(checks, Theme::PLAIN);
    checks.iter_mut().for_each(|it| it.differing.truncate(FILES_MAX));
    (!checks.is_empty()).then(|| format!("Checks:\n{}", text.trim_end()))
}

pub fn findings(findings: &mut [GateFinding]) -> Option<String> {
    let text: String = findings.iter().map(|it| it.to_text(Theme::PLAIN, &hint)).collect();
    findings.iter_mut().for_each(|it| it.files.truncate(FILES_MAX));
    (!findings.is_empty()).then(|| format!("It cannot be accepted yet:\n{}", text.trim_end()))
}

/// Words the cure of each of the answer's `findings`, since some hosts show a model only the JSON.
pub fn with_hints(mut reply: Reply, findings: &[GateFinding]) -> Reply {
    for (index, finding) in findings.iter().enumerate() {
        reply.json["findings"][index]["hint"] = json!(hint(&finding.next_step));
    }
    reply
}

pub fn change(reported: &mut ReportedChange) -> Vec<String> {
    shorten_changed(&mut reported.changed_files);
    let files = &mut reported.change.files;
    files.truncated |= files.uncommitted.len() > FILES_MAX;
    files.uncommitted.truncate(FILES_MAX);
    if reported.changed_count == 0 {
        return Vec::new();
    }
    let uncommitted = if reported.committed { "" } else { ", not all committed" };
    let mut lines = vec![format!("Changed files{uncommitted}:")];
    let listed = reported.changed_files.iter();
    lines.extend(listed.map(|file| format!("  {}", printable(&file.to_string()))));
    lines
}

/// Says how to see the changed files that an answer leaves out.
pub fn unlisted_files(reported: &ReportedChange) -> Option<String> {
    let listed = reported.changed_files.len();
    let more = reported.changed_count.saturating_sub(listed);
    (more > 0).then(|| {
        format!("The change has these {listed} files and {more} more, which `tallybook task diff ID` shows.")
    })
}

/// Existing tests are kept first, since a reviewer must not miss that they were changed.
fn shorten_changed(files: &mut Vec<ListedFile>) {
    if files.len() > FILES_MAX {
        files.sort_by_key(|file| !file.existing_test);
        files.truncate(FILES_MAX);
    }
}
