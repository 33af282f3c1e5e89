//! The columns of a board, and the sums behind charts.

use std::time::Duration;

use tallybook_domain::projection::Consumer;
use tallybook_domain::query::ColumnFilter;
use tallybook_domain::stage::Stage;
use tallybook_domain::view::Column;
use tallybook_engine::query::Trends;

use crate::harness::*;

fn all(stage: Stage) -> ColumnFilter {
    ColumnFilter { stage, search: None, in_conflict: false, after: None, limit: 2 }
}

fn pages(book: &Book, mut filter: ColumnFilter) -> Vec<Vec<u64>> {
    let mut pages = Vec::new();
    loop {
        let column = book.read().column(filter.clone()).unwrap();
        pages.push(column.cards.iter().map(|card| card.task_id.number).collect());
        let Some(next) = column.next else { return pages };
        filter.after = Some(next.to_string());
    }
}

#[test]
fn open_stages_page_from_the_oldest_and_closed_ones_from_the_newest() {
    let book = Book::new();
    (0..7).for_each(|_| drop(book.ok(&operator(), create("task"))));
    [2, 3, 6].into_iter().for_each(|task| drop(book.ok(&operator(), cancel(task))));
    assert_eq!(pages(&book, all(Stage::Inbox)), [[1, 4], [5, 7]]);
    assert_eq!(pages(&book, all(Stage::Cancelled)), [vec![6, 3], vec![2]]);
    assert_eq!(book.read().column(all(Stage::Cancelled)).unwrap().count, 3);
}

#[test]
fn a_long_stage_is_counted_whole_and_searched_only_so_far_at_once() {
    let book = Book::new();
    let hay = (0..Column::EXAMINED_MAX).map(|_| by_operator(create("hay")));
    wait(book.ledger.execute_batch(hay.collect()));
    book.ok(&operator(), create("Needle"));
    assert_eq!(book.read().column(all(Stage::Inbox)).unwrap().count, Column::EXAMINED_MAX + 1);
    let search = ColumnFilter { search: Some("NEEDLE".into()), ..all(Stage::Inbox) };
    assert_eq!(pages(&book, search), [vec![], vec![Column::EXAMINED_MAX as u64 + 1]]);
}

#[test]
fn only_tasks_in_conflict_are_queued() {
    let (book, _) = Book::with_claim();
    book.ok(&operator(), create("two"));
    book.ok(&book.session("other"), claim(2));
    book.ok(&operator(), edit(2, 1, |task| task.title = Some("edited meanwhile".into())));
    assert_eq!(pages(&book, ColumnFilter { in_conflict: true, ..all(Stage::Active) }), [[2]]);
}

#[test]
fn trends_count_the_window_and_no_invalid_claim() {
    let (book, dev) = Book::with_claim();
    book.ok(&dev, action("file.edit", json!({"ok": false})));
    book.pass(2 * 24 * 60 * MINUTE_MS);
    book.ok(&dev, action("tool.call", json!({"ok": false})));
    book.ok(&dev, action("tool.call", json!({})));
    book.ok(&dev, skill(SkillLevel::Bound, json!({})));
    book.ok(&dev, skill(SkillLevel::Invoked, json!({"ok": true})));
    let stranger = operator().in_session("nobody");
    book.send(&stranger, None, action("tool.call", json!({"ok": false}))).unwrap_err();
    let report = book.ok(&dev, done(1));
    book.pass(7 * MINUTE_MS);
    book.ok(&operator(), review(&report, Verdict::Reject));
    book.pass(MINUTE_MS);
    book.ok(&operator(), accept(1));

    let mut trends = Trends::new(book.read().now(), 2);
    let filter = ActivityFilter { consumer: Consumer::Analytics, ..ActivityFilter::default() };
    gather(|each| book.read().activity(&filter, each)).iter().for_each(|event| trends.add(event));
    assert_eq!(trends.days[0].entered, [].into());
    assert_eq!(trends.days[1].entered, [(Stage::Review, 1), (Stage::Done, 1)].into());
    assert_eq!(trends.review_waits, [Duration::from_secs(7 * 60)]);
    assert_eq!((trends.approved, trends.rejected), (1, 1));
    assert_eq!(trends.failures, [("tool.call".into(), 1)].into());
    assert_eq!((trends.outcomes, trends.invalid_claims), (2, 1));
    assert_eq!(trends.skills, [("lint".into(), 1)].into());
}

#[test]
fn trends_count_each_decision_once_whoever_made_it() {
    let (book, dev) = Book::with_claim();
    let lead = book.session("lead");
    book.ok(&dev, done(1));
    book.ok(&lead, reject(1));
    book.ok(&dev, claim(1));
    let second = book.ok(&dev, done(1));
    book.ok(&lead, review(&second, Verdict::Reject));
    book.ok(&operator(), reject(1));
    book.ok(&dev, claim(1));
    book.ok(&dev, Command::EndSession {});
    book.ok(&lead, Command::EndSession {});
    let next = book.session("next");
    book.ok(&next, claim(1));
    book.ok(&next, ask(1, "Which currency?"));
    book.ok(&operator(), answer(1, "Euro"));
    book.ok(&next, claim(1));
    let last = book.ok(&next, done(1));
    book.ok(&operator(), review(&last, Verdict::Approve));
    book.ok(&operator(), accept(1));
    book.ok(&operator(), reopen(1));

    let mut trends = Trends::new(book.read().now(), 1);
    let filter = ActivityFilter { consumer: Consumer::Analytics, ..ActivityFilter::default() };
    gather(|each| book.read().activity(&filter, each)).iter().for_each(|event| trends.add(event));
    assert_eq!((trends.approved, trends.rejected, trends.review_waits.len()), (1, 2, 3));
    // It was created, rejected twice, released by its session's end, answered and reopened.
    assert_eq!(trends.days[0].entered[&Stage::Inbox], 6);
}
