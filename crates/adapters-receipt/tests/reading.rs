//! Reading a receipt that an earlier version made, whole, damaged and among other text.

use tallybook_adapters_receipt::{Opened, open};
use tallybook_domain::gate::{IgnoredBecause, TrustedKey};
use tallybook_domain::{Code, Result};

fn fixture(name: &str) -> String {
    let path = format!("{}/../../fixtures/receipts/v1.{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

fn opened(text: &str) -> Result<Opened> {
    open(text, fixture("tree").trim(), &[TrustedKey::parse(&fixture("signer"), false)?])
}

#[test]
fn a_receipt_of_version_1_stays_readable() {
    let Opened { verified, ignored } = opened(&fixture("jsonl")).unwrap();
    let ([receipt], []) = (&verified[..], &ignored[..]) else { panic!("{ignored:?}") };
    let run = receipt.facts.checks.values().next().unwrap().runs.latest.as_ref().unwrap();
    assert_eq!((run.exit_code, run.tests.counts.unwrap().passed), (0, 2));
    assert!(receipt.facts.tasks[0].stage.is_finished() && receipt.facts.approvals[0].covers);
}

#[test]
fn other_spellings_of_an_envelope_are_the_same_receipt() {
    let (line, facts) =
        (fixture("jsonl").lines().next().unwrap().to_owned(), opened(&fixture("jsonl")).unwrap());
    let mut url_safe: serde_json::Value = serde_json::from_str(&line).unwrap();
    let signature =
        url_safe["signatures"][0]["sig"].as_str().unwrap().replace('+', "-").replace('/', "_");
    url_safe["signatures"][0] = serde_json::json!({"sig": signature.trim_end_matches('=')});
    for spelling in [format!("> {{see}} `{line}` said {{someone}}\r\n"), url_safe.to_string()] {
        assert_eq!(opened(&spelling).unwrap().verified, facts.verified);
    }
}

#[test]
fn no_damage_changes_the_facts_that_are_verified() {
    let (mut rng, text) = (fastrand::Rng::with_seed(16), fixture("jsonl"));
    let (genuine, mut refused) = (opened(&text).unwrap().verified.remove(0).facts, 0);
    for _ in 0..300 {
        let mut damaged = text.clone();
        let at = rng.usize(..text.find('\n').unwrap());
        damaged.replace_range(at..at + rng.usize(..3), &rng.alphanumeric().to_string());
        let verified = opened(&damaged).unwrap().verified;
        assert!(verified.iter().all(|it| it.facts == genuine));
        refused += usize::from(verified.is_empty());
    }
    assert!(refused > 250);
}

#[test]
fn a_strangers_flood_blocks_nothing_and_deep_nesting_is_only_unreadable() {
    let flood = opened(&("{\"payloadType\": 1}\n".repeat(20_000) + &fixture("jsonl"))).unwrap();
    assert_eq!((flood.verified.len(), flood.ignored.len()), (1, 100));
    let named_no_key =
        r#"{"payload":"","payloadType":"application/vnd.in-toto+json","signatures":[{"sig":""}]}"#;
    assert_eq!(opened(&named_no_key.repeat(20_001)).unwrap_err().code, Code::LimitExceeded);
    let nested = format!("{{\"payloadType\":\"\",\"x\":{}", "[".repeat(500_000));
    assert_eq!(opened(&nested).unwrap().ignored[0].reason, IgnoredBecause::Unreadable);
}
