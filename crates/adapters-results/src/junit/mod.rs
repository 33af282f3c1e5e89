//! JUnit XML, from the files that one run wrote.

mod document;
mod listing;

use std::path::{Path, PathBuf};

use tallybook_domain::test_results::TestResults;

use self::listing::Listing;
use crate::names::Names;
use crate::tally::plus;

/// The files that matched a pattern before a run.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct JunitFiles {
    dir: PathBuf,
    pattern: String,
    before: Listing,
}

impl JunitFiles {
    /// Notes the files that `pattern`, a path or glob from `dir`, matches now. It changes none.
    ///
    /// If one was written a moment ago, this waits until writing it again would change its time:
    /// 20 ms at most, or 2 s on a file system that keeps whole seconds.
    pub fn before_run(dir: &Path, pattern: &str) -> Self {
        let before = listing::list(dir, pattern).unwrap_or_default();
        listing::wait_for_next_tick(&before);
        Self { dir: dir.to_owned(), pattern: pattern.to_owned(), before }
    }

    /// The sum of the matching files that are new or were written since, or `None` if there are
    /// none. If any cannot be read, the counts are unknown.
    pub fn after_run(&self) -> Option<TestResults> {
        let mut written = match listing::list(&self.dir, &self.pattern) {
            Ok(listing) => listing,
            Err(error) => return Some(unreadable(&self.pattern, &error.kind().to_string())),
        };
        written.retain(|path, version| self.before.get(path) != Some(version));
        let (mut counts, mut failed) = (None, Names::default());
        for path in written.keys() {
            match document::read(path, &mut failed) {
                Ok(more) => counts = plus(counts, Some(more)),
                Err(why) => {
                    let name = path.strip_prefix(&self.dir).unwrap_or(path);
                    return Some(unreadable(&name.to_string_lossy(), &why.to_string()));
                }
            }
        }
        counts.map(|_| TestResults { counts, failed: failed.into_vec(), unreadable: None })
    }
}

fn unreadable(name: &str, why: &str) -> TestResults {
    let unreadable = Some(format!("{}: {why}", name.replace(char::is_control, "?")));
    TestResults { unreadable, ..TestResults::default() }
}
