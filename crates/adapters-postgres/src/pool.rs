//! Connections: making them, and lending them with a transaction begun.
//!
//! Nothing outlasts a transaction: no setting, lock or prepared statement. A pooler may therefore
//! give each transaction to another session of the server.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{join3, try_join};
use tallybook_ports::StoreError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{ErrorContext, Result, after, damaged, within};
use crate::schema::{self, LOCK_SPACE};
use crate::tables::{Head, Prefetch, Tables};
use crate::{Address, locked, tls};

const READERS_MAX: usize = 8;
/// A handle waits as long for a connection as for the lock, but within these two bounds.
const CONNECT_WAIT_MIN: Duration = Duration::from_secs(2);
const CONNECT_WAIT_MAX: Duration = Duration::from_secs(10);
/// How long to wait for any reply, on top of the wait for a lock.
const REPLY_WAIT: Duration = Duration::from_secs(60);
/// The server ends the session of a writer that is idle for this long, which frees the write lock.
const WRITER_SILENCE: &str = "30s";

/// Every look-up has a suitable index, but the planner lacks the statistics to choose it.
const SETTINGS: &str = "
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
    SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL statement_timeout = 0; SET LOCAL tcp_keepalives_idle = 15;
    SET LOCAL tcp_keepalives_interval = 5; SET LOCAL tcp_keepalives_count = 3";
/// A page of records fits in this much memory, so the server writes it to no temporary file.
const READER_SETTINGS: &str =
    "SET LOCAL work_mem = '16MB'; SET LOCAL idle_in_transaction_session_timeout = '15min'";
const DURABLY: &str = "set_config('synchronous_commit', CASE current_setting('synchronous_commit')
    WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true)";

type Reply<T> = std::result::Result<T, tokio_postgres::Error>;

pub(crate) struct Pool {
    address: Address,
    config: Config,
    tls: MakeRustlsConnect,
    pub schema: String,
    pub lock_wait: Duration,
    /// The version of the tables when they were last seen.
    version: AtomicI32,
    idle: Mutex<Vec<Arc<Session>>>,
    readers: Arc<Semaphore>,
    /// Writers of one handle queue here, so that they need one connection between them.
    writer: Arc<Semaphore>,
    /// A reader that needs a second snapshot queues here, because it already holds a reader's
    /// permit.
    second_reader: Arc<Semaphore>,
}

pub(crate) struct Session {
    pub client: Client,
    socket: AbortHandle,
    failed: AtomicBool,
    lock_wait: Duration,
}

/// A session in a transaction. Dropping it rolls back whatever it has not committed.
pub(crate) struct PooledSession {
    pub pool: Arc<Pool>,
    pub session: Arc<Session>,
    pub ended: bool,
    _turn: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(address: &Address, lock_wait: Duration) -> Result<Self> {
        let unnamed = || StoreError::unavailable(format!("open {address}"), "it names no ledger");
        let mut config = address.config();
        if config.get_application_name().is_none() {
            config.application_name("tallybook");
        }
        Ok(Self {
            schema: schema::name(address.ledger().ok_or_else(unnamed)?),
            tls: tls::connector(address.mode, address.roots.as_deref())?,
            address: address.clone(),
            config,
            lock_wait,
            version: schema::VERSION.into(),
            second_reader: Arc::new(Semaphore::new(1)),
            idle: Mutex::default(),
            readers: Arc::new(Semaphore::new(READERS_MAX)),
            writer: Arc::new(Semaphore::new(1)),
        })
    }

    pub fn request_timeout(&self) -> Duration {
        REPLY_WAIT.saturating_add(self.lock_wait)
    }

    pub fn is_writing(&self) -> bool {
        self.writer.available_permits() == 0
    }

    /// Opens a connection that does not belong to the pool.
    pub async fn connect(&self) -> Result<Arc<Session>> {
        let action = &format!("connect to {}", self.address);
        let attempt =
            async |mode| self.config.clone().ssl_mode(mode).connect(self.tls.clone()).await;
        let connect = async {
            let (first, second) = self.address.mode.attempts();
            let connected = match (attempt(first).await, second) {
                (Err(error), Some(mode)) => attempt(mode).await.or(Err(error)),
                (connected, _) => connected,
            };
            let (client, connection) = connected.context(action)?;
            let socket = tokio::spawn(connection).abort_handle();
            Ok(Arc::new(Session {
                client,
                socket,
                failed: false.into(),
                lock_wait: self.lock_wait,
            }))
        };
        within(self.connect_wait(), connect).await
    }

    fn connect_wait(&self) -> Duration {
        let usual = self.lock_wait.clamp(CONNECT_WAIT_MIN, CONNECT_WAIT_MAX);
        self.config.get_connect_timeout().copied().unwrap_or(usual)
    }

    /// A connection outside any transaction, which the caller may give back with [`Self::keep`].
    pub async fn take_session(&self) -> Result<Arc<Session>> {
        let idle = locked(&self.idle).pop();
        match idle {
            Some(session) => Ok(session),
            None => self.connect().await,
        }
    }

    pub fn keep(&self, session: Arc<Session>) {
        locked(&self.idle).push(session);
    }

    fn begin_sql(&self, mode: &str) -> String {
        let (schema, wait) = (&self.schema, milliseconds(self.lock_wait));
        format!(
            r#"BEGIN ISOLATION LEVEL {mode}; SET LOCAL search_path = "{schema}";
               SET LOCAL lock_timeout = {wait}; {SETTINGS}"#
        )
    }

    /// Begins a transaction that may write, without the ledger's lock.
    pub fn begin_unlocked_sql(&self) -> String {
        format!(
            "{}; SET LOCAL idle_in_transaction_session_timeout = '{WRITER_SILENCE}';
             SELECT {DURABLY}",
            self.begin_sql("READ COMMITTED")
        )
    }

    /// Runs `work` in a transaction of its own, which has ended when this returns.
    pub async fn transact<T>(
        &self,
        client: &Client,
        work: impl Future<Output = Reply<T>>,
    ) -> Reply<T> {
        let (_, outcome) =
            try_join(client.batch_execute(&self.begin_unlocked_sql()), work.map(Ok)).await?;
        // After a failure, the server treats COMMIT as a rollback.
        let committed = client.batch_execute("COMMIT").await;
        outcome.and_then(|value| committed.map(|()| value))
    }

    /// Checks that a new connection leads to a usable ledger, and returns the ledger's settings.
    pub async fn examine(&self, session: &Session) -> Result<String> {
        let (client, action) = (&session.client, &format!("open {}", self.address));
        let begin = self.begin_sql("READ COMMITTED READ ONLY");
        let select = "SELECT version, settings, pg_is_in_recovery() FROM ledger";
        let all = join3(
            client.batch_execute(&begin),
            client.query_typed_one(select, &[]),
            client.batch_execute("ROLLBACK"),
        );
        // A pooler accepts a client at once, and makes its first statement wait for the server.
        let wait = self.connect_wait().saturating_add(self.lock_wait);
        let (begun, ledger, ended) = within(wait, all.map(Ok)).await?;
        let ledger = begun.and(ended).and(ledger);
        if ledger.as_ref().is_err_and(|error| error.code() == Some(&SqlState::UNDEFINED_TABLE)) {
            let cause = "the database holds no such ledger, or none that this user may use";
            return Err(StoreError::unavailable(action, cause));
        }
        let ledger = ledger.context(action).map_err(|error| after(self.lock_wait, error))?;
        let version = schema::require_known(ledger.try_get(0).context(action)?)?;
        self.version.store(version, Ordering::Relaxed);
        if ledger.try_get(2).context(action)? {
            return Err(StoreError::unavailable(action, "it is a standby, which may lag"));
        }
        let settings = String::from_utf8(ledger.try_get(1).context(action)?);
        settings.map_err(|_| damaged(None, "its settings are not UTF-8"))
    }

    pub async fn begin_reading(self: Arc<Self>) -> Result<(PooledSession, Head)> {
        let turn = take_turn(&self.readers, self.request_timeout()).await?;
        self.begin_snapshot(turn).await
    }

    async fn begin_snapshot(
        self: Arc<Self>,
        turn: OwnedSemaphorePermit,
    ) -> Result<(PooledSession, Head)> {
        let begin = format!("{}; {READER_SETTINGS}", self.begin_sql("REPEATABLE READ READ ONLY"));
        self.begin(turn, &begin, &Prefetch::default()).await
    }

    /// The head is read by a separate statement after the lock is taken, so it includes the
    /// previous holder's commit.
    pub async fn begin_writing(
        self: Arc<Self>,
        expected: Prefetch,
    ) -> Result<(PooledSession, Head)> {
        let asked = Instant::now();
        let turn = take_turn(&self.writer, self.lock_wait).await?;
        let begin = format!(
            "{}; SET LOCAL idle_in_transaction_session_timeout = '{WRITER_SILENCE}';
             SET LOCAL lock_timeout = {};
             SELECT pg_advisory_xact_lock({LOCK_SPACE}, 'ledger'::regclass::oid::int4), {DURABLY};
             SET LOCAL lock_timeout = {}",
            self.begin_sql("READ COMMITTED"),
            milliseconds(self.lock_wait.saturating_sub(asked.elapsed())),
            milliseconds(self.lock_wait)
        );
        self.begin(turn, &begin, &expected).await
    }

    async fn begin(
        self: Arc<Self>,
        turn: OwnedSemaphorePermit,
        sql: &str,
        expected: &Prefetch,
    ) -> Result<(PooledSession, Head)> {
        loop {
            let idle = locked(&self.idle).pop();
            let was_idle = idle.is_some();
            let session = match idle {
                Some(session) => session,
                None => {
                    let session = self.connect().await?;
                    self.examine(&session).await?;
                    session
                }
            };
            match session.attempt(self.begin_on(&session.client, sql, expected)).await {
                Ok(head) => {
                    return Ok((
                        PooledSession { pool: self, session, ended: false, _turn: turn },
                        head,
                    ));
                }
                // The database may have restarted, in which case the other idle connections are
                // dead too.
                Err(StoreError::Unavailable { .. }) if was_idle => locked(&self.idle).clear(),
                Err(error) => return Err(error),
            }
        }
    }

    async fn begin_on(&self, client: &Client, sql: &str, expected: &Prefetch) -> Result<Head> {
        let begin = client.batch_execute(sql).map(|it| it.context("lock the ledger"));
        let version = self.version.load(Ordering::Relaxed);
        let ((), head) = try_join(begin, Tables { client, version }.head(expected)).await?;
        if head.version == version {
            return Ok(head);
        }
        // The tables were upgraded since they were last seen.
        self.version.store(head.version, Ordering::Relaxed);
        Tables { client, version: head.version }.head(expected).await
    }
}

impl PooledSession {
    /// Opens a new snapshot, for a reader whose own snapshot is too old for what it must read.
    pub fn later_snapshot(&self) -> impl Future<Output = Result<(PooledSession, Head)>> + use<> {
        let pool = self.pool.clone();
        async move {
            let turn = take_turn(&pool.second_reader, pool.request_timeout()).await?;
            pool.begin_snapshot(turn).await
        }
    }
}

async fn take_turn(turns: &Arc<Semaphore>, waited: Duration) -> Result<OwnedSemaphorePermit> {
    let turn = tokio::time::timeout(waited, turns.clone().acquire_owned()).await;
    turn.ok().and_then(|turn| turn.ok()).ok_or(StoreError::Busy { waited })
}

/// Converts `wait` to a value for `lock_timeout`, for which 0 would mean no limit.
fn milliseconds(wait: Duration) -> u128 {
    wait.as_millis().clamp(1, i32::MAX as u128)
}

impl Session {
    /// Runs `work`. Any failure, except damaged data in a reply, closes the connection, so that no
    /// later statement can run outside the transaction.
    pub async fn attempt<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.require_sound()?;
        let outcome = within(REPLY_WAIT.saturating_add(self.lock_wait), work).await;
        if !matches!(outcome, Ok(_) | Err(StoreError::Damaged { seq: Some(_), .. })) {
            self.close();
        }
        outcome.map_err(|error| after(self.lock_wait, error))
    }

    pub fn close(&self) {
        self.failed.store(true, Ordering::Relaxed);
        self.socket.abort();
    }

    pub fn require_sound(&self) -> Result<()> {
        if self.failed.load(Ordering::Relaxed) {
            return Err(StoreError::unavailable("continue", "an earlier step of this work failed"));
        }
        Ok(())
    }
}

impl Drop for PooledSession {
    fn drop(&mut self) {
        if self.session.require_sound().is_ok() {
            if !self.ended {
                // The first poll queues the rollback, ahead of whatever the next borrower sends.
                _ = tokio::task::unconstrained(self.session.client.batch_execute("ROLLBACK"))
                    .now_or_never();
            }
            self.pool.keep(self.session.clone());
        }
    }
}
