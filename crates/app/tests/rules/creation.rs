use proptest::prelude::*;

use crate::harness::*;

#[test]
fn a_retry_gets_the_first_result_and_the_present_stage_under_any_session() {
    let book = Book::new();
    let first = book.send(&book.session("pm"), Some("k"), create("a")).unwrap();
    book.ok(&operator(), cancel(1));
    let retry = book.send(&book.session("pm"), Some("k"), create("a")).unwrap();
    let mut expected = first;
    expected["disposition"] = json!("reused");
    expected["action_taken"] = json!(false);
    expected["stage"] = json!("cancelled");
    assert_eq!(retry, expected);
    assert_eq!(json!(book.read().submission("k").unwrap()), expected);
}

#[test]
fn a_conflict_names_what_differs_and_changes_nothing() {
    let book = Book::new();
    book.send(&operator(), Some("k"), create("a")).unwrap();
    for (command, field) in [(create("b"), "title"), (cancel(1), "command")] {
        let error = book.send(&operator(), Some("k"), command).unwrap_err();
        assert_eq!((error.code, &error.details["fields"]), (SubmissionConflict, &json!([field])));
    }
    assert_eq!(book.records().len(), 1);
}

#[test]
fn a_refusal_leaves_its_key_free_and_two_sessions_never_share_one() {
    let (book, dev) = Book::with_claim();
    let qa = book.session("qa");
    assert_eq!(book.send(&qa, Some("k"), claim(1)).unwrap_err().code, LeaseHeld);
    assert_eq!(book.send(&operator(), Some("k"), claim(1)).unwrap_err().code, InvalidClaim);
    assert_eq!(book.send(&dev, Some("k"), claim(1)).unwrap()["disposition"], "created");
    let error = book.send(&qa, Some("k"), claim(1)).unwrap_err();
    assert_eq!(error.details["fields"], json!(["session"]));
}

#[test]
fn numbers_count_across_days_whatever_the_clock_says() {
    let book = Book::new();
    assert_eq!(book.ok(&operator(), create("a"))["task_id"], "TASK-20270102-001");
    book.pass(24 * 60 * MINUTE_MS);
    assert_eq!(book.ok(&operator(), create("a"))["task_id"], "TASK-20270103-002");
    book.pass(-48 * 60 * MINUTE_MS);
    assert_eq!(book.ok(&operator(), create("a"))["task_id"], "TASK-20270101-003");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_spelling_of_a_request_is_reused(
        lines in prop::collection::vec("[aé中][aé中 ]{0,5}", 1..4),
        line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
        accent in prop::sample::select(vec!["é", "e\u{301}"]),
        title in "\u{feff}? ?café ?(\r?\n)?",
        trailing in 0..3_usize,
        labels in Just(vec!["x", "y", "é", "x"]).prop_shuffle(),
        role in "[qQ][aA]",
        after in "1|task-20270102-001|TASK-20270102-001",
        priority in prop::option::of(Just(Priority::P2)),
    ) {
        let book = Book::new();
        book.ok(&operator(), create("earlier"));
        let clean = create_with(|task| {
            (task.title, task.body) = (Some("café".into()), Some(lines.join("\n")));
            task.labels = vec!["x".into(), "y".into(), "é".into()];
            (task.to, task.after) = (Some("QA".into()), vec!["1".into()]);
        });
        let spell = |text: &str| text.replace('é', accent);
        let respelt = create_with(|task| {
            task.title = Some(spell(&title));
            task.body = Some(spell(&lines.join(line_end)) + &line_end.repeat(trailing));
            task.labels = labels.into_iter().map(spell).collect();
            (task.to, task.after, task.priority) = (Some(role), vec![after], priority);
        });
        book.send(&operator(), Some("k"), clean)?;
        prop_assert_eq!(&book.send(&operator(), Some("k"), respelt)?["disposition"], "reused");
    }
}
