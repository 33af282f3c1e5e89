//! One PostgreSQL transaction, as a snapshot or as a writer.
//!
//! A look-up is answered by what is staged, or else by the cache, or else by the database.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::state::{Row, Scan};
use tallybook_ports::{Batch, JournalPage, Progress, Snapshot, Transaction};

use crate::cache::Cache;
use crate::driver::Driver;
use crate::error::Result;
use crate::pool::PooledSession;
use crate::read_ahead::{ReadAhead, only};
use crate::schema::VERSION;
use crate::tables::{Stamp, Tables, overtaken};
use crate::upgrade::{raise_version, upgrade};
use crate::writes::{self, Effects};
use crate::{locked, scrub};

const UNSENT_BYTES_MAX: usize = 4 << 20;

pub(crate) struct PostgresTransaction<'a> {
    driver: &'a Driver,
    pooled: PooledSession,
    start: Stamp,
    /// The version of the tables. A writer upgrades them before it sends anything.
    version: i32,
    has_upgraded: bool,
    effects: Effects,
    /// The handle's shared cache. Once this transaction sends a change, it switches to a private
    /// cache, because no other transaction may see uncommitted changes.
    cache: Arc<Mutex<Cache>>,
    /// The last record, counting those staged.
    head: Anchor,
    unsent: Batch,
    unsent_bytes: usize,
    has_sent: bool,
    /// Only a snapshot reads ahead. A writer's look-ups are scattered, and its rows change.
    ahead: Option<Mutex<ReadAhead>>,
}

fn progress(head: Anchor) -> Progress {
    Progress { head, rows: head.seq, views: None, mark: None }
}

impl<'a> PostgresTransaction<'a> {
    pub fn new(
        driver: &'a Driver,
        pooled: PooledSession,
        start: Stamp,
        version: i32,
        cache: Arc<Mutex<Cache>>,
    ) -> Self {
        let (unsent, unsent_bytes, has_sent, ahead, has_upgraded, effects) = Default::default();
        Self {
            driver,
            pooled,
            start,
            version,
            has_upgraded,
            effects,
            cache,
            head: start.head,
            unsent,
            unsent_bytes,
            has_sent,
            ahead,
        }
    }

    pub fn into_snapshot(self) -> Self {
        Self { ahead: Some(Mutex::default()), ..self }
    }

    /// Returns the cache, or `None` if its stamp no longer matches this transaction's.
    fn cache(&self) -> Option<MutexGuard<'_, Cache>> {
        Some(locked(&self.cache)).filter(|cache| cache.stamp == self.start)
    }

    fn learn(&self, lesson: impl FnOnce(&mut Cache)) {
        if let Some(mut cache) = self.cache() {
            lesson(&mut cache);
        }
    }

    fn ask<T: Send + 'static>(
        &self,
        question: impl for<'t> FnOnce(Tables<'t>) -> Asking<'t, T> + Send + 'static,
    ) -> Result<T> {
        let (session, version) = (self.pooled.session.clone(), self.version);
        self.driver.block_on(async move {
            session.attempt(question(Tables { client: &session.client, version })).await
        })
    }

    fn stored_rows(&self, scan: Scan) -> Result<Vec<Row>> {
        if let Some(known) = self.cache().and_then(|cache| cache.edge(&scan)) {
            return Ok(known.into_iter().collect());
        }
        if let Some(rows) = self.rows_ahead(&scan)? {
            return Ok(rows);
        }
        let rows = self.fetch_rows(scan.clone())?;
        if scan.limit == 1 {
            self.learn(|cache| cache.learn_edge(scan, rows.first().cloned()));
        }
        Ok(rows)
    }

    fn rows_ahead(&self, scan: &Scan) -> Result<Option<Vec<Row>>> {
        let Some(ahead) = &self.ahead else { return Ok(None) };
        locked(ahead).rows(scan, |wider| self.fetch_rows(wider))
    }

    fn fetch_rows(&self, scan: Scan) -> Result<Vec<Row>> {
        self.ask(|tables| Box::pin(async move { tables.scan(&scan).await }))
    }

    fn stored_records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let fetch = |from, limit| self.fetch_records(from, limit, parts);
        if limit == 1 {
            if parts.is_empty()
                && let Some(known) = self.cache().and_then(|cache| cache.record(from))
            {
                return Ok(vec![known]);
            }
            if let Some(ahead) = &self.ahead
                && let Some(record) = locked(ahead).record(from, parts, fetch)?
            {
                return Ok(vec![record]);
            }
        }
        fetch(from, limit)
    }

    fn fetch_records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let asked = parts.to_vec();
        let page =
            self.ask(move |to| Box::pin(async move { to.journal(from, limit, &asked).await }));
        if let Some(records) = page? {
            return Ok(records);
        }
        // A scrub has replaced a partition. Records never change, apart from losing erased parts,
        // so a later snapshot gives the same ones.
        let (later, parts) = (self.pooled.later_snapshot(), parts.to_vec());
        let mut records = self.driver.block_on(async move {
            let (pooled, head) = later.await?;
            let tables = Tables { client: &pooled.session.client, version: head.version };
            pooled.session.attempt(tables.journal(from, limit, &parts)).await?.ok_or_else(overtaken)
        })?;
        records.retain(|record| record.seq <= self.start.head.seq);
        Ok(records)
    }

    fn send(&mut self) -> Result<()> {
        let batch = mem::take(&mut self.unsent);
        self.unsent_bytes = 0;
        if !mem::replace(&mut self.has_sent, true) {
            self.cache = Arc::new(Mutex::new(Cache::at(self.start)));
        }
        if self.version < VERSION {
            let (session, version) = (self.pooled.session.clone(), self.version);
            let keeps_rows = !batch.clear_rows;
            self.driver.block_on(async move { upgrade(&session, version, keeps_rows).await })?;
            (self.version, self.has_upgraded) = (VERSION, true);
        }
        let (effects, sent) = self.ask(|to| {
            Box::pin(async move { Ok((writes::apply(to.client, &batch).await?, batch)) })
        })?;
        self.effects = self.effects.and(effects);
        self.learn(|cache| cache.apply(sent));
        Ok(())
    }
}

type Asking<'t, T> = futures_util::future::BoxFuture<'t, Result<T>>;

impl Snapshot for PostgresTransaction<'_> {
    fn progress(&self) -> Progress {
        progress(self.start.head)
    }

    fn get(&self, key: &str) -> Result<Option<String>> {
        let staged = self.unsent.changes.get(key).cloned();
        if let Some(known) = staged.or_else(|| self.cache()?.row(key)) {
            return Ok(known);
        }
        if let Some(mut rows) = self.rows_ahead(&only(key))? {
            return Ok(rows.pop().map(|(_, value)| value));
        }
        let asked = key.to_owned();
        let value = self.ask(|tables| Box::pin(async move { tables.get(&asked).await }))?;
        self.learn(|cache| cache.learn_row(key, value.clone()));
        Ok(value)
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Row>> {
        scan.over(&self.unsent.changes, |wider| self.stored_rows(wider))
    }

    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let unsent = &self.unsent.records;
        let last_stored = self.head.seq.saturating_sub(unsent.len() as u64);
        let (mut page, mut next) = (JournalPage::new(limit), from.max(1));
        if next <= last_stored {
            for record in self.stored_records(next, limit, parts)? {
                next = record.seq + 1;
                page.push(record);
            }
        }
        if next > last_stored {
            for record in &unsent[unsent.partition_point(|record| record.seq < next)..] {
                if page.is_full() {
                    break;
                }
                page.push(record.with_only(parts));
            }
        }
        Ok(page.into_records())
    }
}

#[async_trait]
impl Transaction for PostgresTransaction<'_> {
    fn stage(&mut self, batch: Batch) -> Result<()> {
        self.pooled.session.require_sound()?;
        self.head = batch.records.last().map_or(self.head, Record::anchor);
        self.unsent_bytes += bytes(&batch);
        if batch.clear_rows {
            self.unsent.changes.clear();
        }
        self.unsent.records.extend(batch.records);
        self.unsent.changes.extend(batch.changes);
        // Clearing rows and erasing are rare. They are sent at once, so that look-ups need not
        // allow for them.
        (self.unsent.clear_rows, self.unsent.erase) = (batch.clear_rows, batch.erase);
        let is_rare = self.unsent.clear_rows || !self.unsent.erase.is_empty();
        if is_rare || self.unsent_bytes >= UNSENT_BYTES_MAX { self.send() } else { Ok(()) }
    }

    async fn commit(self: Box<Self>) -> Result<Progress> {
        let Self { driver, pooled, start, cache, head, unsent, has_sent, .. } = *self;
        let Self { version, has_upgraded, effects, .. } = *self;
        pooled.session.require_sound()?;
        if !has_sent && unsent == Batch::default() {
            return Ok(progress(head));
        }
        // The session moves into the task, so that a caller who stops waiting cannot roll back
        // midway.
        let commit = async move {
            let mut pooled = pooled;
            let appends = head != start.head;
            let (session, client) = (&pooled.session, &pooled.session.client);
            let upgrades = has_upgraded || version < VERSION;
            if upgrades {
                upgrade(session, version, true).await?;
                raise_version(session).await?;
            }
            session.attempt(writes::commit(client, effects, &unsent, !appends)).await?;
            pooled.ended = true;
            if upgrades {
                // The commit stands even if dropping the old tables fails.
                let drop_unused = scrub::drop_unused(&pooled.pool, client);
                _ = session.attempt(drop_unused).await;
            }
            let mut cache = locked(&cache);
            if appends && cache.stamp == start {
                cache.apply(unsent);
                cache.stamp.head = head;
            }
            Ok(progress(head))
        };
        driver.run(commit).await
    }
}

fn bytes(batch: &Batch) -> usize {
    let records = batch.records.iter().map(|record| size_of::<Record>() + record.content_bytes());
    let rows = batch
        .changes
        .iter()
        .map(|(key, value)| size_of::<Row>() + key.len() + value.as_ref().map_or(0, String::len));
    records.chain(rows).sum()
}
