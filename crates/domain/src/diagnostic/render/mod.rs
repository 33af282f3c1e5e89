//! Text, Markdown and JSON of a result, whole or page by page.

mod json;
mod layout;
mod markdown;
mod text;
mod theme;
mod totals;

use super::outcome::{Diagnosis, Edge, Reconciliation, TaskDiagnosis};
use super::records::Problem;
use layout::Layout;
pub use theme::{Theme, Tone};
use totals::{RowFinding, Subject, Totals};

named_enum! {
    /// The output format of a rendered result.
    pub enum Format {
        /// Text in aligned columns.
        Text = "text",
        /// Markdown with GitHub's tables.
        Markdown = "markdown",
        /// One JSON document, which is never abridged.
        Json = "json",
    }
}

/// Up to this many tasks are shown edge by edge; more get a line each.
const DETAILED_TASKS_MAX: usize = 3;
/// Up to this many rows are listed; more are grouped by cause.
const LISTED_ROWS_MAX: u64 = 100;

/// The state that [`DiagnosisWriter`] and [`ReconciliationWriter`] have in common.
struct Document {
    layout: Box<dyn Layout>,
    totals: Totals,
    /// Buffers the first rows until it is known whether there are few enough to list. It is `None`
    /// if every row is written immediately.
    listing: Option<String>,
}

impl Document {
    fn new(subject: Subject, format: Format, theme: Theme) -> Self {
        let layout: Box<dyn Layout> = match format {
            Format::Text => Box::new(text::Text { theme }),
            Format::Markdown => Box::new(markdown::Markdown { theme }),
            Format::Json => Box::new(json::Json::default()),
        };
        let listing = (format != Format::Json).then(String::new);
        Self { layout, totals: Totals::new(subject), listing }
    }

    fn problems(&mut self, problems: &[Problem]) {
        for problem in problems {
            self.totals.add_problem(problem);
            self.layout.problem(problem);
        }
    }

    /// Counts a row, and calls `write` unless there are too many rows to list.
    fn row(
        &mut self,
        id: &str,
        verdicts: &[RowFinding],
        out: &mut String,
        write: impl FnOnce(&dyn Layout, bool, &mut String),
    ) {
        let first = self.totals.rows == 0;
        if first {
            self.layout.open(self.totals.subject, out);
        }
        self.totals.add_row(id, verdicts);
        match &mut self.listing {
            Some(_) if self.totals.rows > LISTED_ROWS_MAX => {}
            Some(listing) => write(&*self.layout, first, listing),
            None => write(&*self.layout, first, out),
        }
    }

    fn task(&mut self, task: &TaskDiagnosis, in_detail: bool, out: &mut String) {
        let verdicts: Vec<_> = task.edges.iter().map(Edge::verdict).collect();
        self.row(&task.task_id, &verdicts, out, |layout, first, out| match in_detail {
            true => layout.task_in_detail(task, first, out),
            false => layout.task(task, first, out),
        });
    }

    fn finish(self, out: &mut String) {
        if self.totals.rows == 0 {
            self.layout.open(self.totals.subject, out);
        }
        if self.listing.is_some() && self.totals.rows > LISTED_ROWS_MAX {
            return self.layout.overview(&self.totals, out);
        }
        out.extend(self.listing);
        self.layout.close(&self.totals, out);
    }
}

/// Renders a diagnosis that comes in pages, in memory that does not grow with its tasks.
///
/// Where the pages are cut does not change the bytes. The caller may empty `out` between calls.
pub struct DiagnosisWriter {
    document: Document,
    /// Buffers the first tasks until it is known whether there are few enough to show in detail.
    held: Vec<TaskDiagnosis>,
    always_in_detail: bool,
}

impl DiagnosisWriter {
    /// Starts a document. The theme has no effect on JSON.
    pub fn new(format: Format, theme: Theme) -> Self {
        let document = Document::new(Subject::Tasks, format, theme);
        Self { document, held: Vec::new(), always_in_detail: false }
    }

    /// Starts a document that shows every task edge by edge, however many tasks there are.
    pub fn in_detail(format: Format, theme: Theme) -> Self {
        let mut writer = Self::new(format, theme);
        (writer.document.listing, writer.always_in_detail) = (None, true);
        writer
    }

    /// Adds a page, and appends to `out` whatever can be written so far.
    pub fn push(&mut self, page: &Diagnosis, out: &mut String) {
        let document = &mut self.document;
        document.problems(&page.problems);
        if document.totals.rows == 0 && self.held.len() + page.tasks.len() <= DETAILED_TASKS_MAX {
            self.held.extend_from_slice(&page.tasks);
            return;
        }
        for task in std::mem::take(&mut self.held).iter().chain(&page.tasks) {
            document.task(task, self.always_in_detail, out);
        }
    }

    /// Appends the rest of the document to `out`.
    pub fn finish(mut self, out: &mut String) {
        self.held.iter().for_each(|task| self.document.task(task, true, out));
        self.document.finish(out);
    }
}

/// Renders a reconciliation that comes in pages, as [`DiagnosisWriter`] renders a diagnosis.
pub struct ReconciliationWriter(Document);

impl ReconciliationWriter {
    /// Starts a document. The theme has no effect on JSON.
    pub fn new(format: Format, theme: Theme) -> Self {
        Self(Document::new(Subject::Reports, format, theme))
    }

    /// Adds a page, and appends to `out` whatever can be written so far.
    pub fn push(&mut self, page: &Reconciliation, out: &mut String) {
        self.0.problems(&page.problems);
        for row in &page.reports {
            let verdict =
                RowFinding { reason: row.reason_code, command: None, sources: &row.sources };
            self.0.row(&row.report_id, &[verdict], out, |layout, first, out| {
                layout.report(row, first, out);
            });
        }
    }

    /// Appends the rest of the document to `out`.
    pub fn finish(self, out: &mut String) {
        self.0.finish(out);
    }
}

macro_rules! render_whole {
    ($result:ident with $writer:ident) => {
        impl $result {
            /// Renders the whole result in the given format and theme.
            pub fn render(&self, format: Format, theme: Theme) -> String {
                let (mut writer, mut out) = ($writer::new(format, theme), String::new());
                writer.push(self, &mut out);
                writer.finish(&mut out);
                out
            }

            /// Renders the whole result as plain text.
            pub fn to_text(&self) -> String {
                self.render(Format::Text, Theme::PLAIN)
            }

            /// Renders the whole result as Markdown.
            pub fn to_markdown(&self) -> String {
                self.render(Format::Markdown, Theme::PLAIN)
            }

            /// Renders the whole result as JSON.
            pub fn to_json(&self) -> String {
                self.render(Format::Json, Theme::PLAIN)
            }
        }
    };
}

render_whole!(Diagnosis with DiagnosisWriter);
render_whole!(Reconciliation with ReconciliationWriter);
