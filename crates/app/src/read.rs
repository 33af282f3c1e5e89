//! Answering queries from one snapshot of the store.

use tallybook_domain::Result;
use tallybook_domain::access::{Permit, Token};
use tallybook_domain::journal::Hash;
use tallybook_domain::query::{Answer, Moment, Query};
use tallybook_engine::state::State;
use tallybook_ports::Snapshot;

use crate::reader::QuerySource;
use crate::recover::{files_lag, rows_lag};
use crate::stored::{Stored, store_error};
use crate::{Ledger, Reader};

struct Local<'a> {
    stored: Stored<dyn Snapshot + 'a>,
    moment: Moment,
    ledger: &'a Ledger,
}

impl QuerySource for Local<'_> {
    fn answer(&self, query: Query) -> Result<Answer> {
        let mut answer =
            tallybook_engine::answer(State(&self.stored), &self.ledger.config, self.moment, query)?;
        let progress = self.stored.0.progress();
        match &mut answer {
            Answer::Evidence(evidence) => evidence.eval_roles = self.ledger.eval_roles.clone(),
            Answer::Submission(outcome) => tallybook_engine::outcome::set_creation_state(
                outcome,
                progress.rows,
                progress.views,
            ),
            _ => {}
        }
        Ok(answer)
    }
}

impl Ledger {
    /// One consistent view of the ledger at one moment.
    pub async fn read(&self) -> Result<Reader<'_>> {
        Reader::new(Box::new(self.local().await?))
    }

    /// A view for the token with this hash, and what that token may do as of the same moment.
    pub async fn read_as(&self, token: Hash) -> Result<(Reader<'_>, Permit)> {
        let local = self.local().await?;
        let permit = State(&local.stored).permit(token)?;
        Ok((Reader::new(Box::new(local))?, permit))
    }

    /// Returns the records of the ledger's access tokens.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        State(&self.local().await?.stored).tokens()
    }

    async fn local(&self) -> Result<Local<'_>> {
        let stored = Stored(self.caught_up_snapshot().await?);
        let progress = stored.0.progress();
        let now = self.head(State(&stored), progress)?.moment(self.clock.now());
        Ok(Local { stored, moment: Moment { head: progress.head.seq, now }, ledger: self })
    }

    /// A snapshot whose rows are up to date, and reflect its whole journal.
    pub(crate) async fn caught_up_snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        let stored = Stored(self.store.read().await.map_err(store_error)?);
        let progress = stored.0.progress();
        let rows_are_usable = !State(&stored).is_outdated(progress.rows)? && !rows_lag(progress);
        if rows_are_usable && !files_lag(progress) {
            return Ok(stored.0);
        }
        // A snapshot that stayed open would keep the store from reusing the room of old rows.
        let fallback = Some(stored.0).filter(|_| rows_are_usable);
        match self.begin().await {
            Ok(writer) if rows_lag(writer.began) => Ok(writer.stored.0),
            Ok(writer) => {
                // Opened under the lock, so that no writer can die in between.
                let snapshot = self.store.read().await.map_err(store_error);
                drop(writer);
                snapshot
            }
            Err(failure) => fallback.ok_or(failure),
        }
    }
}
