use tallybook_domain::verification::Flaw;
use tallybook_ports::Batch;

use crate::harness::*;
use crate::wrapper::{Layers, wrapped};

#[test]
fn lagging_rows_are_replayed_even_if_the_store_cannot_keep_them() {
    let (healthy, dev) = Book::with_claim();
    for rows_stuck in [false, true] {
        let lag = Layers { rows: Some(0), rows_stuck, ..Layers::default() };
        let (book, layers) = wrapped(journal_of(healthy.records()), lag);
        assert_eq!(book.task(1), healthy.task(1));
        assert_eq!(layers.lock().unwrap().rows.is_some(), rows_stuck);
        assert_eq!(book.ok(&dev, done(1))["stage"], "review");
        assert_eq!(book.flaws(None), []);
    }
}

#[test]
fn a_creation_whose_file_failed_is_finished_under_the_same_id() {
    let stuck = Layers { views: Some(0), views_stuck: true, ..Layers::default() };
    let (book, layers) = wrapped(MemoryStore::default(), stuck);
    assert_eq!(book.send(&operator(), Some("k"), create("one")).unwrap()["state"], "reserved");
    assert_eq!(book.ok(&operator(), create("two"))["state"], "reserved");
    layers.lock().unwrap().views_stuck = false;
    let receipt = json!(book.read().submission("k").unwrap());
    assert_eq!(receipt["state"], "committed");
    assert!(layers.lock().unwrap().files[&text(&receipt["task_path"])].contains("# one"));
}

#[test]
fn replay_reports_missing_text_as_damage() {
    let mut records = Book::with_claim().0.records();
    records[0].parts.text = None;
    let (book, _) = wrapped(journal_of(records), Layers { rows: Some(0), ..Layers::default() });
    assert_eq!(book.refused(&operator(), create("two")), StoreDamaged);
}

#[test]
fn nothing_is_written_onto_a_journal_that_lost_its_end() {
    let mut records = Book::with_claim().0.records();
    let mark = records.pop().map(|lost| lost.anchor());
    let (book, _) = wrapped(journal_of(records), Layers { mark, ..Layers::default() });
    assert_eq!(book.refused(&operator(), create("two")), StoreDamaged);
}

#[test]
fn replay_does_not_apply_an_edited_entry() {
    let mut records = Book::with_claim().0.records();
    records[0].entry = records[0].entry.replace("P2", "P0");
    let (book, _) = wrapped(journal_of(records), Layers { rows: Some(0), ..Layers::default() });
    assert_eq!(book.refused(&operator(), create("two")), StoreDamaged);
}

#[test]
fn replay_goes_on_from_the_last_entry_that_the_rows_reflect() {
    let (healthy, _) = Book::with_claim();
    let behind = Book::new();
    behind.ok(&operator(), create("one"));
    plant(&behind.store, Batch { records: healthy.records().split_off(1), ..Batch::default() });
    let (book, _) = wrapped(behind.store, Layers { rows: Some(1), ..Layers::default() });
    assert_eq!(book.task(1), healthy.task(1));
    assert_eq!(book.flaws(None), []);
}

#[test]
fn rows_too_damaged_to_catch_up_fail_verification() {
    let journal = journal_of(Book::with_claim().0.records());
    plant(&journal, version_row(Some(ROWS_VERSION)));
    let (book, _) = wrapped(journal, Layers { rows: Some(1), ..Layers::default() });
    assert_eq!(book.flaws(None), [(Flaw::StateMismatch, None)]);
}
