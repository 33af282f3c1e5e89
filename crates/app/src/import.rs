//! Import: the way to restore a backup, or to move a ledger to another store.

use std::io::{BufRead, Read};

use tallybook_domain::{Code, Error, NextStep, Result, limits};
use tallybook_engine::journal::Audit;
use tallybook_engine::journal::export::{
    ExportHeader, ExportLine, ExportTotals, LINE_BYTES_MAX, LedgerIdentity,
};

use crate::Ledger;
use crate::replay::{Records, Replay};
use crate::stored::store_error;
use crate::write::Writer;

impl Ledger {
    /// Fills an empty ledger from an export, in one commit. `adopt` gets the export's identity
    /// once all of it has been checked, just before that commit.
    pub async fn import(
        &self,
        input: impl BufRead,
        adopt: impl FnOnce(LedgerIdentity) -> Result<()>,
        progress: impl FnMut(u64, u64),
    ) -> Result<ExportTotals> {
        let mut lines = Lines { input, line: String::new(), number: 0 };
        let header = lines.next().and_then(|line| ExportHeader::parse(line.unwrap_or_default()));
        let header = header.map_err(|error| lines.locate(error))?;
        let mut writer = Writer::new(self.store.write().await.map_err(store_error)?);
        require_empty(&writer, &header)?;
        let totals = fill(&mut writer, &mut lines, &header, progress)?;
        adopt(header.identity)?;
        writer.commit().await?;
        // The import stands. Task files that this fails to write are left to the next command.
        drop(self.begin().await);
        Ok(totals)
    }
}

fn require_empty(writer: &Writer<'_>, header: &ExportHeader) -> Result<()> {
    let head = writer.began.head;
    let held = match head.seq {
        0 => return Ok(()),
        _ if head == header.anchor => "exactly this export".into(),
        entries => format!("{entries} entries"),
    };
    Err(Error::invalid(format!("import needs an empty ledger, and this one holds {held}"))
        .next(NextStep::ImportIntoNewLedger))
}

fn fill(
    writer: &mut Writer<'_>,
    lines: &mut Lines<impl BufRead>,
    header: &ExportHeader,
    mut progress: impl FnMut(u64, u64),
) -> Result<ExportTotals> {
    let mut audit = Audit::new([header.anchor]);
    let mut replay = Replay::new(writer, Records::New);
    let totals = loop {
        let cut = || Error::invalid("the export is cut short: its closing line is missing");
        let line = lines.next().and_then(|line| ExportLine::parse(line.ok_or_else(cut)?));
        match line.map_err(|error| lines.locate(error))? {
            ExportLine::End(totals) => break totals,
            ExportLine::Record(record) => {
                progress(record.seq, header.anchor.seq);
                replay.push_audited(record, &mut audit)?;
                audit.first_fault().map_or(Ok(()), |fault| Err(lines.locate(fault)))?;
            }
        }
    };
    if !matches!(lines.next(), Ok(None)) {
        return Err(lines.locate(Error::invalid("more follows the closing line")));
    }
    if [header.anchor, totals.anchor] != [audit.head(); 2] || totals.entries != audit.head().seq {
        return Err(lines.locate(Error::invalid("the entries are not those that it announces")));
    }
    audit.require_sound().map_err(|fault| lines.locate(fault))?;
    replay.finish().map(|()| totals)
}

struct Lines<R> {
    input: R,
    line: String,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank.
    fn next(&mut self) -> Result<Option<&str>> {
        loop {
            self.line.clear();
            self.number += 1;
            let mut bounded = (&mut self.input).take(LINE_BYTES_MAX as u64 + 1);
            match bounded.read_line(&mut self.line) {
                Ok(0) => return Ok(None),
                Ok(bytes) if bytes > LINE_BYTES_MAX => {
                    return Err(limits::too_large("its length", LINE_BYTES_MAX));
                }
                Ok(_) if self.line.trim().is_empty() => {}
                Ok(_) => return Ok(Some(self.line.trim())),
                Err(error) => return Err(Error::invalid(format!("it cannot be read: {error}"))),
            }
        }
    }

    /// Damage in a file that is being imported is bad input, not damage to this ledger.
    fn locate(&self, error: Error) -> Error {
        let cause = error.message.trim_start_matches(Error::DAMAGED);
        let message = format!("line {} of the export: {cause}", self.number);
        match error.code {
            Code::FormatUnsupported => error.with_message(message),
            Code::StoreDamaged => Error::invalid(message),
            code => Error::new(code, message),
        }
        .hint("Nothing was imported. Use an intact export, from this version of Tallybook or an earlier one.")
    }
}
