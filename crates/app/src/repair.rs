//! Rebuilding all that is derived. No entry is ever rewritten.

use tallybook_domain::request::{Command, Origin, Request};
use tallybook_domain::{Code, Result};
use tallybook_engine::state::Head;
use tallybook_ports::Batch;

use crate::Ledger;
use crate::stored::store_error;
use crate::write::Writer;

impl Ledger {
    /// How many acknowledged entries are missing from the end of the journal.
    pub async fn lost_entries(&self) -> Result<u64> {
        let progress = self.store.read().await.map_err(store_error)?.progress();
        Ok(progress.mark.map_or(0, |mark| mark.seq.saturating_sub(progress.head.seq)))
    }

    /// Replays the journal into fresh rows and task files, or changes nothing if it is damaged.
    /// A journal that has lost its end counts as damaged unless an operator is given to accept
    /// the loss, which is then recorded.
    pub async fn repair(
        &self,
        accept_loss: Option<Origin>,
        progress: impl FnMut(u64, u64),
    ) -> Result<()> {
        let mut writer = Writer::new(self.store.write().await.map_err(store_error)?);
        // Rows that cannot be read are the usual reason for a repair, so only newer ones stop it.
        if let Err(newer) = writer.state().is_outdated(writer.began.rows)
            && newer.code == Code::FormatUnsupported
        {
            return Err(newer);
        }
        let (anchor, mark) = (writer.began.head, writer.began.mark);
        writer.stage(Batch { clear_rows: true, views_through: Some(0), ..Batch::default() })?;
        let loss = accept_loss.zip(mark.filter(|mark| mark.seq > anchor.seq));
        let mut head = Head::load(writer.state(), anchor, mark.filter(|_| loss.is_none()))?;
        writer.replay_rows(0, 0, progress)?;
        if let Some((origin, mark)) = loss {
            writer.began.views = None;
            let request = Request { command: Command::AcceptLoss { mark }, key: None, origin };
            self.submit(&mut writer, &mut head, request)??;
        }
        writer.commit().await?;
        self.begin().await.map(drop)
    }
}
