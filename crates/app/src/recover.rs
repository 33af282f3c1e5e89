//! Finishing what a writer left undone: rows and task files that lag behind the journal.

use tallybook_domain::creation::CreationState;
use tallybook_domain::journal::Part;
use tallybook_domain::{Code, Error, Result};
use tallybook_engine::journal::Audit;
use tallybook_engine::state::{Head, StateSource, VERSION_ROW};
use tallybook_engine::task_file::TaskFile;
use tallybook_ports::{Batch, Progress};

use crate::Ledger;
use crate::replay::{Records, Replay};
use crate::stored::{PAGE_RECORDS, store_error};
use crate::write::{Writer, view};

/// Task files wait in memory for their commit, so a long backlog takes several.
const FILE_BYTES_PER_COMMIT: usize = 4 << 20;

pub fn rows_lag(progress: Progress) -> bool {
    progress.rows < progress.head.seq
}

pub fn files_lag(progress: Progress) -> bool {
    progress.views.is_some_and(|views| views < progress.head.seq)
}

impl Ledger {
    /// A transaction whose rows are up to date, and reflect the whole journal. Task files that cannot be written are
    /// left for a later try: they are only views, and no reason to refuse work.
    pub(crate) async fn begin(&self) -> Result<Writer<'_>> {
        self.begin_expecting(Vec::new()).await
    }

    /// `keys` are those of rows that will be read.
    pub(crate) async fn begin_expecting(&self, mut keys: Vec<String>) -> Result<Writer<'_>> {
        let mut files_stuck = false;
        let mut replayed_to = None;
        let mut upgraded = false;
        keys.push(VERSION_ROW.into());
        loop {
            let transaction = self.store.write_expecting(std::mem::take(&mut keys)).await;
            let mut writer = Writer::new(transaction.map_err(store_error)?);
            let began = writer.began;
            if writer.state().is_outdated(began.rows)? {
                if std::mem::replace(&mut upgraded, true) {
                    let message = "the store did not keep the ledger's upgraded state";
                    return Err(Error::new(Code::StoreUnavailable, message));
                }
                self.rebuild_rows(writer).await?;
                continue;
            }
            // The last entry's creation is the furthest behind, so it stands for all.
            let creation =
                CreationState::reached(files_stuck || !files_lag(began), !rows_lag(began));
            if creation.pending_step().is_none() {
                return Ok(writer);
            }
            Head::load(writer.state(), began.head, began.mark)?;
            writer.replay_rows(began.rows, began.rows, |_, _| {})?;
            // Rows that the store fails to keep still serve this one transaction.
            if rows_lag(began) && replayed_to.replace(began.head) == Some(began.head) {
                return Ok(writer);
            }
            writer.restage_files()?;
            files_stuck = writer.commit().await?.views <= began.views;
        }
    }
}

impl Writer<'_> {
    /// Stages the rows of every entry after `applied`, each of which must be intact. It also
    /// stages the erasures of those after `erased`, which the store may not have carried out.
    pub fn replay_rows(
        &mut self,
        applied: u64,
        erased: u64,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<()> {
        let head = self.began.head.seq;
        let last = self.state().records(applied.max(1)..=applied, &[]).next().transpose()?;
        let mut audit = Audit::for_replay(last.map(|record| record.anchor()).unwrap_or_default());
        let mut replay = Replay::new(self, Records::Stored);
        while audit.head().seq < head {
            let from = audit.head().seq + 1;
            let page = replay.records(from, PAGE_RECORDS, &[Part::Text])?;
            if page.is_empty() {
                return Err(Error::damaged(format_args!("entry {from} is missing")));
            }
            for record in page {
                let Some(entry) = audit.check(&record) else { return audit.require_sound() };
                if entry.seq > erased {
                    replay.erase_for(&entry)?;
                }
                replay.push(&entry, record)?;
            }
            progress(audit.head().seq, head);
        }
        audit.require_sound()?;
        replay.finish()
    }

    fn restage_files(&mut self) -> Result<()> {
        let Some(mut through) = self.began.views else { return Ok(()) };
        let (mut views, mut bytes) = (Vec::new(), 0);
        for entry in self.state().entries(through + 1..=self.began.head.seq) {
            let entry = entry?;
            through = entry.seq;
            if let Some(file) = TaskFile::changed_by(self.state(), &entry)? {
                bytes += file.content.len();
                views.push(view(file));
            }
            if bytes >= FILE_BYTES_PER_COMMIT {
                break;
            }
        }
        self.stage(Batch { views, views_through: Some(through), ..Batch::default() })
    }
}
