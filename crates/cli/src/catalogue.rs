//! Every code that Tallybook can show, with what it means and what to do.

use serde::Serialize;
use tallybook_domain::Code;
use tallybook_domain::diagnostic::{ProblemKind, Reason};
use tallybook_domain::gate::GateCode;
use tallybook_domain::session::BindingReason;
use tallybook_domain::verification::Flaw;

use crate::wording::{hint, problem_advice, theme};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Meaning {
    pub code: &'static str,
    /// The state of an edge, the verdict on a session, `finding`, `doubt`, `problem`, `error` or `damage`.
    pub status: &'static str,
    pub meaning: &'static str,
    pub advice: String,
    /// For the reason of an edge that is also a finding, what it means in the gate and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_gate: Option<String>,
}

pub fn all() -> impl Iterator<Item = Meaning> {
    let row =
        |code, status, meaning, advice| Meaning { code, status, meaning, advice, in_gate: None };
    let reasons = Reason::ALL.iter().map(|it| it.explanation()).map(move |it| {
        let advice = theme(false).advice(it.code).unwrap_or("Nothing needs doing.".into());
        let finding = it.code.as_str().parse::<GateCode>().ok();
        let in_gate = finding.map(|it| format!("{} {}", it.meaning(), hint(&it.next_step())));
        Meaning { in_gate, ..row(it.code.as_str(), it.status.as_str(), it.meaning, advice) }
    });
    let problems = ProblemKind::ALL.iter().map(move |it| {
        let (meaning, advice) = (it.explanation().0, problem_advice(*it));
        row(it.as_str(), "problem", meaning, advice.into())
    });
    let claims = BindingReason::ALL.iter().map(move |it| {
        row(it.as_str(), it.binding().as_str(), it.meaning(), hint(&it.next_step()))
    });
    let errors = Code::ALL
        .iter()
        .map(move |it| row(it.as_str(), "error", it.meaning(), hint(&it.next_step())));
    let damage = Flaw::ALL
        .iter()
        .map(move |it| row(it.as_str(), "damage", it.meaning(), hint(&it.next_step())));
    // A code that is both a finding and an edge's reason is listed once, as the reason.
    let findings = GateCode::ALL.iter().filter(|it| it.as_str().parse::<Reason>().is_err());
    let findings = findings.map(move |it| {
        let status = if it.is_doubt() { "doubt" } else { "finding" };
        row(it.as_str(), status, it.meaning(), hint(&it.next_step()))
    });
    findings.chain(reasons).chain(problems).chain(claims).chain(errors).chain(damage)
}

pub fn find(code: &str) -> Option<Meaning> {
    all().find(|it| it.code.eq_ignore_ascii_case(code.trim()))
}

#[test]
fn no_code_has_two_meanings() {
    assert!(all().all(|it| find(&it.code.to_uppercase()) == Some(it)));
}
