//! Staging, and the order of a commit: journal, erasures, views, rows.

use async_trait::async_trait;
use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::state::{Row, Scan};
use tallybook_ports::{Batch, Progress, Snapshot, Transaction, View, ViewState};

use crate::journal::{Draft, Erasures, Page};
use crate::rows::Status;
use crate::snapshot::{FsSnapshot, progress};
use crate::views::StagedViews;
use crate::write_lock::WriteLock;
use crate::{Result, locks, refused};

pub struct FsTransaction<'a> {
    base: FsSnapshot<'a>,
    draft: Draft<'a>,
    erasures: Erasures,
    views: StagedViews<'a>,
    views_through: Option<u64>,
    has_work: bool,
    clears_rows: bool,
    /// Whether a batch was staged only in part, so that nothing may be committed.
    spoiled: bool,
    /// This field is last, so that the lock is still held while the other fields remove their
    /// temporary files.
    _lock: WriteLock<'a>,
}

impl<'a> FsTransaction<'a> {
    pub fn new(base: FsSnapshot<'a>, lock: WriteLock<'a>) -> Self {
        Self {
            draft: Draft::after(base.folder, base.journal.end.head),
            erasures: Erasures::default(),
            views: StagedViews::new(base.folder),
            views_through: None,
            has_work: false,
            clears_rows: false,
            spoiled: false,
            base,
            _lock: lock,
        }
    }

    fn take(&mut self, batch: Batch) -> Result<()> {
        if batch.clear_rows {
            self.base.rows.clear();
            self.clears_rows = true;
        }
        for record in &batch.records {
            if record.seq != self.draft.head.seq + 1 {
                return Err(refused(format!(
                    "record {} does not follow {}",
                    record.seq, self.draft.head.seq
                )));
            }
            self.draft.push(record)?;
        }
        self.base.rows.stage(batch.changes)?;
        for (seq, part) in batch.erase.into_iter().filter(|&(seq, _)| seq <= self.draft.head.seq) {
            self.erasures.insert(seq, part);
        }
        self.views_through = batch.views_through.or(self.views_through);
        batch.views.into_iter().try_for_each(|view| self.views.push(view))
    }

    /// Brings all derived files up to date with the journal. The rows are written last, because
    /// their status says that the rest is done.
    fn derive(&mut self, lost: Option<Anchor>) -> Result<Status> {
        let FsSnapshot { folder, rows, journal, .. } = &mut self.base;
        // A rebuild reads the whole journal anyway, and every upgrade makes one.
        if self.clears_rows {
            journal.split_large_segments()?;
        }
        if !self.erasures.is_empty() {
            journal.erase(&self.erasures)?;
        }
        let before = rows.status().trusted_views(folder);
        let mut written = self.views_through.unwrap_or(before);
        let mut unsynced = rows.status().views.still_unsynced(folder, before);
        if let Err(error) = self.views.put_all(folder, &mut unsynced) {
            folder.notify("task_file_not_written", error.to_string());
            written = written.min(before);
            if !self.erasures.is_empty() {
                // A retried erasure adds no record, but its failure must still leave the views
                // behind the journal.
                written = written.min(self.draft.head.seq.saturating_sub(1));
            }
        }
        let status = Status {
            journal: journal.end,
            lost,
            views: rows.status().views.advanced(folder, written, unsynced),
            home: folder.identity().map(String::from),
        };
        rows.commit(&status)?;
        Ok(status)
    }
}

#[async_trait]
impl Transaction for FsTransaction<'_> {
    fn stage(&mut self, batch: Batch) -> Result<()> {
        let Progress { head, rows, .. } = self.progress();
        self.has_work |= rows != head.seq || batch != Batch::default();
        self.take(batch).inspect_err(|_| self.spoiled = true)
    }

    async fn commit(mut self: Box<Self>) -> Result<Progress> {
        let before = self.progress();
        if self.spoiled {
            return Err(refused("an earlier batch of this transaction failed"));
        }
        if !self.has_work {
            return Ok(before);
        }
        self.base.prepare_to_change()?;
        let folder = self.base.folder;
        if self.draft.head == before.head {
            let lost = before
                .mark
                .filter(|&mark| mark.seq >= self.draft.head.seq && mark != self.draft.head);
            let status = self.derive(lost)?;
            return Ok(progress(folder, self.draft.head, &status));
        }
        let log_is_current = before.rows == before.head.seq;
        let _announcement = if log_is_current { locks::announce_commit(folder)? } else { None };
        // A commit below the mark is trusted even if it is torn, so such a commit must be written
        // atomically.
        let own_segment = self.base.has_lost_its_end();
        let Self { base, draft, .. } = &mut *self;
        base.journal.set_tail_aside()?;
        base.journal.append(draft, own_segment)?;
        Ok(match self.derive(None) {
            Ok(status) => progress(folder, self.draft.head, &status),
            Err(error) => {
                let message =
                    format!("the entry is safe, and its effects will be replayed: {error}");
                folder.notify("state_not_written", message);
                Progress { head: self.draft.head, ..before }
            }
        })
    }
}

impl Snapshot for FsTransaction<'_> {
    fn progress(&self) -> Progress {
        self.base.progress()
    }

    fn get(&self, key: &str) -> Result<Option<String>> {
        self.base.get(key)
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Row>> {
        self.base.scan(scan)
    }

    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let mut page = Page::new(from..=self.draft.head.seq, limit, parts, self.draft.head.seq);
        page.read_journal(&self.base.journal)?;
        self.draft.read_into(&mut page)?;
        let mut records = page.finish()?;
        for record in &mut records {
            for &part in Part::ALL.iter().filter(|&&part| self.erasures.contains(record.seq, part))
            {
                record.parts[part] = None;
            }
        }
        Ok(records)
    }

    fn view_state(&self, view: &View) -> Result<Option<ViewState>> {
        self.base.view_state(view)
    }
}
