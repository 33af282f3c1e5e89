//! Looks up reports by id, so that an importer can attach what other sources say about each.

use super::keys::IdIndex;
use super::records::Report;

/// Finds reports by the same rules as the diagnostic does.
pub struct ReportFinder<'a> {
    reports: &'a [Report],
    directory: IdIndex<'a, Report>,
}

impl<'a> ReportFinder<'a> {
    /// Indexes `reports`.
    pub fn new(reports: &'a [Report]) -> Self {
        Self { reports, directory: IdIndex::new(reports) }
    }

    /// Returns the position of the only report that matches `id`. If several match, `path` is used
    /// to choose among them. Returns `None` unless exactly one report remains.
    pub fn find(&self, id: &str, path: Option<&str>) -> Option<usize> {
        let fitting = &self.directory.all[self.directory.find(id)];
        let mut chosen = fitting.iter().filter(|report| {
            fitting.len() == 1 || report.path.as_deref().zip(path).is_some_and(is_path_suffix)
        });
        let only = chosen.next().filter(|_| chosen.next().is_none())?;
        self.reports.element_offset(only)
    }
}

/// Returns whether either path is a suffix of the other, since they may be relative to different
/// folders.
fn is_path_suffix((one, other): (&str, &str)) -> bool {
    let mut names = one.rsplit(['/', '\\']).zip(other.rsplit(['/', '\\']));
    names.all(|(one, other)| one.eq_ignore_ascii_case(other))
}
