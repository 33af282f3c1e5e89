//! The running totals of a rendered result: counts, and a few examples of each gap.

use std::collections::BTreeMap;

use crate::diagnostic::{Problem, Reason, Source, Status, Summary};
use crate::text::counted;

/// How many rows are named under one cause.
const CONFLICTS_MAX: u64 = 20;
const OTHER_GAPS_MAX: u64 = 5;
const PROBLEMS_MAX: usize = 10;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Tasks,
    Reports,
}

impl Subject {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Tasks => "task",
            Self::Reports => "report",
        }
    }
}

/// An edge of a task, or the verdict on a report.
pub(super) struct RowFinding<'a> {
    pub reason: Reason,
    pub command: Option<String>,
    pub sources: &'a [Source],
}

/// One finding, and the rows that have it. Tasks that share an id also share their findings.
#[derive(Default)]
pub(super) struct Case {
    pub ids: Vec<String>,
    pub command: Option<String>,
    pub sources: Vec<Source>,
}

impl Case {
    /// Returns whether a finding belongs to this case, because it is in the same row or cites the
    /// same facts.
    fn covers(&self, id: &str, verdict: &RowFinding) -> bool {
        let RowFinding { command, sources, .. } = verdict;
        let same_facts = !sources.is_empty() && sources.iter().all(|it| self.sources.contains(it));
        self.command == *command && (same_facts || self.ids.iter().any(|it| it == id))
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The rows that have one kind of gap. Only the first few rows are kept as examples.
#[derive(Default)]
pub(super) struct Cause {
    pub rows: u64,
    pub omitted: u64,
    pub cases: Vec<Case>,
}

impl Cause {
    fn add<'a>(&mut self, id: &str, status: Status, of: impl Iterator<Item = &'a RowFinding<'a>>) {
        self.rows += 1;
        if self.rows > if status == Status::Conflict { CONFLICTS_MAX } else { OTHER_GAPS_MAX } {
            self.omitted += 1;
            return;
        }
        for verdict in of {
            let mut case = (self.cases.pop_if(|last| last.covers(id, verdict)))
                .unwrap_or_else(|| Case { command: verdict.command.clone(), ..Case::default() });
            push_new(&mut case.ids, id.into());
            verdict.sources.iter().for_each(|it| push_new(&mut case.sources, it.clone()));
            self.cases.push(case);
        }
    }
}

/// The problems that have one code. Those that sort first are kept, whatever page they came on.
#[derive(Default)]
pub(super) struct Problems {
    pub first: Vec<Problem>,
    pub omitted: u64,
}

impl Problems {
    pub fn count(&self) -> u64 {
        self.first.len() as u64 + self.omitted
    }

    fn add(&mut self, problem: &Problem) {
        self.first.insert(self.first.partition_point(|it| it <= problem), problem.clone());
        if self.first.len() > PROBLEMS_MAX {
            self.first.pop();
            self.omitted += 1;
        }
    }
}

pub(super) struct Totals {
    pub subject: Subject,
    pub rows: u64,
    rows_in_conflict: u64,
    rows_with_other_gaps: u64,
    pub summary: Summary,
    /// The gaps by reason, most serious first.
    pub gaps: BTreeMap<Reason, Cause>,
    /// The problems by code.
    pub problems: BTreeMap<String, Problems>,
}

impl Totals {
    pub fn new(subject: Subject) -> Self {
        let (rows, rows_in_conflict, rows_with_other_gaps, summary, gaps, problems) =
            Default::default();
        Self { subject, rows, rows_in_conflict, rows_with_other_gaps, summary, gaps, problems }
    }

    pub fn add_row(&mut self, id: &str, verdicts: &[RowFinding]) {
        self.rows += 1;
        let mut gaps: Vec<Reason> = Vec::new();
        for &RowFinding { reason, .. } in verdicts {
            self.summary.add(reason.status());
            if reason.status().is_gap() && !gaps.contains(&reason) {
                gaps.push(reason);
                let same = verdicts.iter().filter(|it| it.reason == reason);
                self.gaps.entry(reason).or_default().add(id, reason.status(), same);
            }
        }
        if gaps.iter().any(|it| it.status() == Status::Conflict) {
            self.rows_in_conflict += 1;
        } else if !gaps.is_empty() {
            self.rows_with_other_gaps += 1;
        }
    }

    pub fn add_problem(&mut self, problem: &Problem) {
        self.problems.entry(problem.code.clone()).or_default().add(problem);
    }

    pub fn counted(&self, rows: u64) -> String {
        counted(rows, self.subject.noun())
    }

    pub fn sentence(&self) -> String {
        let lead = match self.subject {
            Subject::Tasks => ". Edges:",
            Subject::Reports => ":",
        };
        format!("{}{lead} {}.", self.counted(self.rows), self.by_status())
    }

    fn by_status(&self) -> String {
        let count = |&status: &Status| format!("{} {status}", self.summary.count(status));
        Status::ALL.iter().map(count).collect::<Vec<_>>().join(", ")
    }

    /// The sentences that open an overview.
    pub fn headlines(&self) -> Vec<String> {
        let mut lines = match self.subject {
            Subject::Reports => vec![self.sentence()],
            Subject::Tasks => {
                let (conflict, other) = (self.rows_in_conflict, self.rows_with_other_gaps);
                let (all, clear) = (self.counted(self.rows), self.rows - conflict - other);
                vec![
                    format!(
                        "{all}: {conflict} in conflict, {other} with other gaps, {clear} with none."
                    ),
                    format!("Edges: {}.", self.by_status()),
                ]
            }
        };
        let problems = self.problems.values().map(Problems::count).sum();
        if problems > 0 {
            lines.push(format!(
                "{} in reading the evidence; see below.",
                counted(problems, "problem")
            ));
        }
        lines
    }

    /// The causes of an overview under their titles, conflicts first.
    pub fn sections(&self) -> impl Iterator<Item = (&'static str, Vec<(Reason, &Cause)>)> {
        let titles = [
            (Status::Conflict, "Conflicts"),
            (Status::Missing, "Missing"),
            (Status::ObserverOnly, "Observed only"),
        ];
        titles.into_iter().filter_map(|(status, title)| {
            let causes = self.gaps.iter().map(|(&reason, cause)| (reason, cause));
            let causes: Vec<_> = causes.filter(|it| it.0.status() == status).collect();
            (!causes.is_empty()).then_some((title, causes))
        })
    }

    /// Returns the sentence that tells a reader how to see what an overview leaves out.
    pub fn where_to_see_more(&self, json_output: &str) -> String {
        match self.subject {
            Subject::Tasks => {
                format!("Name tasks to see them edge by edge, or use {json_output} for every task.")
            }
            Subject::Reports => format!("Use {json_output} for every report, with its sources."),
        }
    }
}
