//! Small values. Every parser is given the same text.
#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};
use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::{Anchor, Hash, Record};
use tallybook_domain::projection::{Consumer, Registered};
use tallybook_domain::text::{canonical, printable};
use tallybook_domain::time::{Timestamp, parse_duration};
use tallybook_engine::journal::Entry;
use tallybook_engine::query::event_of;
use tallybook_fuzz::sample::{RECORDS, moment};
use tallybook_fuzz::{assert_inert, diagnosis, seed};

const ROOT: &str = "/home/me/project";

fn seeds() -> Vec<String> {
    let payload = json!({
        "ok": true, "exit_code": 1.0, "duration_ms": 2.5, "code": "ENOENT", "model": "a/b:8b",
        "usage": {"input_tokens": 1, "output_tokens": 2}, "tool": "grep", "program": "/bin/ls",
        "path": format!("{ROOT}/./src\\é.rs"),
    });
    let texts = [
        include_str!("../../fixtures/evidence/gaps.json"),
        include_str!("../../fixtures/evidence/linked-chain.json"),
        "TASK-20270102-001",
        "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "2027-01-02T08:00:00.5+08:00",
        "30m",
        "\u{feff}cafe\u{301}\r\n\u{202e}\r",
    ];
    let entries = RECORDS.iter().map(|record| record.entry.clone());
    let others = [payload.to_string(), RECORDS[0].anchor().to_string()];
    entries.chain(texts.map(String::from)).chain(others).collect()
}

fuzz_target!(init: seed("values", seeds()), |input: &[u8]| {
    let text = &*String::from_utf8_lossy(input);
    round_trip::<Anchor>(text);
    round_trip::<Hash>(text);
    round_trip::<Id>(text);
    round_trip::<TaskId>(text);
    round_trip::<Timestamp>(text);
    if let Ok(span) = parse_duration(text) {
        assert!(moment().minus(span) <= moment() && moment() <= moment().plus(span));
    }

    let clean = canonical(text);
    assert_eq!(canonical(&clean), clean);
    assert!(!clean.contains('\r'));
    assert_inert(&printable(text));

    if let Ok(json) = serde_json::from_str::<Value>(text) {
        check_payload(&json);
        check_entry(text, json["seq"].as_u64().unwrap_or_default());
    }
    if let Ok(evidence) = serde_json::from_str::<Evidence>(text) {
        assert_eq!(serde_json::from_value::<Evidence>(json!(evidence)).unwrap(), evidence);
        diagnosis::check(&evidence);
    }
});

fn round_trip<T: FromStr + Display + Debug + PartialEq>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse().ok(), Some(value));
    }
}

fn check_entry(text: &str, seq: u64) {
    let parse = |entry| Entry::parse(&Record { seq, entry, ..RECORDS[0].clone() });
    let Ok(entry) = parse(text.into()) else { return };
    assert_eq!(parse(json!(entry).to_string()).unwrap(), entry);
    let measures = Consumer::Analytics.project(event_of(entry.clone())).payload.fields;
    assert_eq!((measures.path, measures.program, measures.tool), (None, None, None));
    assert_eq!(Consumer::WebPanel.project(event_of(entry)).seq, seq);
}

fn check_payload(payload: &Value) {
    let shown = Registered::of(payload, Some(ROOT));
    let words = [&shown.code, &shown.model, &shown.tool, &shown.program];
    for word in words.into_iter().flatten() {
        assert_inert(word);
        assert!(!word.contains(|c: char| c.is_whitespace() || c == '='), "{word:?} is no word");
    }
    if let Some(path) = &shown.path {
        assert_inert(path);
        let outside = path.starts_with('/') || path.split('/').any(|it| it == "..");
        assert!(!outside, "{path:?} is outside the project");
    }
}
