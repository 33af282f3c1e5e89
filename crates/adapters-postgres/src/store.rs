//! A handle on one ledger.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tallybook_ports::{Snapshot, Store, StoreError, Transaction};
use tokio_postgres::types::{ToSql, Type};

use crate::cache::Cache;
use crate::driver::Driver;
use crate::error::{ErrorContext, Result, after, within};
use crate::pool::{Pool, PooledSession};
use crate::schema::VERSION;
use crate::tables::Head;
use crate::transaction::PostgresTransaction;
use crate::{Address, locked, schema, scrub};

const SCRUB_WAIT: Duration = Duration::from_secs(3600);

/// A ledger in a PostgreSQL database, which any number of machines may share.
///
/// The connections run on a thread that the store owns. The async methods (`read`, `write`, `scrub`
/// and a transaction's `commit`) await that thread without blocking the caller's. The synchronous
/// methods, such as opening, reading rows and staging, block while they wait for the database.
pub struct PostgresStore {
    // The pool is dropped before the driver, so that the driver can close the pool's connections.
    pool: Arc<Pool>,
    driver: Driver,
    cache: Arc<Mutex<Cache>>,
    settings: String,
}

impl PostgresStore {
    /// Opens the ledger that `address` names. One that is missing or of a newer version is refused.
    /// Writers wait `lock_wait` for the lock before they fail as busy.
    pub fn open(address: &Address, lock_wait: Duration) -> Result<Self> {
        Self::start(address, lock_wait, None).map(|(store, _)| store)
    }

    /// Works like [`Self::open`], but first creates the ledger with `settings` if it is missing.
    /// Also returns whether the ledger is new. Any number of machines may call this at once.
    pub fn create(address: &Address, lock_wait: Duration, settings: &str) -> Result<(Self, bool)> {
        Self::start(address, lock_wait, Some(settings.to_owned()))
    }

    /// Returns the settings that are stored with the ledger, as they were when this handle was
    /// opened.
    pub fn settings(&self) -> &str {
        &self.settings
    }

    /// Replaces the stored settings, without waiting for the write lock.
    pub fn replace_settings(&mut self, settings: &str) -> Result<()> {
        const ACTION: &str = "write the settings";
        let (pool, bytes) = (self.pool.clone(), settings.as_bytes().to_vec());
        self.driver.block_on(within(self.pool.request_timeout(), async move {
            let client = &pool.connect().await?.client;
            let settings: [(&(dyn ToSql + Sync), _); _] = [(&bytes, Type::BYTEA)];
            let sql = format!("UPDATE ledger SET settings = $1 WHERE version <= {VERSION}");
            let replaced = pool.transact(client, client.execute_typed(&sql, &settings)).await;
            if replaced.context(ACTION)? == 0 {
                return Err(StoreError::unavailable(
                    ACTION,
                    "a newer program has upgraded the ledger",
                ));
            }
            Ok(())
        }))?;
        settings.clone_into(&mut self.settings);
        Ok(())
    }

    fn start(address: &Address, wait: Duration, new: Option<String>) -> Result<(Self, bool)> {
        let (driver, pool) = (Driver::start()?, Arc::new(Pool::new(address, wait)?));
        let opening = pool.clone();
        let opened = driver.block_on(within(pool.request_timeout(), async move {
            let session = opening.connect().await?;
            let is_new = match new {
                Some(settings) => {
                    let begin = opening.begin_unlocked_sql();
                    schema::install(&session.client, &begin, &opening.schema, &settings).await?
                }
                None => false,
            };
            let settings = opening.examine(&session).await?;
            opening.keep(session);
            Ok((settings, is_new))
        }));
        let (settings, is_new) = opened.map_err(|error| after(wait, error))?;
        Ok((Self { pool, driver, cache: Arc::default(), settings }, is_new))
    }

    /// A cache with another stamp is replaced by an empty one, unless a writer has more use for the
    /// old one.
    fn transaction(
        &self,
        pooled: PooledSession,
        head: Head,
        may_reset: bool,
    ) -> PostgresTransaction<'_> {
        let mut cache = locked(&self.cache);
        if cache.stamp != head.stamp && may_reset {
            *cache = Cache::at(head.stamp);
        }
        let shared = (cache.stamp == head.stamp).then(|| self.cache.clone());
        drop(cache);
        let cache = shared.unwrap_or_else(|| Arc::new(Mutex::new(Cache::at(head.stamp))));
        if let Some(mut known) = Some(locked(&cache)).filter(|it| it.stamp == head.stamp) {
            head.last.into_iter().for_each(|last| known.learn_record(last));
            head.rows.into_iter().for_each(|(key, value)| known.learn_row(&key, value));
        }
        PostgresTransaction::new(&self.driver, pooled, head.stamp, head.version, cache)
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn read(&self) -> Result<Box<dyn Snapshot + '_>> {
        let (pooled, head) = self.driver.run(self.pool.clone().begin_reading()).await?;
        let is_latest = head.stamp.head.seq >= locked(&self.cache).stamp.head.seq;
        Ok(Box::new(
            self.transaction(pooled, head, is_latest && !self.pool.is_writing()).into_snapshot(),
        ))
    }

    async fn write(&self) -> Result<Box<dyn Transaction + '_>> {
        self.write_expecting(Vec::new()).await
    }

    async fn write_expecting(&self, keys: Vec<String>) -> Result<Box<dyn Transaction + '_>> {
        let expected = locked(&self.cache).expecting(keys);
        let (pooled, head) = self.driver.run(self.pool.clone().begin_writing(expected)).await?;
        Ok(Box::new(self.transaction(pooled, head, true)))
    }

    async fn scrub(&self) -> Result<()> {
        *locked(&self.cache) = Cache::default();
        self.driver.run(within(SCRUB_WAIT, scrub::scrub(self.pool.clone()))).await
    }
}
