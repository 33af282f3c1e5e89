//! What a pull request or a test run can put before the gate. Every reader is given the same bytes.
#![no_main]

use std::fs;

use libfuzzer_sys::fuzz_target;
use tallybook_adapters_receipt::open;
use tallybook_adapters_results::{JunitFiles, Stream, SummaryReader};
use tallybook_adapters_worktree::settings::{self, Origin};
use tallybook_domain::diagnostic::{Format, Theme};
use tallybook_domain::gate::{
    GateFacts, Range, ReceiptFacts, Requirements, TrustedKey, VerifiedFacts, judge, pool_receipts,
};
use tallybook_fuzz::{assert_inert, seed};

const RECEIPT: &str = include_str!("../../fixtures/receipts/v1.jsonl");
const SIGNER: &str = include_str!("../../fixtures/receipts/v1.signer");
const TREE: &str = include_str!("../../fixtures/receipts/v1.tree");

fn signer() -> TrustedKey {
    TrustedKey::parse(SIGNER, true).unwrap()
}

fn genuine() -> ReceiptFacts {
    open(RECEIPT, TREE.trim(), &[signer()]).unwrap().verified.remove(0).facts
}

fn seeds() -> Vec<String> {
    let settings = "[checks.a]\nrun = ['pytest', '-q']\ndir = 'b'\njunit = '*.xml'\n[hooks]\nsend_back = false\n[gate]\napproval = 'agent'\nprotected = ['c/**']\n";
    vec![
        RECEIPT.into(),
        serde_json::to_string(&genuine()).unwrap(),
        format!("{settings}signers = ['{}']", SIGNER.trim()),
        r#"<?xml version="1.0"?><testsuites><testsuite><testcase name="a[1]" classname="b"><failure>&lt;</failure></testcase><testcase><skipped/></testcase></testsuite></testsuites>"#.into(),
        "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n1 failed, 2 passed in 0.1s\n".into(),
    ]
}

fuzz_target!(init: seed("readers", seeds()), |input: &[u8]| {
    if let Ok(opened) = open(&String::from_utf8_lossy(input), TREE.trim(), &[signer()]) {
        assert!(opened.verified.iter().all(|it| it.facts == genuine()), "a forgery was verified");
    }
    // No mutation gets past a signature, so what a trusted signer may say is tried directly.
    if let Ok(facts) = serde_json::from_slice(input) {
        let (mut pooled, mut receipts) = (GateFacts::default(), Vec::new());
        let other = TrustedKey::parse(&format!("other ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{}", "A".repeat(43)), false);
        receipts.push(VerifiedFacts { line: 1, signer: other.unwrap(), facts });
        receipts.push(VerifiedFacts { line: 2, signer: signer(), facts: genuine() });
        pool_receipts(&mut pooled, &Range::default(), receipts, Vec::new(), |_| Ok(true)).unwrap();
        for format in [Format::Text, Format::Markdown] {
            assert_inert(&judge(&Requirements::default(), &pooled).render(format, Theme::PLAIN, ToString::to_string));
        }
    }
    if let Ok(policy) = settings::parse(input, Origin::Folder) {
        assert!(policy.checks.iter().all(|check| !check.argv().is_empty()));
        TrustedKey::all_of(Some(&policy)).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let files = JunitFiles::before_run(folder.path(), "junit.xml");
    fs::write(folder.path().join("junit.xml"), input).unwrap();
    let mut summary = SummaryReader::default();
    summary.read(Stream::Stdout, input);
    for results in [files.after_run().unwrap(), summary.finish()] {
        results.failed.iter().for_each(|name| assert_inert(name));
    }
});
