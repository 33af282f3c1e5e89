//! Git's answers about recorded changes, each asked for only once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use tallybook_domain::Result;
use tallybook_domain::files::{Change, ChangedFile, Files};
use tallybook_domain::gate::{Approval, Base, Range};
use tallybook_engine::involvement::{JudgedChange, accepted_since_approval};
use tallybook_ports::Repository;

/// Holds an answer for each merge base and tree.
type Memo<T> = RefCell<BTreeMap<(Option<String>, String), T>>;

pub struct Comparisons<'a> {
    repository: &'a dyn Repository,
    range: &'a Range,
    paths: BTreeSet<&'a str>,
    departures: Memo<Option<Vec<String>>>,
    in_base: Memo<bool>,
}

impl<'a> Comparisons<'a> {
    pub fn new(
        repository: &'a dyn Repository,
        range: &'a Range,
        changed: &'a [ChangedFile],
    ) -> Self {
        let paths = changed.iter().map(|file| file.path.as_str()).collect();
        Self { repository, range, paths, departures: Memo::default(), in_base: Memo::default() }
    }

    /// Completes each approval with how the range compares to the change that it approved. They are
    /// given and returned oldest first.
    pub fn compared(&self, approved: Vec<(Approval, Change)>) -> Result<Vec<Approval>> {
        let mut approvals = Vec::new();
        for (approval, change) in &approved {
            let departures = self.departures(change)?;
            let covers = departures.is_none();
            let departures = departures.unwrap_or_default();
            approvals.push(Approval { covers, departures, ..approval.clone() });
        }
        for at in accepted_since_approval(&approvals) {
            let (_, change) = &approved[at];
            approvals[at].is_left_out = self.lacks(change)?;
        }
        Ok(approvals)
    }

    /// Whether `change` is known to be neither in the judged commit nor in its base.
    fn lacks(&self, change: &Change) -> Result<bool> {
        let Some(commit) = self.commit().filter(|_| !change.files.tree.is_empty()) else {
            return Ok(false);
        };
        let base = Some(Base { name: commit.into(), commit: commit.into() });
        let against_itself = Range { base, ..self.range.clone() };
        Ok(!self.has_in_base(change)? && !self.repository.is_in_base(change, &against_itself)?)
    }

    fn departures(&self, change: &Change) -> Result<Option<Vec<String>>> {
        if change.files.tree.is_empty() {
            return Ok(Some(Vec::new()));
        }
        remembered(&self.departures, change, || self.repository.departures(change, self.range))
    }
}

impl JudgedChange for Comparisons<'_> {
    fn commit(&self) -> Option<&str> {
        self.range.files.head.as_deref().filter(|_| self.range.files.is_committed())
    }

    fn paths(&self) -> &BTreeSet<&str> {
        &self.paths
    }

    fn is_covered_by(&self, change: &Change) -> Result<bool> {
        Ok(self.departures(change)?.is_none())
    }

    fn has_in_base(&self, change: &Change) -> Result<bool> {
        Ok(!change.files.tree.is_empty()
            && remembered(&self.in_base, change, || {
                self.repository.is_in_base(change, self.range)
            })?)
    }
}

fn remembered<T: Clone>(
    memo: &Memo<T>,
    change: &Change,
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let key = (change.merge_base.clone(), change.files.tree.clone());
    if let Some(answer) = memo.borrow().get(&key) {
        return Ok(answer.clone());
    }
    let answer = ask()?;
    memo.borrow_mut().insert(key, answer.clone());
    Ok(answer)
}

/// The paths by which the nearest of `others` differs from `files`, or `None` with no others.
pub fn nearest_differences(
    repository: &dyn Repository,
    files: &Files,
    others: &[Files],
) -> Result<Option<Vec<String>>> {
    let each = others.iter().map(|other| repository.differences(other, files));
    // An empty list means that the files could not be named.
    let nearest =
        each.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(|it| (it.is_empty(), it.len()));
    Ok(nearest.map(|paths| paths.into_iter().take(Files::LISTED_MAX).collect()))
}
