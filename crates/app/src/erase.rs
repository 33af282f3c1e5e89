//! Seeing an erasure through, after its first commit.

use std::time::Duration;

use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Erase, EraseTarget, Request};
use tallybook_domain::{Code, Error, Result};
use tallybook_ports::{Progress, StoreError};

use crate::Ledger;
use crate::recover::{files_lag, rows_lag};
use crate::stored::store_error;
use crate::write::Step;

/// Writers in other processes poll for the lock, and need this long to find it free.
const PAUSE_BETWEEN_STEPS: Duration = Duration::from_millis(10);

impl Ledger {
    /// Answers only when every step is committed, and no copy of what it erased is left.
    pub(crate) async fn finish_erasure(
        &self,
        request: &Request,
        mut step: Step,
        mut committed: Progress,
    ) -> Result<Outcome> {
        let finish = async {
            self.scrub(committed).await?;
            while step.is_unfinished {
                tokio::time::sleep(PAUSE_BETWEEN_STEPS).await;
                let (mut steps, progress) = self.commit_once(vec![request.clone()]).await?;
                (step, committed) = (steps.pop().expect("one answer a request")?, progress);
                self.scrub(committed).await?;
            }
            if let Command::Erase(Erase { target: EraseTarget::Event(_), .. }) = request.command
                && let Some(erase_copies) = &self.erase_copies
            {
                erase_copies().map_err(|error| {
                    store_error(StoreError::unavailable(
                        "erase the copies outside the store",
                        error,
                    ))
                })?;
            }
            Ok(step.outcome)
        };
        finish.await.map_err(|failure: Error| {
            failure.hint("The erasure is on record, but not complete. Run it again.")
        })
    }

    async fn scrub(&self, committed: Progress) -> Result<()> {
        if rows_lag(committed) || files_lag(committed) {
            let message = "could not rewrite the files that hold the erased text";
            return Err(Error::new(Code::StoreUnavailable, message));
        }
        self.store.scrub().await.map_err(store_error)
    }
}
