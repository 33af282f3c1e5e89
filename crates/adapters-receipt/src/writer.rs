//! Makes the envelopes of a receipt.

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tallybook_domain::gate::{CheckResult, CheckStanding, GateVerdict, ReceiptFacts};
use tallybook_domain::{Code, Error, Result};

use crate::signer::Signer;
use crate::statement::{Digests, FACTS, STATEMENT, Statement, Subject, TEST_RESULT};

/// GitHub takes no longer comment or description. It counts characters, which are never more than bytes.
const COMMENT_BYTES_MAX: usize = 65_536;

/// The envelopes of one receipt, each as one line of JSON.
pub struct SignedReceipt {
    /// The first holds all the facts. Each of the others is the latest run of one check.
    pub envelopes: Vec<String>,
}

impl SignedReceipt {
    /// Signs `facts`, from which `verdict` follows. `tree_object` holds the bytes of the verdict's tree.
    pub fn sign(
        signer: &Signer,
        facts: &ReceiptFacts,
        verdict: &GateVerdict,
        tree_object: &[u8],
    ) -> Result<Self> {
        let digest = Digests {
            git_tree: verdict.tree.clone(),
            sha256: const_hex::encode(digest(&SHA256, tree_object)),
        };
        let subject = vec![Subject { name: "tree".into(), digest }];
        let seal = |(predicate_type, predicate): (&str, Value)| {
            let (statement_type, predicate_type) = (STATEMENT.into(), predicate_type.into());
            let statement =
                Statement { statement_type, subject: subject.clone(), predicate_type, predicate };
            signer.seal(&serde_json::to_vec(&statement).expect("statements serialise"))
        };
        let mut all = json!(facts);
        all["result"] = result(verdict.passed, !verdict.overridden.is_empty()).into();
        let runs = verdict.checks.iter().filter(|check| check.event_id.is_some());
        let runs = runs.map(|check| (TEST_RESULT, test_result(check, verdict)));
        Ok(Self {
            envelopes: [(FACTS, all)].into_iter().chain(runs).map(seal).collect::<Result<_>>()?,
        })
    }

    /// The envelopes as JSON Lines.
    pub fn lines(&self) -> String {
        self.envelopes.iter().map(|line| format!("{line}\n")).collect()
    }

    /// `summary`, with the envelopes folded away below it. If they do not all fit into a comment, it
    /// has only the one that the gate reads.
    pub fn folded_into(&self, summary: &str) -> Result<String> {
        let fold = |lines: String| {
            format!(
                "{summary}\n<details><summary>Signed receipt</summary>\n\n```json\n{lines}```\n\n</details>\n"
            )
        };
        let choices = [self.lines(), format!("{}\n", self.envelopes[0])];
        choices.into_iter().map(fold).find(|text| text.len() <= COMMENT_BYTES_MAX).ok_or_else(
            || {
                Error::new(
                    Code::LimitExceeded,
                    "the receipt has too many checks or tasks to fit into a comment",
                )
                .hint("Carry it as a git note instead, with `--push`.")
            },
        )
    }
}

/// A reader that knows only in-toto ignores the other fields, so a doubt must show in `result`.
fn test_result(check: &CheckStanding, verdict: &GateVerdict) -> Value {
    let findings = verdict.findings.iter().chain(verdict.overridden.iter().map(|it| &it.finding));
    let doubts: Vec<_> = findings
        .filter(|it| it.code.is_doubt() && it.concerns(&check.id))
        .map(|it| it.code)
        .collect();
    json!({
        "result": result(check.result == CheckResult::Passed, !doubts.is_empty()),
        // A task's own check has no name, and its command is erasable text.
        "configuration": [{"name": check.name.clone().unwrap_or_else(|| check.id.to_string())}],
        "checkId": check.id,
        "exitCode": check.exit_code,
        "tests": check.tests,
        "doubts": doubts,
    })
}

fn result(passed: bool, has_doubts: bool) -> &'static str {
    match (passed, has_doubts) {
        (false, _) => "FAILED",
        (true, true) => "WARNED",
        (true, false) => "PASSED",
    }
}
