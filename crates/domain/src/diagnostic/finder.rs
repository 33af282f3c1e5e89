//! Lets a reader attach what other stores say to the report that they speak of.

use super::keys::IdIndex;
use super::records::Report;

/// Finds reports by the same rules as the diagnostic does.
pub struct ReportFinder<'a> {
    reports: &'a [Report],
    directory: IdIndex<'a, Report>,
}

impl<'a> ReportFinder<'a> {
    pub fn new(reports: &'a [Report]) -> Self {
        Self { reports, directory: IdIndex::new(reports) }
    }

    /// The position of the only report that an id fits. Where it fits several, the path at which
    /// the store saw the file may single one out; otherwise none is chosen.
    pub fn find(&self, id: &str, path: Option<&str>) -> Option<usize> {
        let fitting = &self.directory.all[self.directory.find(id)];
        let mut chosen = fitting.iter().filter(|report| {
            fitting.len() == 1 || report.path.as_deref().zip(path).is_some_and(is_path_suffix)
        });
        let only = chosen.next().filter(|_| chosen.next().is_none())?;
        self.reports.element_offset(only)
    }
}

/// Whether one path is the end of the other: they may be relative to different folders.
fn is_path_suffix((one, other): (&str, &str)) -> bool {
    let mut names = one.rsplit(['/', '\\']).zip(other.rsplit(['/', '\\']));
    names.all(|(one, other)| one.eq_ignore_ascii_case(other))
}
