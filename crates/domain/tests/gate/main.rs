//! The gate's verdict on plain facts. `fixtures/gate` has a file for each code.

mod properties;
mod rendering;

use std::fs;

use serde::Deserialize;
use tallybook_domain::gate::{GateCode, GateFacts, GateVerdict, Requirements, judge};

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    requirements: Requirements,
    facts: GateFacts,
}

impl Case {
    fn of(code: GateCode) -> Self {
        let path = format!("{}/../../fixtures/gate/{code}.json", env!("CARGO_MANIFEST_DIR"));
        serde_json::from_str(&fs::read_to_string(&path).expect(&path)).expect(&path)
    }

    fn verdict(&self) -> GateVerdict {
        judge(&self.requirements, &self.facts)
    }
}

fn all_codes() -> Vec<GateCode> {
    GateCode::NAMES.iter().map(|name| name.parse().unwrap()).collect()
}

fn codes(verdict: &GateVerdict) -> Vec<GateCode> {
    verdict.findings.iter().map(|finding| finding.code).collect()
}

#[test]
fn each_fixture_is_refused_for_its_code_alone() {
    for code in all_codes() {
        let verdict = Case::of(code).verdict();
        assert_eq!((verdict.passed, codes(&verdict)), (false, vec![code]));
    }
}

#[test]
fn knowing_nothing_is_no_pass() {
    let verdict = judge(&Requirements::default(), &GateFacts::default());
    assert_eq!(codes(&verdict), [GateCode::NothingToProve]);
}
