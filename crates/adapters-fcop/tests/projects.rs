//! Small projects of each generation, and the ways in which people save and break them.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha256};
use tallybook_adapters_fcop::read_project;
use tallybook_domain::diagnostic::{Evidence, Reason, Reason::*, diagnose, reconcile};
use tallybook_domain::stage::Stage;
use tempfile::TempDir;

const TASK: &str = "fcop/_lifecycle/review/TASK-20270105-001-PM-to-QA.md";
const REPORT: &str = "fcop/reports/REPORT-20270105-004-QA-to-PM.md";
const REVIEW: &str = "fcop/reviews/REVIEW-20270105-001-PM-on-login.md";
const OWNED: &str = "subject: Login\nref_task: TASK-20270105-001";

fn document(keys: &str) -> Vec<u8> {
    format!("---\n{keys}\n---\nBody\n").into()
}

fn project(files: &[(&str, Vec<u8>)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (path, bytes) in files {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    dir
}

fn read(files: &[(&str, Vec<u8>)]) -> Evidence {
    read_project(project(files).path()).unwrap()
}

/// The reason of each report, and the code of each problem.
fn outcome(report: Vec<u8>) -> (Vec<Reason>, Vec<String>) {
    let result = reconcile(&read(&[(TASK, document("")), (REPORT, report)]));
    let reasons = result.reports.iter().map(|row| row.reason_code).collect();
    (reasons, result.problems.into_iter().map(|it| it.code).collect())
}

fn edges(evidence: &Evidence) -> Vec<Reason> {
    diagnose(evidence, Default::default()).tasks[0].edges.iter().map(|it| it.reason_code).collect()
}

fn resaved(bytes: &[u8]) -> Vec<Vec<u8>> {
    let text = std::str::from_utf8(bytes).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let others =
        [format!("\n{text}"), format!("\u{feff}{marked}"), text.replace('\n', "\r"), marked];
    [bytes.into(), little, big].into_iter().chain(others.map(Vec::from)).collect()
}

#[test]
fn the_way_a_report_is_saved_changes_nothing() {
    let spellings = [
        OWNED,
        "ref_task: [[TASK-20270105-001]]",
        "ref_task: [TASK-20270105-001](../tasks/TASK-20270105-001-PM-to-QA.md)",
        "ref_task: **TASK-20270105-001**",
        "ref_task: “TASK-20270105-001”",
        "subject: 登录\nref_task：TASK-20270105-001",
        "ref_task:TASK-20270105-001",
        "  subject: Login\n  ref_task :\tTASK-20270105-001",
        "Ref_Task: task-20270105-001  # the login",
        "subject: [WIP] Fix: login\nref_task: TASK-20270105-001",
        r"task_ref: fcop\tasks\TASK-20270105-001-PM-to-QA.md",
        "task_id: REPORT-20270105-004\nin_reply_to: TASK-20270105-001 (login)",
    ];
    let not_utf8 = [document(OWNED), vec![0xff]].concat();
    for bytes in spellings.iter().flat_map(|keys| resaved(&document(keys))).chain([not_utf8]) {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(outcome(bytes), (vec![ReportTaskStableKeyMatch], vec![]), "{shown}");
    }
}

#[test]
fn only_ownership_keys_own() {
    for (keys, reason) in [
        ("references: [TASK-20270105-001]", ReportCitesTaskOnly),
        ("ref_task: TASK-20270105-001, TASK-20270105-002", ReportTaskKeyMismatch),
        ("ref_task: TASK-20270105-001, not TASK-20270105-002", ReportTaskStableKeyMatch),
        ("parent: TASK-20270105-001", ReportTaskKeyMissing),
        ("task_id: TASK-20270105-001\nsource_task_id: TASK-20270105-002", ReportTaskKeyMismatch),
    ] {
        assert_eq!(outcome(document(keys)).0, [reason]);
    }
}

#[test]
fn a_bad_file_is_a_located_problem() {
    for (bytes, code) in [
        (b"no keys".to_vec(), "front_matter_missing"),
        (b"---\na: b\n".to_vec(), "malformed"),
        (document(&format!("a: {}", "[".repeat(5000))), "malformed"),
        (document(&"a: b\n".repeat(220_000)), "limit_exceeded"),
        (vec![b' '; (16 << 20) + 1], "limit_exceeded"),
    ] {
        assert_eq!(outcome(bytes).1, [code]);
    }
    let evidence = read(&[(REPORT, document(&format!("{OWNED}\nrelated: \"open")))]);
    assert!(evidence.reports[0].task_id.is_some());
    assert_eq!(evidence.problems[0].path, REPORT);
    assert!(evidence.problems[0].message.starts_with("line 4"), "{:?}", evidence.problems);
}

#[test]
fn folders_give_the_stage() {
    for (folder, named, stage) in [
        ("docs/agents/tasks", "", Stage::Active),
        ("fcop/log/tasks", "fcop", Stage::Archive),
        ("fcop/tasks/_archive/2027-01", "", Stage::Archive),
        ("fcop/history/2027-01-05/TASK-20270105-001", "", Stage::Archive),
        ("fcop/_lifecycle/done", "fcop/_lifecycle/done", Stage::Done),
        ("log/team", "log/team", Stage::Active),
    ] {
        let dir = project(&[(&format!("{folder}/TASK-20270105-001-PM-to-QA.md"), document(""))]);
        assert_eq!(
            read_project(&dir.path().join(named)).unwrap().tasks[0].stage,
            stage,
            "{folder}"
        );
    }
}

#[test]
fn fcop_4_pins_a_report_but_not_its_encoding() {
    let report = document("version: 4\nsubject_ref: TASK-a\nattempt_id: two");
    let digest: String = Sha256::digest(&report).iter().map(|it| format!("{it:02x}")).collect();
    let task = document(&format!(
        "version: 4\ntransitions:\n- {{to: active, attempt_id: one}}\n\
         - {{to: active, attempt_id: two}}\n\
         - {{to: review, evidence_ref: [REPORT-b], evidence_digest: [{digest}]}}"
    ));
    let review = document("version: 4\nreview_kind: acceptance\nreferences: [REPORT-b]");
    let with = |report| {
        edges(&read(&[
            ("fcop/_lifecycle/review/TASK-a.md", task.clone()),
            ("fcop/cold/TASK-a.md", task.clone()),
            ("fcop/reports/REPORT-b.md", report),
            ("fcop/reviews/REVIEW-c.md", review.clone()),
        ]))
    };
    for bytes in resaved(&report) {
        assert_eq!(with(bytes)[4..6], [ReportTaskStableKeyMatch, ReportReviewStableKeyMatch]);
    }
    assert_eq!(with([report, b"More".into()].concat())[4], EvidenceDigestMismatch);
}

#[test]
fn codeflowmu_documents_are_anchored() {
    let submitted = "transitions:\n- {action: submit_review, report: REPORT-20270105-004.md}";
    let evidence = read(&[
        (TASK, document(submitted)),
        (REPORT, document(OWNED)),
        (REVIEW, document("subject_id: REPORT-20270105-004-QA-to-PM\ntask_id: TASK-20270105-009")),
        (
            "fcop/internal/eval/OBSERVATION-20270105-001.md",
            document("main_task_id: TASK-20270105-001"),
        ),
        (".codeflowmu/dispatch/dispatch-state.json", b"{}".into()),
    ]);
    assert_eq!(
        edges(&evidence)[4..],
        [ReportTaskStableKeyMatch, ReviewTaskMismatch, EvalNamesNoReview]
    );
    assert_eq!(evidence.problems, []);
}

#[test]
fn a_folder_without_documents_is_an_error() {
    let dir = project(&[("task-ideas.md", b"notes".into())]);
    let code = |path| read_project(&dir.path().join(path)).unwrap_err().code();
    assert_eq!(
        ["", "absent", "task-ideas.md"].map(code),
        ["not_found", "not_found", "invalid_input"]
    );
}

#[cfg(unix)]
#[test]
fn links_neither_leave_the_project_nor_repeat_documents() {
    let (outside, dir) = (project(&[(REPORT, document(OWNED))]), project(&[(TASK, document(""))]));
    std::os::unix::fs::symlink(outside.path(), dir.path().join("fcop/out")).unwrap();
    std::os::unix::fs::symlink(dir.path(), dir.path().join("fcop/loop")).unwrap();
    let evidence = read_project(dir.path()).unwrap();
    assert_eq!((evidence.tasks.len(), evidence.reports.len()), (1, 0));
    assert_eq!(evidence.problems[0].code, "link_not_followed");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_front_matter_gives_a_row_or_a_problem(keys in "[-a:é&*\\[\\]{}\"'|>#!? \t\r\n]{0,40}") {
        let (rows, problems) = outcome(document(&keys));
        prop_assert!(rows.len() == 1 || problems.len() == 1);
    }
}

#[test]
fn a_shared_short_id_is_a_conflict_only_where_a_key_uses_it() {
    let (asked, answered) = ("TASK-20270105-001-PM-to-DEV", "TASK-20270105-001-DEV-to-PM");
    let conflicts = |more: &[(&str, Vec<u8>)]| {
        let paths = [asked, answered].map(|id| format!("docs/agents/tasks/{id}.md"));
        let tasks = paths.each_ref().map(|path| (path.as_str(), document("sender: PM")));
        let diagnosis = diagnose(&read(&[&tasks, more].concat()), Default::default());
        let edges = diagnosis.tasks.iter().flat_map(|task| &task.edges);
        edges.filter(|edge| edge.reason_code == TaskIdAmbiguous).count()
    };
    let report = "docs/agents/reports/REPORT-20270105-002-DEV-to-PM.md";
    assert_eq!(conflicts(&[]), 0);
    assert_eq!(conflicts(&[(report, document(&format!("ref_task: {asked}")))]), 0);
    assert_eq!(conflicts(&[(report, document("ref_task: TASK-20270105-001"))]), 2);
    let eval = "docs/agents/internal/eval/OBSERVATION-20270105-001-pm-summary.md";
    assert_eq!(conflicts(&[(eval, document("main_task_id: TASK-20270105-001"))]), 2);
    let copy = format!("docs/agents/log/tasks/{asked}.md");
    assert_eq!(conflicts(&[(&copy, document("sender: PM"))]), 2);
}
