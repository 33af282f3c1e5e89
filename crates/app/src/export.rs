//! Export: the way to back a ledger up, or to move it to another store.

use tallybook_domain::journal::{Part, Record};
use tallybook_domain::request::{Command, Origin, RawTarget, ReadRaw, Request};
use tallybook_domain::verification::{Flaw, Verification};
use tallybook_domain::{Code, Error, Result};
use tallybook_engine::journal::Audit;
use tallybook_engine::journal::export::{
    ExportHeader, ExportLine, ExportTotals, FORMAT, LEFT_OUT, LedgerIdentity,
};
use tallybook_engine::state::State;
use tallybook_ports::Snapshot;

use crate::Ledger;
use crate::stored::{Stored, store_error};

/// So much is read from each snapshot. No erasure can spoil the export of a smaller journal.
const READ_AHEAD_BYTES: usize = 16 << 20;

impl Ledger {
    /// Hands `write` the lines of the journal as it stands now, while others go on writing. Raw is
    /// left out unless `with_raw` gives an operator and a reason, which is then recorded.
    ///
    /// No snapshot is open while `write` or `progress` runs, so they may block. This fails before
    /// the last line if the journal turns out damaged, or if an erasure takes something that has
    /// not been read yet. What was written then cannot be imported.
    pub async fn export(
        &self,
        identity: LedgerIdentity,
        with_raw: Option<(Origin, String)>,
        mut write: impl FnMut(&str) -> Result<()>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<ExportTotals> {
        let keeps_raw = with_raw.is_some();
        if let Some((origin, reason)) = with_raw {
            let command = Command::ReadRaw(ReadRaw { target: RawTarget::Export, reason });
            self.execute(Request { command, key: None, origin }).await?;
        }
        let mut stored = self.snapshot_to_export().await?;
        let anchor = stored.0.progress().head;
        let mut header = Some(ExportHeader { tallybook_export: FORMAT, identity, anchor });
        let (mut audit, mut raw_left_out) = (Audit::new([anchor]), 0);
        loop {
            let records = read_ahead(State(&stored), audit.head().seq + 1, anchor.seq);
            drop(stored);
            header.take().map_or(Ok(()), |header| write(&header.to_line()))?;
            for record in records {
                let mut record = record?;
                audit.check(&record);
                if let Some(raw) =
                    record.parts.raw.as_mut().filter(|raw| !keeps_raw || *raw == LEFT_OUT)
                {
                    LEFT_OUT.clone_into(raw);
                    raw_left_out += 1;
                }
                progress(record.seq, anchor.seq);
                write(&ExportLine::Record(record).into_line())?;
            }
            if audit.head().seq >= anchor.seq {
                break;
            }
            stored = self.snapshot_to_export().await?;
        }
        self.require_whole(audit).await?;
        let totals = ExportTotals { entries: anchor.seq, anchor, raw_left_out };
        write(&ExportLine::End(totals).into_line()).map(|()| totals)
    }

    /// Entries never change, so every later snapshot has the same ones up to an export's anchor.
    async fn snapshot_to_export(&self) -> Result<Stored<dyn Snapshot + '_>> {
        self.store.read().await.map(Stored).map_err(store_error)
    }

    /// Fails unless `audit` found the export sound, and tells a later erasure from damage.
    async fn require_whole(&self, mut audit: Audit) -> Result<()> {
        audit.end_of_journal();
        let Some(damage) = audit.first_fault() else { return Ok(()) };
        let Verification { anchor, problems, .. } = audit.finish();
        if problems.iter().all(|problem| problem.code == Flaw::PartMissing) {
            let stored = self.snapshot_to_export().await?;
            for entry in State(&stored).entries(anchor.seq + 1..=stored.0.progress().head.seq) {
                if entry?.removals(State(&stored))?.iter().any(|&(seq, _)| seq <= anchor.seq) {
                    let message = "an erase took text or raw that this export had not read yet";
                    return Err(Error::new(Code::StoreBusy, message)
                        .hint("Export again. What was written cannot be imported."));
                }
            }
        }
        Err(damage)
    }
}

/// The records from `first` on, until `last`, an error, or [`READ_AHEAD_BYTES`].
fn read_ahead(state: State<'_>, first: u64, last: u64) -> Vec<Result<Record>> {
    let (mut records, mut bytes) = (Vec::new(), 0);
    for record in state.records(first..=last, Part::ALL) {
        bytes += record.as_ref().map_or(0, Record::content_bytes);
        records.push(record);
        if bytes >= READ_AHEAD_BYTES {
            break;
        }
    }
    records
}
