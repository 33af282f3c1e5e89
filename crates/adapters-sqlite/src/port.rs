//! The [`Store`] port on SQLite: beginning transactions, and scrubbing.

use async_trait::async_trait;
use tallybook_ports::{Snapshot, Store, StoreError, Transaction};

use crate::folder::{self, Folder};
use crate::store::SqliteStore;
use crate::transaction::SqliteTransaction;
use crate::{log, vacuum};

#[async_trait]
impl Store for SqliteStore {
    async fn read(&self) -> Result<Box<dyn Snapshot + '_>, StoreError> {
        let begin = |connection| SqliteTransaction::begin(self, connection, "BEGIN");
        Ok(Box::new(self.retry_while_busy(begin).await?))
    }

    async fn write(&self) -> Result<Box<dyn Transaction + '_>, StoreError> {
        let transaction = self.retry_while_busy(|connection| {
            if self.folder.is_some() {
                folder::check_in_place(&connection)?;
            }
            SqliteTransaction::begin(self, connection, "BEGIN IMMEDIATE")
        });
        Ok(Box::new(transaction.await?))
    }

    async fn scrub(&self) -> Result<(), StoreError> {
        self.retry_while_busy(|connection| vacuum::run_if_due(&connection)).await?;
        // The erasing commit wrote clean pages to the log. Their older versions are earlier in the
        // log and in the database, and both go when the log is emptied into the database.
        self.retry_while_busy(|connection| log::empty(&connection)).await?;
        self.folder.as_ref().map_or(Ok(()), Folder::sync_log)
    }
}
