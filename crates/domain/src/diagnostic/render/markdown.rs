//! Markdown with GitHub's tables, for a pull request or a CI summary.

use super::layout::Layout;
use super::theme::Theme;
use super::totals::{Case, Cause, Subject, Totals};
use crate::diagnostic::{Edge, NOTICE, Reason, ReportRow, Source, Status, TaskDiagnosis};
use crate::text::markdown as escape;

pub(super) struct Markdown {
    pub theme: Theme,
}

fn table_row<S: AsRef<str>>(cells: impl IntoIterator<Item = S>, out: &mut String) {
    cells.into_iter().for_each(|cell| out.extend(["| ", cell.as_ref(), " "]));
    *out += "|\n";
}

fn table_head(columns: &[&str], out: &mut String) {
    out.push('\n');
    table_row(columns, out);
    *out += &format!("{}|\n", "|---".repeat(columns.len()));
}

fn status(status: Status) -> String {
    if status.is_gap() { format!("**{status}**") } else { status.to_string() }
}

fn edge_status(edge: &Edge) -> String {
    let failure = edge.linked_failure().map(|how| format!(", but it **{how}**"));
    status(edge.status) + &failure.unwrap_or_default()
}

fn sources(sources: &[Source]) -> String {
    sources.iter().map(|it| escape(&it.to_string())).collect::<Vec<_>>().join("<br>")
}

fn cell(edge: &Edge) -> String {
    let gap = || format!("{} `{}`", status(edge.status), edge.reason_code);
    match edge.status {
        Status::Linked => edge_status(edge),
        Status::NotApplicable => "n/a".into(),
        Status::Missing | Status::ObserverOnly => gap(),
        Status::Conflict => format!("{}<br>{}", gap(), sources(&edge.sources)),
    }
}

/// A cell for all of a task's checks.
fn checks_cell(checks: Vec<&Edge>) -> String {
    let line = |edge: &Edge| Some(format!("{}: {}", escape(&edge.command()?), cell(edge)));
    checks.into_iter().filter_map(line).collect::<Vec<_>>().join("<br>")
}

fn case_cell(case: &Case) -> String {
    let command = case.command.as_ref().map(|it| format!(": {}", escape(it))).unwrap_or_default();
    case.ids.iter().map(|id| escape(id) + &command).collect::<Vec<_>>().join("<br>")
}

fn cause(theme: &Theme, totals: &Totals, reason: Reason, cause: &Cause, out: &mut String) {
    let entry = reason.explanation();
    let (count, advice) = (totals.counted(cause.rows), theme.advice(reason).unwrap_or_default());
    *out += &format!("\n### `{reason}` ({count})\n\n{} {advice}\n", entry.meaning);
    table_head(&[totals.subject.noun(), "sources"], out);
    for case in &cause.cases {
        table_row([case_cell(case), sources(&case.sources)], out);
    }
    if cause.omitted > 0 {
        table_row([&format!("… and {} more", cause.omitted), ""], out);
    }
}

fn problems(theme: &Theme, totals: &Totals, out: &mut String) {
    if !totals.problems.is_empty() {
        *out += "\n## Could not be read\n";
        table_head(&["path", "code", "message"], out);
    }
    for (code, problems) in &totals.problems {
        for problem in &problems.first {
            table_row([&problem.path, code, &problem.message].map(|it| escape(it)), out);
        }
        if problems.omitted > 0 {
            let more = format!("… and {} more", problems.omitted);
            table_row([&more, &escape(code), &format!("{} lists them", theme.json_output)], out);
        }
    }
}

impl Layout for Markdown {
    fn open(&self, subject: Subject, out: &mut String) {
        let title = match subject {
            Subject::Tasks => "Evidence diagnosis",
            Subject::Reports => "Report reconciliation",
        };
        *out += &format!("# {title}\n\n> {NOTICE}\n");
    }

    fn task_in_detail(&self, task: &TaskDiagnosis, _first: bool, out: &mut String) {
        *out += &format!("\n## {} ({})\n", escape(&task.task_id), task.stage);
        table_head(&["edge", "status", "reason", "sources"], out);
        for edge in &task.edges {
            let command = edge.command().map(|it| format!("<br>{}", escape(&it)));
            let name = format!("`{}`{}", edge.edge, command.unwrap_or_default());
            let reason = format!("`{}`", edge.reason_code);
            table_row([name, edge_status(edge), reason, sources(&edge.sources)], out);
        }
    }

    fn task(&self, task: &TaskDiagnosis, first: bool, out: &mut String) {
        if first {
            let columns = ["task", "stage"].into_iter().chain(task.columns()).chain(["checks"]);
            table_head(&columns.collect::<Vec<_>>(), out);
        }
        let lead = [escape(&task.task_id), task.stage.to_string()];
        let (chain, checks) = task.chain_and_checks();
        let cells = chain.into_iter().map(cell).chain([checks_cell(checks)]);
        table_row(lead.into_iter().chain(cells), out);
    }

    fn report(&self, row: &ReportRow, first: bool, out: &mut String) {
        if first {
            table_head(&["report", "status", "reason", "task", "sources"], out);
        }
        let reason = format!("`{}`", row.reason_code);
        let task = escape(row.task_id.as_deref().unwrap_or_default());
        let cells =
            [escape(&row.report_id), status(row.status), reason, task, sources(&row.sources)];
        table_row(cells, out);
    }

    fn close(&self, totals: &Totals, out: &mut String) {
        if !totals.gaps.is_empty() {
            *out += "\n## What to do\n\n";
        }
        for (reason, cause) in &totals.gaps {
            let entry = reason.explanation();
            let (count, advice) =
                (totals.counted(cause.rows), self.theme.advice(*reason).unwrap_or_default());
            *out +=
                &format!("- `{reason}` ({}, {count}): {} {advice}\n", entry.status, entry.meaning);
        }
        problems(&self.theme, totals, out);
        *out += &format!("\n## Summary\n\n{}\n", totals.sentence());
    }

    fn overview(&self, totals: &Totals, out: &mut String) {
        totals.headlines().iter().for_each(|line| out.extend(["\n", line, "\n"]));
        for (title, causes) in totals.sections() {
            *out += &format!("\n## {title}\n");
            causes
                .into_iter()
                .for_each(|(reason, rows)| cause(&self.theme, totals, reason, rows, out));
        }
        problems(&self.theme, totals, out);
        *out += &format!("\n{}\n", totals.where_to_see_more(self.theme.json_output));
    }
}
