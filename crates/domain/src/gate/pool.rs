//! Adding the facts of receipts to those of a ledger, so that one gate judges both.

use std::collections::BTreeMap;

use super::envelopes::{IgnoredBecause, IgnoredEnvelope, ReceiptUse};
use super::facts::{Approval, GateFacts};
use super::range::Range;
use super::receipt::{TrustedKey, VerifiedFacts};
use super::runs::CheckEvidence;
use crate::Result;

/// Adds `receipts` to `facts`, which hold what a local ledger knows, if there is one.
///
/// A key's latest receipt replaces its earlier ones, and between keys the latest fact wins. Where a
/// receipt names another merge base than `range` has, `still_covers` says whether the change from
/// that merge base to this tree covers the range.
pub fn pool_receipts(
    facts: &mut GateFacts,
    range: &Range,
    receipts: Vec<VerifiedFacts>,
    mut ignored: Vec<IgnoredEnvelope>,
    still_covers: impl Fn(Option<&str>) -> Result<bool>,
) -> Result<()> {
    let mut latest = BTreeMap::<String, VerifiedFacts>::new();
    for receipt in receipts {
        // The signer's ledger left out the tasks of the commits that it took for merged.
        if range.commits.iter().any(|commit| commit.head == receipt.facts.merge_base) {
            ignored.push(IgnoredEnvelope {
                line: receipt.line,
                reason: IgnoredBecause::NarrowerRange,
            });
        } else if latest
            .get(&receipt.signer.key)
            .is_none_or(|it| it.facts.made_at <= receipt.facts.made_at)
        {
            latest.insert(receipt.signer.key.clone(), receipt);
        }
    }
    let mut newest_first: Vec<_> = latest.into_values().collect();
    newest_first.sort_by_key(|receipt| std::cmp::Reverse(receipt.facts.made_at));

    let mut signers = Vec::new();
    for VerifiedFacts { signer, facts: signed, .. } in newest_first {
        let holds =
            signed.merge_base == range.merge_base || still_covers(signed.merge_base.as_deref())?;
        for (check, evidence) in signed.checks {
            let known = facts.checks.entry(check).or_default();
            *known = combined(std::mem::take(known), evidence);
        }
        for task in signed.tasks {
            if facts.tasks.iter().all(|known| known.task_id != task.task_id) {
                facts.tasks.push(task);
            }
        }
        facts
            .approvals
            .extend(signed.approvals.into_iter().map(|it| as_vouched_for(it, &signer, holds)));
        facts.protected.extend(signed.protected);
        signers.push(signer.name);
    }
    facts.protected.sort();
    facts.protected.dedup();
    ignored.sort_by_key(|envelope| envelope.line);
    facts.receipts = Some(ReceiptUse { signers, ignored });
    Ok(())
}

/// Only an approver's key can vouch for a person. From any other, the approval is that key's own.
fn as_vouched_for(approval: Approval, signer: &TrustedKey, holds: bool) -> Approval {
    let stand_in = (!signer.is_approver).then(|| signer.name.clone());
    Approval {
        agent_id: approval.agent_id.or(stand_in),
        covers: approval.covers && holds,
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
    if later.runs.failures == 0 && earlier.runs.passes_needed() > 0 {
        later.runs.failures = earlier.runs.failures;
        later.runs.passes_in_a_row =
            later.runs.passes_in_a_row.saturating_add(earlier.runs.passes_in_a_row);
    }
    CheckEvidence { baseline: later.baseline.or(earlier.baseline), ..later }
}
