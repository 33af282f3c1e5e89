//! Checking the journal, and everything that is derived from it.

use tallybook_domain::journal::{Anchor, Part};
use tallybook_domain::query::TaskFilter;
use tallybook_domain::verification::{Finding, Flaw, Verification};
use tallybook_domain::{Code, Result};
use tallybook_engine::journal::Audit;
use tallybook_engine::query;
use tallybook_engine::state::{State, TaskState, compare};
use tallybook_engine::task_file::TaskFile;
use tallybook_ports::{Snapshot, Store, StoreError, ViewState};

use crate::Ledger;
use crate::pages::PAGE_ITEMS;
use crate::recover::rows_lag;
use crate::replay::{Records, Replay};
use crate::stored::{PAGE_RECORDS, Stored, store_error};
use crate::write::{Writer, view};

impl Ledger {
    /// Replays the journal into `scratch`, an empty store in which nothing is committed, and holds
    /// the ledger's own rows and files against the result. `anchor` is one that was kept elsewhere.
    /// `progress` hears how many entries of how many are done.
    pub async fn verify(
        &self,
        scratch: &dyn Store,
        anchor: Option<Anchor>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Verification> {
        // A ledger too damaged to catch up is just the kind that needs verifying.
        let (opened, stuck) = match self.caught_up_snapshot().await {
            Ok(snapshot) => (Ok(snapshot), None),
            Err(failure) => (self.store.read().await, Some(failure)),
        };
        let stored = match opened {
            Ok(snapshot) => Stored(snapshot),
            Err(StoreError::Damaged { seq: Some(seq), detail }) => {
                let mut audit = Audit::default();
                audit.report(Flaw::EntryUnreadable, Some(seq), detail);
                return Ok(audit.finish());
            }
            Err(failure) => return Err(store_error(failure)),
        };
        let seen = stored.0.progress().head;
        let mut first = examine(stored, scratch, anchor, &mut progress).await?;
        // Rows that lag were not compared. If a sound journal cannot be laid over them, they are bad.
        if let Some(damage) = stuck.filter(|it| first.ok && it.code == Code::StoreDamaged) {
            let finding = Finding { code: Flaw::StateMismatch, seq: None, message: damage.message };
            (first.ok, first.problems) = (false, vec![finding]);
        }
        // Parts and task files lie outside a snapshot, so an erase or an edit since it was taken
        // looks like damage. Only then are writers kept waiting, for a second look.
        let may_have_raced =
            |it: &Finding| matches!(it.code, Flaw::PartMissing | Flaw::TaskFileMismatch);
        if first.problems.iter().any(may_have_raced)
            && let Ok(writer) = self.begin().await
            && writer.began.head != seen
        {
            return examine(Stored(writer.stored.0), scratch, anchor, progress).await;
        }
        Ok(first)
    }
}

async fn examine(
    stored: Stored<dyn Snapshot + '_>,
    scratch: &dyn Store,
    anchor: Option<Anchor>,
    progress: impl FnMut(u64, u64),
) -> Result<Verification> {
    let mut replayed = Writer::new(scratch.write().await.map_err(store_error)?);
    let mut audit = Audit::new(anchor.into_iter().chain(stored.0.progress().mark));
    let replay = Replay::new(&mut replayed, Records::Elsewhere(&stored));
    check_journal(&*stored.0, replay, &mut audit, progress)?;
    if audit.is_clean() && !rows_lag(stored.0.progress()) {
        // Outdated rows will be replaced by the upgrade, so they are not compared.
        let derived = match State(&stored).is_outdated(stored.0.progress().rows) {
            Ok(false) => compare(State(&stored), replayed.state(), &mut audit)
                .and_then(|()| check_files(&stored, &mut audit)),
            other => other.map(drop),
        };
        match derived {
            Err(damage) if damage.code == Code::StoreDamaged => {
                audit.report(Flaw::StateMismatch, None, damage.message);
            }
            other => other?,
        }
    }
    Ok(audit.finish())
}

fn check_journal(
    snapshot: &dyn Snapshot,
    mut replay: Replay<'_, '_>,
    audit: &mut Audit,
    mut progress: impl FnMut(u64, u64),
) -> Result<()> {
    let total = snapshot.progress().head.seq;
    loop {
        let reached = audit.head().seq;
        match snapshot.journal(reached + 1, PAGE_RECORDS, Part::ALL) {
            Ok(page) if page.is_empty() => break,
            Ok(page) => {
                for record in page {
                    replay.push_audited(record, audit)?;
                }
            }
            Err(StoreError::Damaged { seq, detail }) => {
                audit.skip_unreadable(seq.unwrap_or(reached + 1), detail);
                if audit.head().seq >= total {
                    break;
                }
            }
            Err(failure) => return Err(store_error(failure)),
        }
        progress(audit.head().seq, total);
    }
    audit.end_of_journal();
    replay.finish()
}

fn check_files(stored: &Stored<dyn Snapshot + '_>, audit: &mut Audit) -> Result<()> {
    if stored.0.progress().views.is_none() || !audit.is_clean() {
        return Ok(());
    }
    let state = State(stored);
    let mut check = |task: &TaskState| {
        let view = view(TaskFile::of(state, task)?);
        let fault = match stored.0.view_state(&view).map_err(store_error)? {
            Some(ViewState::Missing) => "is missing",
            Some(ViewState::Differs) => "is not what the journal says",
            Some(ViewState::Current) | None => return Ok(()),
        };
        let message = format!("{} {fault}", view.path);
        audit.report(Flaw::TaskFileMismatch, Some(task.event_id.seq()), message);
        Ok(())
    };
    let mut filter = TaskFilter::default();
    loop {
        let page = query::tasks(state, Default::default(), &filter, PAGE_ITEMS)?;
        let Some(last) = page.last() else { return Ok(()) };
        filter.after = Some(last.task_id.number.to_string());
        page.iter().try_for_each(&mut check)?;
    }
}
