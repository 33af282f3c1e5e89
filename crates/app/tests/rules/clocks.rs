//! A clock that is wrong for a while, in either direction.

use tallybook_domain::request::{ClaimTask, Command};

use crate::harness::*;

fn while_off_by<T>(book: &Book, ms: i64, act: impl FnOnce() -> T) -> T {
    book.pass(ms);
    let result = act();
    book.pass(-ms);
    result
}

fn has_raw(book: &Book, event: &Value) -> bool {
    !book.ok(&operator(), raw(event))["raw"].is_null()
}

#[test]
fn time_waits_for_a_clock_that_is_slightly_behind() {
    let (book, _) = Book::with_claim();
    let before = book.last_event();
    book.pass(-5 * MINUTE_MS);
    book.ok(&operator(), create("two"));
    assert_eq!((&book.last_event()["at"], book.records().len()), (&before["at"], 4));
}

#[test]
fn a_lease_renewed_by_a_clock_far_ahead_lasts_one_term_from_its_return() {
    let (book, dev) = Book::with_claim();
    let rival = book.session("rival");
    while_off_by(&book, YEAR_MS, || book.ok(&dev, progress(1)));
    assert_eq!(book.send(&rival, None, claim(1)).unwrap_err().code, LeaseHeld);
    assert_eq!(book.last_event()["event_type"], "ledger.clock_stepped_back");
    book.pass(30 * MINUTE_MS - 1);
    assert_eq!(book.refused(&rival, claim(1)), LeaseHeld);
    book.pass(1);
    assert_eq!(book.ready(), [1]);
    assert_eq!(book.ok(&rival, claim(1))["expires_at"], "2027-01-02T13:00:00.000Z");
    assert_eq!(book.flaws(None), []);
}

#[test]
fn a_clock_far_behind_costs_nobody_a_lease() {
    let (book, dev) = Book::with_claim();
    let (late, rival) = (book.session("late"), book.session("rival"));
    book.ok(&operator(), create("two"));
    while_off_by(&book, -YEAR_MS, || {
        assert_eq!(book.send(&rival, None, claim(1)).unwrap_err().code, LeaseHeld);
        book.ok(&dev, progress(1));
        book.ok(&late, claim(2));
    });
    book.pass(30 * MINUTE_MS - 1);
    assert_eq!(book.ready(), [0; 0]);
    assert_eq!([1, 2].map(|task| book.refused(&rival, claim(task))), [LeaseHeld; 2]);
    book.pass(1);
    assert_eq!(book.ready(), [1, 2]);
    assert_eq!(book.flaws(None), []);
}

#[test]
fn a_lease_given_a_new_length_by_a_clock_far_behind_has_that_length_on_its_return() {
    for minutes in [10, 60] {
        let (book, dev) = Book::with_claim();
        let renewal = ClaimTask { task_id: Some("1".into()), ttl_seconds: Some(minutes * 60) };
        while_off_by(&book, -YEAR_MS, || book.ok(&dev, Command::ClaimTask(renewal)));
        book.pass(minutes as i64 * MINUTE_MS - 1);
        assert_eq!(book.ready(), [0; 0], "{minutes}");
        book.pass(1);
        assert_eq!(book.ready(), [1], "{minutes}");
    }
}

#[test]
fn a_misdated_write_neither_hastens_nor_stops_erasure_by_age() {
    for offset in [YEAR_MS, -YEAR_MS] {
        let (book, dev) = Book::with_claim();
        let record = || book.ok(&dev, action("tool.call", json!("output")));
        let old = record();
        book.pass(40 * DAY_MS);
        let today = record();
        let misdated = while_off_by(&book, offset, record);
        let after = record();
        let events = [&old, &today, &misdated, &after];

        book.ok(&operator(), erase_older_than(30));
        assert_eq!(events.map(|it| has_raw(&book, it)), [false, true, true, true], "{offset}");
        book.pass(31 * DAY_MS);
        book.ok(&operator(), erase_older_than(30));
        assert_eq!(events.map(|it| has_raw(&book, it)), [false; 4], "{offset}");
        assert_eq!(book.flaws(None), []);
    }
}

#[test]
fn a_backdated_write_is_not_taken_for_old_because_only_old_ones_precede_it() {
    let (book, dev) = Book::with_claim();
    book.pass(40 * DAY_MS);
    let backdated = while_off_by(&book, -YEAR_MS, || book.ok(&dev, action("tool.call", json!(1))));
    for _ in 0..2 {
        book.ok(&operator(), erase_older_than(30));
        assert!(has_raw(&book, &backdated));
    }
}
