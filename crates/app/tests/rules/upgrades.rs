//! Rows of another version than this program's.

use tallybook_app::Ledger;
use tallybook_ports::{Batch, Store};

use crate::harness::*;

/// A ledger whose rows have this version, and hold one row that no entry accounts for.
fn with_rows_of(version: Option<u32>) -> Book {
    let (book, _) = Book::with_claim();
    let mut batch = version_row(version);
    batch.changes.insert("stale".into(), Some(String::new()));
    plant(&book.store, batch);
    book
}

fn is_stale(store: &MemoryStore) -> bool {
    wait(store.read()).unwrap().get("stale").unwrap().is_some()
}

#[test]
fn a_read_or_a_write_rebuilds_older_rows_and_changes_no_entry() {
    let expected = Book::with_claim().0;
    for version in [None, Some(ROWS_VERSION - 1)] {
        let read = with_rows_of(version);
        assert_eq!(read.task(1), expected.task(1));
        assert_eq!(read.records(), expected.records());
        assert!(!is_stale(&read.store));

        let written = with_rows_of(version);
        written.ok(&operator(), create("two"));
        assert!(!is_stale(&written.store));
        assert_eq!(written.flaws(None), []);
    }
}

#[test]
fn newer_rows_are_refused_untouched() {
    let book = with_rows_of(Some(ROWS_VERSION + 1));
    assert_eq!(book.refused(&operator(), create("two")), FormatUnsupported);
    assert_eq!(wait(book.ledger.read()).err().unwrap().code, FormatUnsupported);
    assert_eq!(wait(book.ledger.repair(None, |_, _| ())).unwrap_err().code, FormatUnsupported);
    assert!(is_stale(&book.store));
}

#[test]
fn a_handle_that_must_not_wait_leaves_the_upgrade_to_another() {
    let book = with_rows_of(None);
    let hasty = Ledger::new(Box::new(book.store.clone())).without_upgrades();
    assert_eq!(wait(hasty.execute(by_operator(create("two")))).unwrap_err().code, StoreBusy);
    assert!(is_stale(&book.store));
    wait(book.ledger.upgrade()).unwrap();
    wait(hasty.execute(by_operator(create("two")))).unwrap();
}

#[test]
fn a_damaged_journal_is_not_upgraded_and_can_still_be_verified() {
    let mut records = Book::with_claim().0.records();
    records[1].entry = records[1].entry.replace("dev", "eve");
    let store = journal_of(records);
    let changes = [("stale".to_owned(), Some(String::new()))].into();
    plant(&store, Batch { changes, ..Batch::default() });
    let book = Book::on(store, |store| store);
    let refusal = book.send(&operator(), None, create("two")).unwrap_err();
    assert!(refusal.code == StoreDamaged && refusal.message.contains("not upgraded"), "{refusal}");
    assert!(is_stale(&book.store));
    assert_eq!(book.flaws(None), [(tallybook_domain::verification::Flaw::EntryEdited, Some(2))]);
}
