//! Each case changes one thing in a chain whose check passed on the reported files.

use insta::assert_snapshot;
use tallybook_domain::diagnostic::{Reason::*, *};
use tallybook_domain::gate::FinishedRun;
use tallybook_domain::stage::Stage;
use tallybook_domain::test_results::{TestCounts, TestResults};

use crate::{chain, checks, id, now};

type Change = fn(&mut Evidence);

fn run(e: &mut Evidence) -> &mut CheckRun {
    e.checks[0].run.as_mut().unwrap()
}

fn changed(change: Change) -> Evidence {
    let mut e = chain();
    (e.reports[0].done, e.reports[0].tree) = (true, id("aa"));
    let run = CheckRun {
        attempt_id: id("a-1"),
        exit_code: Some(0),
        tree_before: id("aa"),
        tree_after: id("aa"),
        source: "event 4".into(),
        ..CheckRun::default()
    };
    e.checks.push(Check { task_id: "t-1".into(), check: "cargo test".into(), run: Some(run) });
    change(&mut e);
    e
}

/// The reason, and the exit status that the edge shows.
#[rustfmt::skip]
pub const CASES: &[(Reason, Option<i64>, Change)] = &[
    (ReportNotAvailable, Some(0), |e| e.reports.clear()),
    (ReportNotAvailable, None, |e| { e.reports.clear(); e.checks[0].run = None }),
    (CheckNotRun, None, |e| e.checks[0].run = None),
    (CheckNotRun, None, |e| run(e).attempt_id = id("A-0")),
    (CheckOutcomeUnknown, None, |e| (run(e).exit_code, run(e).tree_after) = (None, None)),
    (ReportContradictsCheck, Some(1), |e| run(e).exit_code = Some(1)),
    (ReportContradictsCheck, Some(-1), |e| (run(e).exit_code, e.reports[0].tree) = (Some(-1), id("bb"))),
    (ReportContradictsCheck, Some(1), |e| (run(e).exit_code, e.reports[0].tree) = (Some(1), None)),
    (CheckTreeUnseen, Some(0), |e| run(e).tree_before = None),
    (CheckTreeUnseen, Some(0), |e| run(e).tree_after = None),
    (CheckTreeUnseen, Some(0), |e| (run(e).tree_before, e.reports[0].tree) = (id("bb"), None)),
    (CheckTreeUnseen, Some(0), |e| (run(e).tree_before, run(e).tree_after, e.reports[0].tree) = (None, None, None)),
    (CheckStale, Some(0), |e| e.reports[0].tree = id("bb")),
    (CheckStale, Some(0), |e| run(e).tree_before = id("bb")),
    (CheckStale, Some(0), |e| run(e).tree_after = id("bb")),
    (CheckRanOnReportedTree, Some(0), |_| {}),
    (CheckRanOnReportedTree, Some(2), |e| (run(e).exit_code, e.reports[0].done) = (Some(2), false)),
];

#[test]
fn the_edge_the_judge_and_the_gate_agree_on_each_row() {
    for (case, &(reason, exit_code, change)) in CASES.iter().enumerate() {
        let e = changed(change);
        assert_eq!(judge_check(e.checks[0].run.as_ref(), e.reports.first()), reason, "case {case}");
        let diagnosis = diagnose(&e, now());
        let [edge] = &diagnosis.tasks[0].edges[7..] else { panic!("case {case}") };
        assert_eq!((edge.edge, &edge.check), (EdgeKind::ReportToCheck, &id("cargo test")));
        assert_eq!((edge.reason_code, edge.exit_code), (reason, exit_code), "case {case}");
        if reason != ReportNotAvailable {
            assert_eq!(diagnosis.fails(FailOn::Missing), reason != CheckRanOnReportedTree);
            assert_eq!(diagnosis.fails(FailOn::Conflict), reason == ReportContradictsCheck);
        }
    }
}

#[test]
fn only_the_current_attempt_counts() {
    let cases: [(Reason, Change); 2] = [
        (CheckNotRun, |e| (run(e).attempt_id, e.reports[0].attempt_id) = (id("A-0"), None)),
        (ReportNotAvailable, |e| e.tasks[0].stage = Stage::Inbox),
    ];
    for (reason, change) in cases {
        let edge = &diagnose(&changed(change), now()).tasks[0].edges[7];
        assert_eq!((edge.reason_code, edge.exit_code), (reason, None));
    }
}

#[test]
fn checks_are_gathered_and_their_order_never_shows() {
    let mut reversed = Evidence::default();
    reversed.append(checks());
    reversed.checks.reverse();
    assert_eq!(diagnose(&reversed, now()), diagnose(&checks(), now()));
}

#[test]
fn every_rendering_names_the_check() {
    let (all, one) =
        (diagnose(&checks(), now()), diagnose_tasks(&checks(), &["2"], now()).unwrap());
    assert_snapshot!("many", all.to_text() + &all.to_markdown());
    assert_snapshot!("one", one.to_text() + &one.to_markdown() + &one.to_json());
}

#[test]
fn a_command_stays_text() {
    let mut evidence = checks();
    evidence.checks.iter_mut().for_each(|it| it.check = "\x1b[2J<b>|`".into());
    for ids in [&[][..], &["2"]] {
        let diagnosis = diagnose_tasks(&evidence, ids, now()).unwrap();
        let (text, markdown) = (diagnosis.to_text(), diagnosis.to_markdown());
        assert!(!text.contains('\x1b') && text.contains(r"\u{1b}[2J"));
        assert!(!markdown.contains("<b>") && markdown.contains(r"\[2J\<b\>\|\`"));
    }
}

#[test]
fn a_linked_check_has_a_tick_only_if_it_passed() {
    for (exit_code, passed, failed, failure) in [
        (0, 3, 0, None),
        (1, 3, 0, Some("failed")),
        (0, 3, 1, Some("failed")),
        (0, 0, 0, Some("ran no tests")),
    ] {
        let mut e = changed(|e| e.reports[0].done = false);
        let counts = TestCounts { passed, failed, skipped: 0 };
        (run(&mut e).exit_code, run(&mut e).tests) = (Some(exit_code), Some(counts));
        run(&mut e).failed_tests = vec!["<b>\x1b".into(); failed as usize];
        let one = diagnose_tasks(&e, &["t-1"], now()).unwrap();
        assert_eq!(one.tasks[0].edges[7].status, Status::Linked);
        let tests = TestResults { counts: Some(counts), ..TestResults::default() };
        let in_gate = FinishedRun { exit_code, tests, ..FinishedRun::default() }.result();
        assert_eq!(failure.unwrap_or("passed"), in_gate.in_words());
        for n in 2..=4 {
            e.tasks.push(Task { task_id: format!("t-{n}"), ..e.tasks[0].clone() });
        }
        let many = diagnose(&e, now());

        let mark = if failure.is_some() { '✗' } else { '✓' };
        assert!(one.to_text().contains(&format!("{mark} report_to_check")), "{}", one.to_text());
        assert!(many.to_text().contains(&format!("checks {mark}")), "{}", many.to_text());
        assert!(one.to_text().contains(&format!("(exit {exit_code}; {counts}")));
        assert_eq!(one.to_text().contains(r": <b>\u{1b})"), failed > 0);
        for markdown in [one.to_markdown(), many.to_markdown()] {
            let said = markdown.split_once("linked, but it **").and_then(|it| it.1.split_once('*'));
            assert_eq!(said.map(|it| it.0), failure);
            assert!(markdown.contains(&counts.to_string()) && !markdown.contains("<b>"));
        }
    }
}
