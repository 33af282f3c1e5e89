//! Export: the way to back a ledger up, or to move it to another store.

use tallybook_domain::Result;
use tallybook_domain::journal::export::{FORMAT, Header, Identity, LEFT_OUT, Line, Totals};
use tallybook_domain::journal::{Audit, Part};
use tallybook_domain::request::{Command, Origin, RawTarget, ReadRaw, Request};
use tallybook_domain::state::State;

use crate::Ledger;
use crate::stored::{Stored, store_error};

impl Ledger {
    /// Hands `write` the lines of one consistent view, while others go on writing. Raw is left
    /// out unless `with_raw` gives an operator and a reason, which is then recorded. If the journal
    /// turns out damaged this fails before the last line, so what was written cannot be imported.
    pub async fn export(
        &self,
        identity: Identity,
        with_raw: Option<(Origin, String)>,
        mut write: impl FnMut(&str) -> Result<()>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Totals> {
        let keeps_raw = with_raw.is_some();
        if let Some((origin, reason)) = with_raw {
            let command = Command::ReadRaw(ReadRaw { target: RawTarget::Export, reason });
            self.execute(Request { command, key: None, origin }).await?;
        }
        let stored = Stored(self.store.read().await.map_err(store_error)?);
        let anchor = stored.0.progress().head;
        write(&Header { tallybook_export: FORMAT, identity, anchor }.to_line())?;
        let (mut audit, mut raw_left_out) = (Audit::new([anchor]), 0);
        for record in State(&stored).records(1..=anchor.seq, Part::ALL) {
            let mut record = record?;
            audit.check(&record);
            if let Some(raw) =
                record.parts.raw.as_mut().filter(|raw| !keeps_raw || *raw == LEFT_OUT)
            {
                LEFT_OUT.clone_into(raw);
                raw_left_out += 1;
            }
            progress(record.seq, anchor.seq);
            write(&Line::Record(record).into_line())?;
        }
        audit.require_sound().map_err(|damage| {
            damage
                .hint("Run `tallybook verify`. If it passes, an erase ran meanwhile: export again.")
        })?;
        let totals = Totals { entries: anchor.seq, anchor, raw_left_out };
        write(&Line::End(totals).into_line()).map(|()| totals)
    }
}
