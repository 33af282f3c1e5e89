//! The runs of each check on each tree, whoever ran them.

use tallybook_domain::Result;
use tallybook_domain::gate::{CheckId, CheckResult, FinishedRun, RunHistory};
use tallybook_domain::id::Id;
use tallybook_domain::test_results::TestResults;
use tallybook_domain::text::ERASED;

use crate::journal::{CheckStart, Entry, Fact};
use crate::state::draft::Draft;
use crate::state::{FirstRun, keys};

/// A failure counts against the files that the run began on, at once. Waiting for the files after
/// it would let a check that writes files, or one that is killed just then, hide its failure.
pub fn finish(draft: &mut Draft<'_>, run: Id, end: &Entry) -> Result<()> {
    let start = draft.before.entry(run.seq())?;
    let Some((check, tree, finished)) = parts(&start, end) else { return Ok(()) };
    if finished.result() == CheckResult::Failed {
        return record(draft, &start, check, tree, finished);
    }
    let files = draft.before.run_files(run)?;
    files.map_or(Ok(()), |files| settle(draft, run, end, &files))
}

/// Counts a run that did not fail, once both its `end` and the `files` after it are known.
pub fn settle(draft: &mut Draft<'_>, run: Id, end: &Entry, files: &Entry) -> Result<()> {
    let start = draft.before.entry(run.seq())?;
    match (parts(&start, end), &files.fact) {
        (Some((_, _, finished)), _) if finished.result() == CheckResult::Failed => {}
        (Some((check, tree, finished)), Fact::RunFilesSeen { tree: after, .. })
            if after == tree =>
        {
            record(draft, &start, check, tree, finished)?;
        }
        (Some((check, tree, _)), _) => draft.put(keys::changed_during(tree, check), &files.id),
        (None, _) => {}
    }
    Ok(())
}

/// The check, the tree and the result of a run, if it is a check's and its files were seen.
fn parts<'a>(start: &'a Entry, end: &Entry) -> Option<(&'a CheckId, &'a str, FinishedRun)> {
    let Fact::RunStarted { check: Some(CheckStart { id: Some(id), tree: Some(tree), .. }), .. } =
        &start.fact
    else {
        return None;
    };
    let Fact::RunFinished { ref fields, tests, results_unreadable, output_unseen, .. } = end.fact
    else {
        return None;
    };
    let finished = FinishedRun {
        order: start.seq,
        event_id: Some(end.id),
        exit_code: fields.exit_code.unwrap_or(1),
        status_unseen: fields.exit_code.is_none(),
        output_unseen,
        signalled: end.fact.was_signalled(),
        // Rows hold no erasable text. A reader takes the names from beside the entry.
        tests: TestResults {
            counts: tests,
            failed: Vec::new(),
            unreadable: results_unreadable.then(|| ERASED.into()),
        },
    };
    Some((id, tree, finished))
}

fn record(
    draft: &mut Draft<'_>,
    start: &Entry,
    check: &CheckId,
    tree: &str,
    run: FinishedRun,
) -> Result<()> {
    let merge_base = start.work.as_ref().and_then(|work| work.merge_base.as_ref());
    if let Some((branch, merge_base)) = start.branch.as_ref().zip(merge_base)
        && run.first_counts(None).is_some()
    {
        draft.count(keys::first_run(branch, merge_base, check), |first: &mut FirstRun| {
            let counts = run.first_counts(first.counts);
            if counts != first.counts {
                *first = FirstRun { tree: tree.into(), counts };
            }
        })?;
    }
    if run.result() == CheckResult::Passed {
        draft.put(keys::latest_pass(check, None), &start.id);
        draft.put(keys::latest_pass(check, start.branch.as_ref()), &start.id);
    }
    draft.count(keys::runs_on(tree, check), |history: &mut RunHistory| history.record(run))
}
