//! `tallybook receipt`.

use std::path::Path;

use serde_json::{Value, json};
use tallybook_adapters_receipt::{SignedReceipt, Signer};
use tallybook_adapters_worktree::notes;
use tallybook_app::{Examination, Gate};
use tallybook_domain::diagnostic::Format;
use tallybook_domain::gate::{ReceiptFacts, SETTINGS_FILE, TrustedKey};
use tallybook_domain::{GateScope, Result};
use tallybook_ports::Repository;

use crate::args::{MakeReceipt, ReceiptFormat};
use crate::context::Context;
use crate::input;
use crate::output::{self, Output};
use crate::wording::{hint, theme};

const KEY_BYTES_MAX: usize = 64 << 10;

pub async fn receipt(context: &Context, args: MakeReceipt, out: &mut Output) -> Result<()> {
    let signer = Signer::parse(&input::read_text("the key", &args.signer, KEY_BYTES_MAX)?)?;
    let (service, repository) = (context.caught_up_service().await?, &context.checkout()?);
    let scope = GateScope::from(args.scope);
    let range = repository.commit_range(scope.commit.as_deref(), scope.base.as_deref())?;
    // The time is read first, so that no receipt claims to be later than its facts.
    let now = service.read().await?.now();
    let examination = Gate { service, repository }.examine(range, &scope).await?;
    let verdict = examination.verdict();
    let facts = ReceiptFacts::of(&examination.facts, &examination.required_checks(), now);
    let signed =
        SignedReceipt::sign(&signer, &facts, &verdict, &repository.tree_object(&verdict.tree)?)?;
    let text = match args.format {
        ReceiptFormat::Jsonl => signed.lines(),
        ReceiptFormat::Markdown => {
            signed.folded_into(&verdict.render(Format::Markdown, theme(false), hint))?
        }
    };
    warn_of_refusals(&signer, &examination, verdict.passed)?;
    if let Some(remote) = &args.push {
        notes::push(
            Path::new(&repository.place().worktree),
            remote,
            &verdict.tree,
            &signed.lines(),
        )?;
        output::note(&format!("the receipt is now in the note on tree {:.10}", verdict.tree));
    }
    let envelopes: Vec<Value> =
        signed.envelopes.iter().flat_map(|line| serde_json::from_str(line)).collect();
    let document = json!({"passed": verdict.passed, "tree": verdict.tree, "pushed": args.push.is_some(), "envelopes": envelopes, "text": text});
    // A pushed receipt has reached its reader, and its lines would only fill the screen.
    let is_wanted = args.push.is_none() || matches!(args.format, ReceiptFormat::Markdown);
    out.show(&document, |_, _| if is_wanted { text.clone() } else { String::new() })
}

/// A receipt is made whatever it says, but its maker should know now if it will not pass.
fn warn_of_refusals(signer: &Signer, examination: &Examination, passed: bool) -> Result<()> {
    let (public, keys) =
        (signer.public_key(), TrustedKey::all_of(examination.range.base_policy.as_ref())?);
    let key = keys.iter().find(|key| key.key == public);
    if key.is_none() {
        output::note(&format!(
            "the base does not trust this key. Add \"NAME {public}\" to `signers` under [gate] in {SETTINGS_FILE}, and merge that first"
        ));
    }
    if !passed {
        output::note(
            "the gate refuses this commit, and the receipt says so. `tallybook gate` says why",
        );
    } else if key.is_some_and(|key| !key.is_approver) && examination.rests_on_a_person() {
        output::note(
            "this commit passes only by a person's approval, and only a key in `approvers` can vouch for that",
        );
    }
    Ok(())
}
