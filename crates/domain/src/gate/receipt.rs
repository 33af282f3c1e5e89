//! What a receipt says, and whose word counts. Signing and verifying are an adapter's job.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::facts::{Approval, GateFacts, InvolvedTask};
use super::policy::{CheckId, Policy};
use super::requirements::RequiredCheck;
use super::runs::CheckEvidence;
use crate::time::Timestamp;
use crate::{Error, Result};

/// A receipt lists no more accepted tasks than this, unless the others still bear on the verdict.
const SETTLED_TASKS_MAX: usize = 30;
const PROTECTED_MAX: usize = 20;

/// The facts about one tree that a receipt signs. This is a stored format: it may grow, but nothing
/// is renamed.
///
/// One signature covers them all, so nobody can drop the bad news and keep the good. Nothing can erase
/// a receipt, so it holds no output, title, reason, test's name or task's command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceiptFacts {
    /// When the facts were read from the ledger.
    pub made_at: Timestamp,
    /// The merge base for which the tasks, baselines and approvals were found.
    pub merge_base: Option<String>,
    /// The runs and the baseline of each required check.
    pub checks: BTreeMap<CheckId, CheckEvidence>,
    /// The first protected paths that the change touches.
    pub protected: Vec<String>,
    /// The involved tasks.
    pub tasks: Vec<InvolvedTask>,
    /// Their acceptances, and the other approvals that bear on the verdict.
    pub approvals: Vec<Approval>,
}

impl ReceiptFacts {
    /// Takes from `facts` what may be signed. `required` are the checks that the gate asks for.
    pub fn of(facts: &GateFacts, required: &[RequiredCheck], made_at: Timestamp) -> Self {
        let is_required = |id: &CheckId| required.iter().any(|check| check.id == *id);
        let checks = facts.checks.iter().filter(|(id, _)| is_required(id));
        let mut tasks: Vec<_> =
            facts.tasks.iter().map(|task| without_text(task, &is_required)).collect();
        let mut settled = 0;
        tasks.retain(|task| {
            let is_settled = task.stage.is_finished()
                && task.is_reported_done
                && task.conflicts.is_empty()
                && task.checks.is_empty();
            settled += usize::from(is_settled);
            !is_settled || settled <= SETTLED_TASKS_MAX
        });
        let latest = facts.approvals.iter().map(|approval| approval.order).max();
        let is_of_listed_task =
            |it: &Approval| tasks.iter().any(|task| Some(&task.task_id) == it.task_id.as_ref());
        let counts = |it: &&Approval| {
            it.covers || it.tree == facts.tree || Some(it.order) == latest || is_of_listed_task(it)
        };
        let unexplained =
            |it: &Approval| Approval { despite: None, departures: Vec::new(), ..it.clone() };
        Self {
            made_at,
            merge_base: facts.merge_base.clone(),
            checks: checks.map(|(id, evidence)| (id.clone(), without_names(evidence))).collect(),
            protected: facts.protected.iter().take(PROTECTED_MAX).cloned().collect(),
            approvals: facts.approvals.iter().filter(counts).map(unexplained).collect(),
            tasks,
        }
    }
}

fn without_text(task: &InvolvedTask, is_required: &impl Fn(&CheckId) -> bool) -> InvolvedTask {
    let unnamed = |check: &RequiredCheck| RequiredCheck {
        spec: None,
        described_as: Some(format!("a check of {}", task.task_id)),
        ..check.clone()
    };
    let checks = task.checks.iter().filter(|check| is_required(&check.id)).map(unnamed).collect();
    // The sentence of an open task may quote a report or a command.
    let sentence = if task.stage.is_finished() { task.sentence.clone() } else { String::new() };
    InvolvedTask { title: String::new(), sentence, checks, ..task.clone() }
}

fn without_names(evidence: &CheckEvidence) -> CheckEvidence {
    let mut runs = evidence.runs.clone();
    if let Some(run) = &mut runs.latest {
        run.tests.failed.clear();
        run.tests.unreadable.iter_mut().for_each(|why| *why = "see the ledger".into());
    }
    CheckEvidence { runs, baseline: evidence.baseline, ..CheckEvidence::default() }
}

/// A public key that the settings trust to sign receipts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TrustedKey {
    /// The name that the settings give its owner.
    pub name: String,
    /// The key as OpenSSH writes it: `ssh-ed25519` and its base64.
    pub key: String,
    /// Whether it may also vouch for a person's approval.
    pub is_approver: bool,
}

impl TrustedKey {
    /// Reads `NAME ssh-ed25519 BASE64`. A comment may follow, as in a `.pub` file.
    pub fn parse(line: &str, is_approver: bool) -> Result<Self> {
        // Every Ed25519 key has this length in base64, and begins with its type and its size.
        let is_ed25519 = |text: &str| {
            text.len() == 68
                && text.starts_with("AAAAC3NzaC1lZDI1NTE5AAAAI")
                && matches!(text.as_bytes()[25], b'A'..=b'P')
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
        };
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, kind @ "ssh-ed25519", text, ..] if is_ed25519(text) => {
                Ok(Self { name: name.into(), key: format!("{kind} {text}"), is_approver })
            }
            _ => {
                Err(Error::invalid("a key must be a name, `ssh-ed25519` and the whole public key")
                    .hint("Write a name without spaces, and then the line of the key's .pub file."))
            }
        }
    }

    /// The keys of the base's policy, approvers first. A commit's own settings never add a key.
    pub fn all_of(base_policy: Option<&Policy>) -> Result<Vec<Self>> {
        let Some(policy) = base_policy else { return Ok(Vec::new()) };
        let approvers = policy.approvers.iter().map(|line| Self::parse(line, true));
        approvers.chain(policy.signers.iter().map(|line| Self::parse(line, false))).collect()
    }
}

/// Facts about the judged tree, whose signature by a trusted key has been verified.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerifiedFacts {
    /// The line of the input on which their envelope stands.
    pub line: usize,
    /// The key that signed them.
    pub signer: TrustedKey,
    /// The facts.
    pub facts: ReceiptFacts,
}
