//! Adding the facts of receipts to those of a ledger, so that one gate judges both.

use std::collections::BTreeMap;

use super::envelopes::{IgnoredBecause, IgnoredEnvelope, ReceiptUse};
use super::facts::{Approval, GateFacts};
use super::range::Range;
use super::receipt::{TrustedKey, VerifiedFacts};
use super::runs::{Baseline, BaselineSource, CheckEvidence};
use crate::Result;

/// Adds `receipts` to `facts`, which hold what a local ledger knows, if there is one.
///
/// A key's latest receipt replaces its earlier ones, and between keys the latest fact wins. A receipt
/// speaks of one change. If it names another merge base than `range` has, it counts only if
/// `is_same_change` says that the change from there to this tree covers the range. Otherwise its
/// tasks and baselines would be those of other work that happens to end in the same files.
pub fn pool_receipts(
    facts: &mut GateFacts,
    range: &Range,
    receipts: Vec<VerifiedFacts>,
    mut ignored: Vec<IgnoredEnvelope>,
    is_same_change: impl Fn(Option<&str>) -> Result<bool>,
) -> Result<()> {
    let mut latest = BTreeMap::<String, VerifiedFacts>::new();
    for receipt in receipts {
        let merge_base = &receipt.facts.merge_base;
        if *merge_base != range.merge_base && !is_same_change(merge_base.as_deref())? {
            ignored.push(IgnoredEnvelope { line: receipt.line, reason: IgnoredBecause::OtherBase });
        } else if latest
            .get(&receipt.signer.key)
            .is_none_or(|it| it.facts.made_at <= receipt.facts.made_at)
        {
            latest.insert(receipt.signer.key.clone(), receipt);
        }
    }
    let mut newest_first: Vec<_> = latest.into_values().collect();
    newest_first.sort_by_key(|receipt| std::cmp::Reverse(receipt.facts.made_at));

    let (mut signers, mut lacks_an_approver) = (Vec::new(), false);
    for VerifiedFacts { signer, facts: signed, .. } in newest_first {
        for (check, evidence) in signed.checks {
            let known = facts.checks.entry(check).or_default();
            *known = combined(std::mem::take(known), evidence);
        }
        for mut task in signed.tasks {
            match facts.tasks.iter().find(|known| known.task_id == task.task_id) {
                Some(known) if known.event_id == task.event_id => continue,
                // Each ledger numbers its own tasks, so another's task may have the same id.
                Some(_) => task.task_id = format!("{} of {}", task.task_id, signer.name),
                None => {}
            }
            facts.tasks.push(task);
        }
        lacks_an_approver |=
            !signer.is_approver && signed.approvals.iter().any(Approval::is_by_person);
        facts.approvals.extend(signed.approvals.into_iter().map(|it| as_vouched_for(it, &signer)));
        facts.protected.extend(signed.protected);
        signers.push(signer.name);
    }
    facts.protected.sort();
    facts.protected.dedup();
    ignored.sort_by_key(|envelope| envelope.line);
    facts.receipts = Some(ReceiptUse { signers, ignored, lacks_an_approver });
    Ok(())
}

/// Only an approver's key can vouch for a person. From any other, the approval is that key's own.
fn as_vouched_for(approval: Approval, signer: &TrustedKey) -> Approval {
    let stand_in = (!signer.is_approver).then(|| signer.name.clone());
    Approval {
        agent_id: approval.agent_id.or(stand_in),
        despite: Some("the ledger has the reason, and a receipt leaves it out".into()),
        ..approval
    }
}

/// The later run decides. Failures that its ledger never saw still count, as they would in one ledger.
fn combined(known: CheckEvidence, signed: CheckEvidence) -> CheckEvidence {
    let time =
        |it: &CheckEvidence| it.runs.latest.as_ref().map(|run| run.event_id.map(|id| id.time()));
    let (mut later, earlier) =
        if time(&signed) > time(&known) { (signed, known) } else { (known, signed) };
    later.runs.add_failures_of(&earlier.runs);
    // The merge base's counts come before a first run's, and then the larger before the smaller.
    let strength = |it: &Baseline| (it.source == BaselineSource::MergeBase, it.counts.total());
    let baseline = earlier.baseline.into_iter().chain(later.baseline).max_by_key(strength);
    CheckEvidence { baseline, ..later }
}
