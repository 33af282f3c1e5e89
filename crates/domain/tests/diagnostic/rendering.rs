use insta::assert_snapshot;
use serde_json::Value;
use tallybook_domain::diagnostic::*;

use crate::{chain, checks, gaps, now};

#[test]
fn text_and_markdown() {
    let mut one = chain();
    one.tasks[0].revision = Some(3);
    assert_snapshot!("one_task", diagnose(&one, now()).to_text());
    assert_snapshot!("tasks", diagnose(&gaps(), now()).to_text());
    assert_snapshot!("tasks_markdown", diagnose(&gaps(), now()).to_markdown());
    assert_snapshot!("reports", reconcile(&gaps()).to_text());
}

#[test]
fn written_json_is_the_serialised_result() {
    let parse = |text: String| serde_json::from_str::<Value>(&text).unwrap();
    for evidence in [Evidence::default(), chain(), gaps(), checks()] {
        let (tasks, reports) = (diagnose(&evidence, now()), reconcile(&evidence));
        assert_eq!(parse(tasks.to_json()), serde_json::to_value(&tasks).unwrap());
        assert_eq!(parse(reports.to_json()), serde_json::to_value(&reports).unwrap());
    }
    assert_snapshot!("one_task_json", diagnose(&chain(), now()).to_json());
}

#[test]
fn pages_give_the_bytes_of_the_whole() {
    let evidence = Evidence { problems: vec![], ..gaps() };
    for &format in Format::ALL {
        let (mut writer, mut out) = (DiagnosisWriter::new(format, crate::STYLED), String::new());
        for task in &evidence.tasks {
            writer.push(&diagnose_tasks(&evidence, &[&task.task_id], now()).unwrap(), &mut out);
        }
        writer.finish(&mut out);
        assert_eq!(out, diagnose(&evidence, now()).render(format, crate::STYLED));
        assert!(out.contains(NOTICE));
        assert_eq!(out.contains('\x1b'), format == Format::Text);
    }
}

#[test]
fn users_text_stays_text() {
    for evidence in [chain(), gaps()] {
        let json = serde_json::to_string(&evidence).unwrap();
        let odd = r"\u001b[2J<b>|";
        let json = ["T-", "R-", "event", "reports/"]
            .iter()
            .fold(json, |json, text| json.replace(text, &format!("{odd}{text}")));
        let evidence: Evidence = serde_json::from_str(&json).unwrap();
        let (tasks, reports) = (diagnose(&evidence, now()), reconcile(&evidence));
        for text in [tasks.to_text(), reports.to_text()] {
            assert!(!text.contains('\x1b') && text.contains(r"\u{1b}[2J"));
        }
        for markdown in [tasks.to_markdown(), reports.to_markdown()] {
            assert!(!markdown.contains("<b>") && markdown.contains(r"\[2J\<b\>\|"));
        }
    }
}
