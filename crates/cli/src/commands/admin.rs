//! Commands about the ledger as a whole.

use std::path::{Path, PathBuf};

use serde_json::json;
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_adapters_worktree::settings;
use tallybook_app::store_error;
use tallybook_domain::Result;
use tallybook_domain::gate::{CheckSpec, SETTINGS_FILE};
use tallybook_domain::journal::Anchor;
use tallybook_domain::text::printable;

use super::Exit;
use crate::args::Export;
use crate::context::Context;
use crate::folder::{Folder, InitOutcome};
use crate::output::{self, Output, progress_bar};
use crate::{input, render};

pub fn init(
    context: &Context,
    store: Option<String>,
    checks: &[String],
    out: &mut Output,
) -> Result<()> {
    let checks = checks.iter().map(|line| CheckSpec::new(line)).collect::<Result<Vec<_>>>()?;
    let (folder, made) = Folder::create(context.home()?, store.as_deref())?;
    let (path, store) = (folder.path.to_string_lossy(), folder.settings.store.name());
    let (mut reply, mut details) = (json!({"ledger": path, "store": store}), String::new());
    if let Some(address) = folder.address()? {
        reply["name"] = address.ledger().into();
        let address = printable(&address.to_string()).to_string();
        details = format!("Other machines join it as {address}, with a user and password.\n");
    }
    let mut next = "Next: tallybook task create \"TITLE\"";
    if !checks.is_empty() {
        let root = PathBuf::from(context.place()?.worktree);
        details += &match settings::add_checks(&root, &checks)? {
            true => format!("Wrote the checks to {SETTINGS_FILE}.\n"),
            false => format!("{SETTINGS_FILE} has these checks already.\n"),
        };
        reply["settings"] = root.join(SETTINGS_FILE).to_string_lossy().into();
        next = "Next: git add -A && git commit, then tallybook check and tallybook gate";
    }
    out.show(&reply, |_, paint| {
        let news = match made {
            InitOutcome::New => "Created a ledger",
            InitOutcome::Joined => "Joined a ledger",
            InitOutcome::Already => "There is already a ledger",
        };
        let next = paint.dim(next);
        format!("{news} in {} ({store}).\n{details}{next}\n", printable(&path))
    })
}

pub async fn verify(context: &Context, anchor: Option<Anchor>, out: &mut Output) -> Result<Exit> {
    let ledger = context.ledger().or_else(|_| context.ledger_as_stored())?;
    let scratch = SqliteStore::scratch().map_err(store_error)?;
    let verification = ledger.verify(&scratch, anchor, progress_bar("verifying")).await?;
    out.show(&verification, render::verification)?;
    Ok(if verification.ok { Exit::Fine } else { Exit::Findings })
}

pub async fn repair(context: &Context, accept_loss: bool, out: &mut Output) -> Result<Exit> {
    context.require_operator("repair a ledger")?;
    let operator = accept_loss.then(|| context.origin());
    if accept_loss && let lost @ 1.. = context.ledger_as_stored()?.lost_entries().await? {
        output::note(&format!("giving up for good on the last {lost} of the journal's entries"));
    }
    context.ledger_as_stored()?.repair(operator, progress_bar("rebuilding")).await?;
    if !out.json {
        out.text("Rebuilt all that is derived from the journal.\n")?;
    }
    verify(context, None, out).await
}

pub async fn export(context: &Context, args: Export, out: &mut Output) -> Result<()> {
    let identity = context.folder()?.settings.identity.clone();
    crate::delivery::catch_up(context.location()?).await;
    let with_raw = args.reason.map(|reason| (context.origin(), reason));
    let ledger = context.ledger_as_stored()?;
    let totals =
        ledger.export(identity, with_raw, |line| out.stream(line), progress_bar("exporting"));
    let told = render::transfer("Exported", &totals.await?);
    out.flush().map(|()| output::note(&told))
}

pub async fn import(context: &Context, file: &Path, out: &mut Output) -> Result<()> {
    context.require_operator("import a ledger")?;
    let (folder, lines) = (context.folder()?, input::lines(file)?);
    let adopt = |identity| folder.adopt(identity);
    let totals = context.ledger()?.import(lines, adopt, progress_bar("importing")).await?;
    out.show(&totals, |totals, _| render::transfer("Imported", totals) + "\n")
}
