//! Bringing a ledger that an older program wrote up to date.
//!
//! An upgrade rebuilds the derived rows from the journal, in one commit under the write lock. It
//! adds and changes no entry, so the anchor stays. If it is killed, or the journal is damaged, the
//! ledger is left as it was. The store raises its own version with that commit, after which older
//! programs refuse it.

use tallybook_domain::{Code, Error, Result};
use tallybook_engine::state::Head;
use tallybook_ports::Batch;

use crate::Ledger;
use crate::stored::store_error;
use crate::upgrade_policy::{ProgressListener, UpgradePolicy};
use crate::write::Writer;

impl Ledger {
    /// Calls `listener` when an upgrade begins. The function that it returns then hears how many
    /// entries of how many are done, and is dropped when the upgrade ends.
    pub fn with_upgrade_progress(mut self, listener: fn() -> ProgressListener) -> Self {
        self.upgrades = UpgradePolicy::Upgrade(listener);
        self
    }

    /// Makes this handle fail at once with `store_busy` on a ledger that needs an upgrade. This is
    /// for a caller that must not wait, and can leave the upgrade to another.
    pub fn without_upgrades(mut self) -> Self {
        self.upgrades = UpgradePolicy::Refuse;
        self
    }

    /// Upgrades the ledger now if it needs that, even if it is empty. Any read or write upgrades
    /// a ledger that has entries, so most callers have no need of this.
    pub async fn upgrade(&self) -> Result<()> {
        let writer = Writer::new(self.store.write().await.map_err(store_error)?);
        if writer.began.head.seq == 0 || writer.state().is_outdated(writer.began.rows)? {
            self.rebuild_rows(writer).await?;
        }
        Ok(())
    }

    pub(crate) async fn rebuild_rows(&self, mut writer: Writer<'_>) -> Result<()> {
        let UpgradePolicy::Upgrade(listener) = self.upgrades else {
            return Err(Error::new(Code::StoreBusy, "the ledger is waiting for its upgrade"));
        };
        let began = writer.began;
        let mut rebuild = || {
            Head::load(writer.state(), began.head, began.mark)?;
            writer.stage(Batch { clear_rows: true, ..Batch::default() })?;
            writer.replay_rows(0, began.rows, listener())
        };
        rebuild().map_err(not_upgraded)?;
        writer.commit().await.map(drop)
    }
}

fn not_upgraded(cause: Error) -> Error {
    let message = format!("{}; so it was not upgraded, and is unchanged", cause.message);
    cause.with_message(message)
}
