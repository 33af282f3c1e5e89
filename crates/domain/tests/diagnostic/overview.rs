//! Results with too many rows to list.

use insta::assert_snapshot;
use tallybook_domain::diagnostic::*;
use tallybook_domain::stage::Stage;

use crate::{id, now};

/// Tasks with a report each, of which some are in conflict and some have other gaps.
fn project(size: usize) -> Evidence {
    use RecordKind::*;
    let mut e = Evidence {
        not_recorded: vec![Attempts, Leases, Executions, Actions, Reviews, Evals],
        current_report: CurrentReport::Unmarked,
        ..Evidence::default()
    };
    for n in 1..=size {
        let (task_id, source) = (format!("T-{n}"), format!("tasks/{n}.md"));
        let (report_id, path) = (format!("R-{n}"), Some(format!("reports/{n}.md")));
        let mut report = Report { report_id, path, task_id: id(&task_id), ..Report::default() };
        match n % 40 {
            0 => report.also_stated.push(Ownership {
                by: Witness::Ledger,
                task_id: "T-0".into(),
                source: format!("index.csv:{n}"),
                ..Ownership::default()
            }),
            1..=3 => report.task_id = None,
            4 => report.cites.extend(report.task_id.take()),
            _ => {}
        }
        e.reports.push(report);
        e.tasks.push(Task { task_id, stage: Stage::Done, source, ..Task::default() });
    }
    e
}

fn unreadable(n: usize) -> Problem {
    Problem { path: format!("{n:05}.md"), code: "unreadable".into(), message: "denied".into() }
}

#[test]
fn totals_and_conflicts_lead_and_the_rest_is_grouped() {
    let mut e = project(119);
    e.tasks.push(Task { source: "copy/7.md".into(), ..e.tasks[6].clone() });
    e.checks.push(Check { task_id: "T-9".into(), check: "cargo test".into(), run: None });
    e.problems = (0..12).map(unreadable).collect();
    let (tasks, reports) = (diagnose(&e, now()), reconcile(&e));
    assert_snapshot!("tasks", tasks.to_text() + &tasks.to_markdown());
    assert_snapshot!("reports", reports.to_text() + &reports.to_markdown());
}

#[test]
fn a_hundred_rows_are_listed_and_more_are_not() {
    for (size, listed) in [(100, true), (101, false)] {
        let e = project(size);
        for format in [Format::Text, Format::Markdown] {
            assert_eq!(diagnose(&e, now()).render(format, Theme::PLAIN).contains("T-99"), listed);
            assert_eq!(reconcile(&e).render(format, Theme::PLAIN).contains("R-99"), listed);
        }
    }
}

#[test]
fn text_stops_growing_and_json_keeps_everything() {
    let of_size = |size| {
        let problems = (0..size).map(unreadable).collect();
        diagnose(&Evidence { problems, ..project(size) }, now())
    };
    let (large, larger) = (of_size(1000), of_size(3000));
    for format in [Format::Text, Format::Markdown] {
        let [large, larger] = [&large, &larger].map(|it| it.render(format, Theme::PLAIN));
        assert_eq!(large.lines().count(), larger.lines().count());
        assert!(larger.contains("… and 55 more"), "75 conflicts, of which 20 are shown");
    }
    let json: serde_json::Value = serde_json::from_str(&large.to_json()).unwrap();
    assert_eq!(json, serde_json::to_value(&large).unwrap());
}

#[test]
fn page_cuts_do_not_change_the_bytes() {
    for size in [100, 101, 250] {
        let problems = (0..size).map(unreadable).collect();
        let whole = diagnose(&Evidence { problems, ..project(size) }, now());
        for (&format, cut) in Format::ALL.iter().flat_map(|it| [1, 3, 100].map(|cut| (it, cut))) {
            let (mut writer, mut out) =
                (DiagnosisWriter::new(format, crate::STYLED), String::new());
            let mut page = whole.clone();
            for (tasks, problems) in whole.tasks.chunks(cut).zip(whole.problems.chunks(cut)) {
                (page.tasks, page.problems) = (tasks.into(), problems.into());
                writer.push(&page, &mut out);
            }
            writer.finish(&mut out);
            assert_eq!(out, whole.render(format, crate::STYLED), "{size} tasks in pages of {cut}");
        }
    }
}

#[test]
fn users_text_stays_text() {
    let mut e = project(120);
    e.checks.push(Check { task_id: "T-9".into(), check: "T-est".into(), run: None });
    e.problems = (0..12).map(|_| Problem { code: "T-".into(), ..unreadable(0) }).collect();
    let json = serde_json::to_string(&e).unwrap().replace("T-", r"\u001b[2J<b>T-");
    let diagnosis = diagnose(&serde_json::from_str(&json).unwrap(), now());
    let (text, markdown) = (diagnosis.to_text(), diagnosis.to_markdown());
    assert!(!text.contains('\x1b') && text.contains(r"\u{1b}[2J"));
    assert!(!markdown.contains("<b>") && markdown.contains(r"\[2J\<b\>"));
}
