//! The run of a check: the files before and after it, and the results of its tests.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tallybook_adapters_process as process;
use tallybook_adapters_results::{self as results, JunitFiles, SummaryReader};
use tallybook_domain::files::Files;
use tallybook_domain::gate::{CheckSpec, Work, first_few};
use tallybook_domain::test_results::TestResults;
use tallybook_ports::Repository;

use crate::output;

pub struct CheckRun<'a> {
    pub spec: &'a CheckSpec,
    pub repository: &'a dyn Repository,
    /// The files before the run, unless they could not be read.
    pub work: Option<Work>,
}

impl CheckRun<'_> {
    pub(super) fn folder(&self) -> PathBuf {
        let root = PathBuf::from(self.repository.place().worktree);
        if self.spec.dir.is_empty() { root } else { root.join(&self.spec.dir) }
    }

    /// The files that the run speaks for. It speaks for none if its folder is not all there.
    pub(super) fn work_that_it_sees(&self) -> Option<Work> {
        let why = match self.repository.absent_files().map(|it| self.spec.in_its_folder(&it)) {
            Ok(absent) if absent.is_empty() => return self.work.clone(),
            Ok(absent) => format!(
                "this sparse checkout lacks {}. Run `git sparse-checkout disable` first",
                first_few(&absent)
            ),
            Err(error) => error.to_string(),
        };
        note_not_counted(&why);
        None
    }

    /// The paths that differ between the files before the run and `after`. The user is told of them.
    pub(super) fn changed_by(&self, after: &Files) -> Vec<String> {
        let Some(before) =
            self.work.as_ref().map(|it| &it.files).filter(|it| it.tree != after.tree)
        else {
            return Vec::new();
        };
        let mut changed = self.repository.differences(before, after).unwrap_or_default();
        let names =
            if changed.is_empty() { String::new() } else { format!(": {}", first_few(&changed)) };
        output::note(&format!(
            "this run proves nothing, because files changed while it ran{names}. If the check writes them, add them to .gitignore"
        ));
        changed.truncate(Files::LISTED_MAX);
        changed
    }
}

/// Finds out what a check's tests did: from its JUnit files if it writes any, or else from its output.
pub(super) struct ResultsWatch {
    summary: Arc<Mutex<SummaryReader>>,
    junit: Option<JunitFiles>,
}

impl ResultsWatch {
    pub(super) fn start(check: &CheckRun<'_>) -> Self {
        let junit =
            check.spec.junit.as_ref().map(|glob| JunitFiles::before_run(&check.folder(), glob));
        Self { summary: Arc::default(), junit }
    }

    pub(super) fn observer(&self) -> process::Observer {
        let summary = self.summary.clone();
        Box::new(move |stream, chunk| {
            let stream = match stream {
                process::Stream::Stdout => results::Stream::Stdout,
                process::Stream::Stderr => results::Stream::Stderr,
            };
            summary.lock().unwrap_or_else(PoisonError::into_inner).read(stream, chunk);
        })
    }

    pub(super) fn finish(self) -> TestResults {
        let summary =
            std::mem::take(&mut *self.summary.lock().unwrap_or_else(PoisonError::into_inner));
        self.junit.and_then(|junit| junit.after_run()).unwrap_or_else(|| summary.finish())
    }
}

/// Tells the user why a run that resembles a check is recorded as an ordinary command.
pub fn note_not_counted(why: &str) {
    output::note(&format!("this run will not count as the check: {why}"));
}
