//! One JSON document with a row on each line, so that snapshots of it diff well.

use serde::Serialize;

use super::layout::Layout;
use super::totals::{Subject, Totals};
use crate::diagnostic::{NOTICE, Problem, ReportRow, TaskDiagnosis};

#[derive(Default)]
pub(super) struct Json {
    problems: Vec<Problem>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results hold only strings, numbers and lists")
}

fn row(value: &impl Serialize, first: bool, out: &mut String) {
    *out += if first { "\n" } else { ",\n" };
    *out += &json(value);
}

impl Layout for Json {
    fn open(&self, subject: Subject, out: &mut String) {
        let (notice, noun) = (json(&NOTICE), subject.noun());
        *out += &format!(r#"{{"diagnostic_only":true,"notice":{notice},"{noun}s":["#);
    }

    fn task_in_detail(&self, task: &TaskDiagnosis, first: bool, out: &mut String) {
        row(task, first, out);
    }

    fn task(&self, task: &TaskDiagnosis, first: bool, out: &mut String) {
        row(task, first, out);
    }

    fn report(&self, report: &ReportRow, first: bool, out: &mut String) {
        row(report, first, out);
    }

    fn problem(&mut self, problem: &Problem) {
        self.problems.push(problem.clone());
    }

    fn close(&self, totals: &Totals, out: &mut String) {
        let (summary, problems) = (json(&totals.summary), json(&self.problems));
        *out += &format!("\n],\"summary\":{summary},\"problems\":{problems}}}\n");
    }
}
