//! Export files. An input that begins with `{` is the file itself. Any other is a list of edits to
//! the entries of a valid export, which are chained afresh so that they reach the replay.
#![no_main]

use libfuzzer_sys::arbitrary::Unstructured;
use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};
use tallybook_domain::id::TaskId;
use tallybook_domain::journal::{Anchor, Parts, Record};
use tallybook_engine::journal::export::{ExportHeader, ExportLine, ExportTotals};
use tallybook_fuzz::sample::{answers, create, ledger, records, verify};
use tallybook_fuzz::{seed, wait};
use tallybook_ports::memory::MemoryStore;

const EXPORT: &str = include_str!("../../fixtures/ledgers/format-1/export.jsonl");
const EDITS_MAX: usize = 4;
const NUMBERS: [u64; 6] = [0, 1, 3, u32::MAX as u64, i64::MAX as u64, u64::MAX];

/// An entry, and one of the values in it.
type Place = (u8, u8);
/// Which kind of edit, where, where to copy from, and new text.
type Edit = (u8, Place, Place, String);
type Entries = Vec<(Value, Parts)>;

fuzz_target!(init: seed("import", seeds()), |input: &[u8]| {
    if input.starts_with(b"{") {
        check(input);
    } else if let Ok(edits) = Unstructured::new(input).arbitrary::<Vec<Edit>>() {
        let mut entries = entries();
        edits.iter().take(EDITS_MAX).for_each(|edit| apply(edit, &mut entries));
        check(chain(entries).as_bytes());
    }
});

fn seeds() -> [String; 3] {
    let whole = chain(entries());
    assert!(check(whole.as_bytes()), "entries that are chained afresh must import");
    [chain(entries()[..3].into()), EXPORT.into(), "\x01".repeat(32)]
}

/// Whether the file was imported.
fn check(file: &[u8]) -> bool {
    let store = MemoryStore::default();
    let ledger = ledger(store.clone());
    let Ok(totals) = wait(ledger.import(file, |_| Ok(()), |_, _| ())) else {
        assert_eq!(records(&store), [], "a failed import left entries");
        assert!(verify(&ledger).unwrap().ok, "a failed import left rows");
        return false;
    };
    let found = verify(&ledger).unwrap();
    assert!(found.ok && found.anchor == totals.anchor, "{found:?}");
    // Forged entries may name things that do not exist. That is an error, never a panic.
    drop(answers(&ledger));
    drop(wait(ledger.execute(create("next"))));
    true
}

fn entries() -> Entries {
    let entry = |line| match ExportLine::parse(line).unwrap() {
        ExportLine::Record(record) => Some((record.entry.parse().unwrap(), record.parts)),
        ExportLine::End(_) => None,
    };
    EXPORT.lines().skip(1).filter_map(entry).collect()
}

fn chain(entries: Entries) -> String {
    let (mut anchor, mut lines) = (Anchor::default(), String::new());
    for (mut entry, parts) in entries {
        entry["seq"] = json!(anchor.seq + 1);
        let entry = entry.to_string();
        anchor = anchor.followed_by(&entry);
        let record = Record { seq: anchor.seq, hash: anchor.hash, entry, parts };
        lines += &ExportLine::Record(record).into_line();
    }
    let header =
        ExportHeader { anchor, ..ExportHeader::parse(EXPORT.lines().next().unwrap()).unwrap() };
    let totals = ExportTotals { entries: anchor.seq, anchor, raw_left_out: 0 };
    header.to_line() + &lines + &ExportLine::End(totals).into_line()
}

fn apply((kind, to, from, text): &Edit, entries: &mut Entries) {
    let (at, source) = (usize::from(to.0) % entries.len(), usize::from(from.0) % entries.len());
    let number = NUMBERS[usize::from(from.1) % NUMBERS.len()];
    let new = match kind % 10 {
        0 => return drop(entries.remove(at)),
        1 => return entries.insert(at, entries[source].clone()),
        2 => return entries.swap(at, source),
        3 => return entries.truncate(at.max(EDITS_MAX) + 1),
        4 => return entries[at].1 = entries[source].1.clone(),
        5 => pick(&mut entries[source].0, from.1).clone(),
        6 => json!(number),
        7 => json!(TaskId { number, date: 20270102 }),
        8 => json!(text),
        _ => Value::Null,
    };
    *pick(&mut entries[at].0, to.1) = new;
}

/// One of the values inside `entry`, at any depth.
fn pick(entry: &mut Value, choice: u8) -> &mut Value {
    let all = pointers(entry, "");
    entry.pointer_mut(&all[usize::from(choice) % all.len()]).unwrap()
}

fn pointers(value: &Value, prefix: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(map) => map.iter().map(|(key, it)| (format!("{prefix}/{key}"), it)).collect(),
        Value::Array(list) => (0..).map(|at| format!("{prefix}/{at}")).zip(list).collect(),
        _ => Vec::new(),
    };
    (children.into_iter())
        .flat_map(|(pointer, child)| pointers(child, &pointer).into_iter().chain([pointer]))
        .collect()
}
