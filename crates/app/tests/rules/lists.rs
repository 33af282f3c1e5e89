use crate::harness::*;

#[test]
fn next_takes_the_most_urgent_then_the_oldest_that_suits_the_role() {
    use Priority::*;
    let book = Book::new();
    for (priority, to) in [(P2, None), (P1, Some("qa")), (P0, Some("dev")), (P1, None)] {
        let terms = (Some(priority), to.map(Into::into));
        book.ok(&operator(), create_with(|task| (task.priority, task.to) = terms));
    }
    assert_eq!(book.ready(), [3, 2, 4, 1]);
    let qa =
        || book.start(StartSession { agent: "q".into(), role: Some("Qa".into()), thread: None });
    for number in [2, 4, 1] {
        assert_eq!(book.ok(&qa(), claim_next())["task_id"], book.task(number)["task_id"]);
    }
    assert_eq!(book.refused(&qa(), claim_next()), NothingReady);
    assert_eq!(book.refused(&qa(), claim(3)), RoleMismatch);
}

#[test]
fn filters_match_whole_labels_and_search_bodies_in_any_case() {
    let book = Book::new();
    for (label, body) in [("ui", "Été"), ("ui/web", "hiver")] {
        let terms = (vec![label.into()], Some(body.into()));
        book.ok(&operator(), create_with(|task| (task.labels, task.body) = terms));
    }
    assert_eq!(book.list(TaskFilter { label: Some("ui".into()), ..Default::default() }), [1]);
    assert_eq!(book.list(TaskFilter { search: Some("éTÉ".into()), ..Default::default() }), [1]);
}

#[test]
fn lists_longer_than_a_page_lose_and_repeat_nothing() {
    let book = Book::new();
    let priority = |number: u64| Priority::ALL[number as usize % 4];
    let mut numbers: Vec<u64> = (1..=1_010).collect();
    let tasks = numbers.iter().map(|&n| create_with(|task| task.priority = Some(priority(n))));
    wait(book.ledger.execute_batch(tasks.map(by_operator).collect()));
    assert_eq!(book.list(TaskFilter::default()), numbers);
    assert_eq!(book.cards(TaskFilter::default(), 1_001).len(), 1_001);
    let events = book.events(ActivityFilter { limit: 1_005, ..Default::default() });
    assert_eq!(Vec::from_iter(events.iter().map(|it| it["seq"].as_u64().unwrap())), numbers[5..]);
    numbers.sort_by_key(|&number| priority(number));
    assert_eq!(book.ready(), numbers);
}

#[test]
fn a_task_is_marked_truncated_only_when_something_is_left_out() {
    let (book, dev) = Book::with_claim();
    for _ in 0..200 {
        book.ok(&dev, progress(1));
    }
    book.ok(&dev, edit(1, 1, |task| task.body = Some("edits displace no report".into())));
    assert_eq!(book.task(1)["reports"].as_array().unwrap().len(), 200);
    assert_eq!(book.task(1)["truncated"], false);
    book.ok(&dev, progress(1));
    assert_eq!(book.task(1)["truncated"], true);
}

#[test]
fn a_list_as_json_has_every_card_over_pages_and_filters() {
    let book = Book::new();
    for number in 0..450 {
        let labels = (0..if number % 7 == 0 { 60 } else { number % 2 }).map(|it| format!("l{it}"));
        book.ok(&operator(), create_with(|new| new.labels = labels.collect()));
    }
    let labelled = TaskFilter { label: Some("l0".into()), ..TaskFilter::default() };
    let later = TaskFilter { after: Some("20".into()), ..TaskFilter::default() };
    for (filter, limit) in [(TaskFilter::default(), usize::MAX), (labelled, 999), (later, 401)] {
        let listed = gather(|each| book.read().listed_tasks(&filter, limit, each));
        let parsed = listed.iter().map(|it| serde_json::from_str::<TaskCard>(&it.card).unwrap());
        assert_eq!(Vec::from_iter(parsed), book.cards(filter, limit));
    }
}
