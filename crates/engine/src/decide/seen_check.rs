//! A check that an agent typed, which its host ran and a hook saw.

use tallybook_domain::Result;
use tallybook_domain::projection::Registered;
use tallybook_domain::request::{Claims, RecordAction, RecordCheck, StartRun};
use tallybook_domain::session::EvidenceSource;
use tallybook_domain::test_results::TestResults;

use super::context::{DecisionContext, Draft};
use super::{evidence, runs};
use crate::journal::{Fact, Text};

/// The run gets the same three entries as one that Tallybook ran, so that the same rules judge it.
/// From a caller whose word is not evidence, it is only an action.
pub fn record(context: &mut DecisionContext<'_>, seen: RecordCheck) -> Result<Vec<Draft>> {
    let RecordCheck { argv, dir, exit_code, tests, output_unseen, tree_after, changed, payload } =
        seen;
    let start =
        StartRun { argv, at_root: dir.is_empty(), check_dir: Some(dir), ..StartRun::default() };
    let is_believed = context.origin.sees_runs
        && context.actor.by.source.is_observed()
        && !context.actor.by.is_invalid_claim();
    let Some(check) = runs::check_start(context, &start)?.filter(|_| is_believed) else {
        let action =
            RecordAction { action_type: "command.run".into(), claims: Claims::default(), payload };
        return Ok(vec![evidence::record_action(context, action)?]);
    };
    let run = context.ordered_id();
    let draft = |fact, raw| evidence::record(context, fact, Claims::default(), raw);
    let fields = Registered {
        ok: Some(exit_code == Some(0)),
        exit_code: exit_code.map(Into::into),
        ..Registered::of(payload.candidates(), None)
    };
    let named = Registered { program: fields.program.clone(), ..Registered::default() };
    let started = Fact::RunStarted { fields: named, check: Some(check), owner: None, lock: None };
    let started = draft(started, Default::default())?.with_work_of(context.origin);

    let files = tree_after.map(|tree| draft(Fact::RunFilesSeen { run, tree }, Default::default()));
    let files = files.transpose()?.map(|mut files| {
        (files.by.source, files.text.paths) = (EvidenceSource::RuntimeInternal, changed);
        files
    });

    // The counts in a part of the output can show a failure, and nothing else.
    let shows_failure = tests.counts.is_some_and(|counts| counts.failed > 0);
    let results = if output_unseen && !shows_failure { TestResults::default() } else { tests };
    let (tests, results_unreadable) = (results.counts, results.unreadable.is_some());
    let text = Text::of_results(results);
    let ended =
        Fact::RunFinished { run, fields, tree: None, tests, results_unreadable, output_unseen };
    let ended = Draft { text, ..draft(ended, payload.into_raw())? };
    // The end comes last, since the last entry takes the key and answers the request.
    Ok([Draft { id: Some(run), ..started }].into_iter().chain(files).chain([ended]).collect())
}
