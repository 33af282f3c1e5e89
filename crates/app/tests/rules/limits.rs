use crate::harness::*;

#[test]
fn each_limit_admits_its_value_and_refuses_one_more() {
    type Fill = fn(&mut TaskFields, usize);
    let cases: [(usize, Fill); 4] = [
        (1_000, |task, size| task.title = Some("中".repeat(size))),
        (128, |task, size| task.thread = Some("中".repeat(size))),
        (1 << 20, |task, size| task.body = Some("a".repeat(size))),
        (1_000, |task, size| task.labels = (0..size).map(|n| n.to_string()).collect()),
    ];
    let book = Book::new();
    for (limit, fill) in cases {
        book.ok(&operator(), create_with(|task| fill(task, limit)));
        let past = create_with(|task| fill(task, limit + 1));
        assert_eq!(book.refused(&operator(), past), LimitExceeded);
    }
    let keyed = |key: &str| book.send(&operator(), Some(key), create("a")).err().map(|it| it.code);
    assert_eq!(keyed(&"k".repeat(255)), None);
    assert_eq!(keyed(&"k".repeat(256)), Some(LimitExceeded));
    assert_eq!(keyed("a b"), Some(InvalidInput));
}

#[test]
fn a_blank_title_and_a_control_character_are_refused() {
    let book = Book::new();
    assert_eq!(book.refused(&operator(), create(" \r\n")), InvalidInput);
    let label = create_with(|task| task.labels = vec!["a\tb".into()]);
    assert_eq!(book.refused(&operator(), label), InvalidInput);
}

#[test]
fn raw_too_long_or_too_deep_is_marked_as_cut_and_can_be_read() {
    let (book, dev) = Book::with_claim();
    let deepest_that_parses = ("[".repeat(127) + &"]".repeat(127)).parse().unwrap();
    for payload in [json!("a".repeat(70_000)), deepest_that_parses] {
        let event = book.ok(&dev, action("tool.call", payload));
        assert_eq!(book.ok(&operator(), raw(&event))["raw"]["cut"], true);
    }
}

#[test]
fn a_payload_past_its_limit_is_refused() {
    let json = format!("\"{}\"", "a".repeat(64 << 20));
    assert_eq!(Payload::parse(&json).unwrap_err().code, LimitExceeded);
}

#[test]
fn a_task_is_shown_in_bounded_room_however_much_was_written() {
    let (book, dev) = Book::with_claim();
    let body = Some("x".repeat(1 << 20));
    for _ in 0..6 {
        book.ok(
            &dev,
            Command::Report(SubmitReport {
                task_id: "1".into(),
                outcome: None,
                body: body.clone(),
            }),
        );
    }
    let shown = book.task(1);
    let reports = shown["reports"].as_array().unwrap();
    let has_body: Vec<_> = reports.iter().map(|report| report["body"].is_string()).collect();
    assert_eq!(has_body, [false, false, false, false, true, true]);
    assert_eq!(shown["truncated"], true);
    let oldest = text(&reports[0]["report_id"]).parse().ok();
    assert_eq!(book.read().task_with_text_of("1", oldest).unwrap().reports[0].body, body);
}
