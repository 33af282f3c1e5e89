use tallybook_domain::journal::{Anchor, Record};
use tallybook_domain::verification::Flaw;
use tallybook_ports::Batch;

use crate::harness::*;

#[test]
fn damage_to_the_journal_is_found_and_located() {
    type Damage = fn(&mut Vec<Record>);
    let cases: [(Damage, Flaw, u64); 6] = [
        (|all| all[1].entry = all[1].entry.replace("dev", "eve"), Flaw::EntryEdited, 2),
        (|all| _ = all.remove(1), Flaw::EntryMissing, 2),
        (|all| all.swap(0, 1), Flaw::EntryOutOfOrder, 1),
        (|all| all[0].parts.text = None, Flaw::PartMissing, 1),
        (|all| all[0].parts.text = Some("{}".into()), Flaw::PartEdited, 1),
        (|all| all.truncate(2), Flaw::TailLost, 3),
    ];
    let (book, _) = Book::with_claim();
    let anchor = book.records().last().map(Record::anchor);
    assert_eq!(book.flaws(anchor), []);
    for (damage, flaw, seq) in cases {
        let mut records = book.records();
        damage(&mut records);
        assert_eq!(Book::on(journal_of(records), |store| store).flaws(anchor), [(flaw, Some(seq))]);
    }
}

#[test]
fn a_changed_missing_or_extra_row_is_found() {
    let task = "task/000000000001";
    for (key, value) in [(task, Some("{}")), (task, None), ("zz/extra", Some(""))] {
        let (book, _) = Book::with_claim();
        let changes = [(key.into(), value.map(Into::into))].into();
        plant(&book.store, Batch { changes, ..Batch::default() });
        assert_eq!(book.flaws(None), [(Flaw::StateMismatch, None)]);
    }
}

#[test]
fn an_entry_of_an_unknown_version_stops_a_running_writer() {
    let (book, dev) = Book::with_claim();
    let entry = r#"{"v":3}"#.to_owned();
    let next = book.records()[2].anchor().followed_by(&entry);
    let record = Record { seq: next.seq, hash: next.hash, entry, parts: Default::default() };
    plant(&book.store, Batch { records: vec![record], ..Batch::default() });
    assert_eq!(book.refused(&dev, done(1)), FormatUnsupported);
    assert_eq!(book.flaws(None), [(Flaw::EntryVersionUnknown, Some(4))]);
}

#[test]
fn a_task_numbered_out_of_turn_is_found_though_its_hash_holds() {
    let (book, _) = Book::with_claim();
    let mut record = book.records().remove(0);
    record.entry = record.entry.replace("20270102-001", &format!("20270102-{}", u64::MAX));
    record.hash = Anchor::default().followed_by(&record.entry).hash;
    let forged = Book::on(journal_of(vec![record]), |store| store);
    assert_eq!(forged.flaws(None), [(Flaw::EntryUnreadable, Some(1))]);
}
