//! Text for a terminal. Ids come last on a line, so columns align without knowing their width.

use super::layout::Layout;
use super::theme::{Theme, Tone};
use super::totals::{Cause, Totals};
use crate::diagnostic::{Edge, NOTICE, Reason, ReportRow, Source, Status, TaskDiagnosis};
use crate::text::printable;

const WIDTH: usize = 100;

pub(super) struct Text {
    pub theme: Theme,
}

impl Text {
    fn paint(&self, tone: Tone, text: &str) -> String {
        (self.theme.paint)(tone, text)
    }

    fn tint(&self, status: Status, text: &str) -> String {
        self.paint(Tone::Status(status), text)
    }

    fn mark(&self, status: Status) -> String {
        let mark = match status {
            Status::Linked => "✓",
            Status::Missing => "?",
            Status::Conflict => "✗",
            Status::NotApplicable => "·",
            Status::ObserverOnly => "~",
        };
        self.tint(status, mark)
    }

    fn edge_mark(&self, edge: &Edge) -> String {
        self.mark(shown_as(edge))
    }

    fn sources(&self, indent: usize, sources: &[Source], out: &mut String) {
        for source in sources {
            let line = self.paint(Tone::Dim, &printable(&source.to_string()));
            *out += &format!("{:indent$}{line}\n", "");
        }
    }

    /// Writes a line for each check that has a gap or failed, since a mark alone does not explain
    /// those.
    fn checks(&self, checks: &[&Edge], out: &mut String) {
        for edge in checks.iter().filter(|it| it.status.is_gap() || it.check_failure().is_some()) {
            let command = printable(&edge.command().unwrap_or_default()).to_string();
            let code = self.tint(shown_as(edge), &reason(edge));
            *out += &format!("{:15}{} {command}: {code}\n", "", self.edge_mark(edge));
            if edge.status == Status::Conflict {
                self.sources(17, &edge.sources, out);
            }
        }
    }

    fn heading(&self, task: &TaskDiagnosis, out: &mut String) {
        let legend: Vec<_> =
            Status::ALL.iter().map(|&it| format!("{} {it}", self.mark(it))).collect();
        *out += &format!("{}\n\n", legend.join("   "));
        for (depth, column) in task.columns().enumerate() {
            *out += &format!("{}{column}\n", self.paint(Tone::Dim, &"│ ".repeat(depth)));
        }
    }

    fn advice(&self, totals: &Totals, out: &mut String) {
        *out += &format!("{}\n", self.paint(Tone::Strong, "What to do"));
        for (reason, cause) in &totals.gaps {
            let entry = reason.explanation();
            let (mark, code) = (self.mark(entry.status), self.tint(entry.status, reason.as_str()));
            *out +=
                &format!("  {mark} {code} ({}, {})\n", entry.status, totals.counted(cause.rows));
            wrap(entry.meaning, out);
            self.theme.advice(entry.code).iter().for_each(|advice| wrap(advice, out));
        }
        out.push('\n');
    }

    fn cause(&self, totals: &Totals, reason: Reason, cause: &Cause, out: &mut String) {
        let entry = reason.explanation();
        let (mark, code) = (self.mark(entry.status), self.tint(entry.status, reason.as_str()));
        *out += &format!("  {mark} {code} ({})\n", totals.counted(cause.rows));
        wrap(entry.meaning, out);
        self.theme.advice(entry.code).iter().for_each(|advice| wrap(advice, out));
        for case in &cause.cases {
            let command = case.command.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            for id in &case.ids {
                *out += &format!("      {}{}\n", printable(id), printable(&command));
            }
            self.sources(8, &case.sources, out);
        }
        if cause.omitted > 0 {
            *out += &format!("      … and {} more\n", cause.omitted);
        }
        out.push('\n');
    }

    fn problems(&self, totals: &Totals, out: &mut String) {
        if totals.problems.is_empty() {
            return;
        }
        *out += &format!("{}\n", self.paint(Tone::Strong, "Could not be read"));
        for (code, problems) in &totals.problems {
            *out += &format!("  {} ({})\n", printable(code), problems.count());
            for alike in problems.first.chunk_by(|a, b| a.message == b.message) {
                let message = printable(&alike[0].message);
                if let [only] = alike {
                    *out += &format!("    {}: {message}\n", printable(&only.path));
                } else {
                    *out += &format!("    {message}:\n");
                    alike.iter().for_each(|it| out.extend(["      ", &printable(&it.path), "\n"]));
                }
            }
            if problems.omitted > 0 {
                *out += &format!(
                    "    … and {} more, which {} lists\n",
                    problems.omitted, self.theme.json_output
                );
            }
        }
        out.push('\n');
    }
}

/// The status whose mark and colour an edge takes. A check that failed never has a tick.
fn shown_as(edge: &Edge) -> Status {
    edge.linked_failure().map_or(edge.status, |_| Status::Conflict)
}

fn reason(edge: &Edge) -> String {
    let failure = edge.linked_failure().map(|how| format!(", but it {how}"));
    format!("{}{}", edge.reason_code, failure.unwrap_or_default())
}

/// Writes an indented, wrapped paragraph. Width is counted in bytes, which is exact for ASCII.
fn wrap(text: &str, out: &mut String) {
    const MARGIN: &str = "   ";
    let mut line = String::from(MARGIN);
    for word in text.split(' ') {
        if line.len() + 1 + word.len() > WIDTH {
            *out += &format!("{line}\n");
            line.truncate(MARGIN.len());
        }
        line.extend([" ", word]);
    }
    *out += &format!("{line}\n");
}

impl Layout for Text {
    fn task_in_detail(&self, task: &TaskDiagnosis, first: bool, out: &mut String) {
        let gap = if first { "" } else { "\n" };
        *out += &format!(
            "{gap}{}  {}\n",
            self.paint(Tone::Strong, &printable(&task.task_id)),
            task.stage
        );
        for edge in &task.edges {
            let status = self.tint(shown_as(edge), &format!("{:14}", edge.status));
            let mark = self.edge_mark(edge);
            *out += &format!("  {mark} {:20}  {status}  {}\n", edge.edge, reason(edge));
            if let Some(command) = edge.command() {
                *out += &format!("      {}\n", printable(&command));
            }
            if edge.status.is_gap() {
                self.sources(6, &edge.sources, out);
            }
        }
    }

    fn task(&self, task: &TaskDiagnosis, first: bool, out: &mut String) {
        if first {
            self.heading(task, out);
        }
        let (chain, checks) = task.chain_and_checks();
        for edge in &chain {
            out.extend([&self.mark(edge.status), " "]);
        }
        *out += &format!(" {:9} {}", task.stage, printable(&task.task_id));
        if !checks.is_empty() {
            *out += "  checks";
            checks.iter().for_each(|edge| out.extend([" ", &self.edge_mark(edge)]));
        }
        for edge in &chain {
            if matches!(edge.status, Status::Missing | Status::ObserverOnly) {
                out.extend(["  ", &self.tint(edge.status, edge.reason_code.as_str())]);
            }
        }
        out.push('\n');
        for edge in chain.iter().filter(|edge| edge.status == Status::Conflict) {
            let code = self.tint(edge.status, edge.reason_code.as_str());
            *out += &format!("{:15}{}: {code}\n", "", edge.edge);
            self.sources(17, &edge.sources, out);
        }
        self.checks(&checks, out);
    }

    fn report(&self, row: &ReportRow, _first: bool, out: &mut String) {
        let status = self.tint(row.status, &format!("{:13}", row.status));
        let verdict = match &row.task_id {
            Some(task_id) => format!("→ {}", printable(task_id)),
            None => self.tint(row.status, row.reason_code.as_str()),
        };
        *out += &format!(
            "{} {status}  {}  {verdict}\n",
            self.mark(row.status),
            printable(&row.report_id)
        );
        if matches!(row.status, Status::Conflict | Status::Missing) {
            self.sources(19, &row.sources, out);
        }
    }

    fn close(&self, totals: &Totals, out: &mut String) {
        if totals.rows > 0 {
            out.push('\n');
        }
        if !totals.gaps.is_empty() {
            self.advice(totals, out);
        }
        self.problems(totals, out);
        *out += &format!(
            "{}\n{}\n",
            self.paint(Tone::Strong, &totals.sentence()),
            self.paint(Tone::Dim, NOTICE)
        );
    }

    fn overview(&self, totals: &Totals, out: &mut String) {
        for line in totals.headlines() {
            *out += &format!("{}\n", self.paint(Tone::Strong, &line));
        }
        out.push('\n');
        for (title, causes) in totals.sections() {
            *out += &format!("{}\n", self.paint(Tone::Strong, title));
            causes.into_iter().for_each(|(reason, cause)| self.cause(totals, reason, cause, out));
        }
        self.problems(totals, out);
        *out += &format!(
            "{}\n{}\n",
            totals.where_to_see_more(self.theme.json_output),
            self.paint(Tone::Dim, NOTICE)
        );
    }
}
