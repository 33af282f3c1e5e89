//! Connections: making them, and lending them with a transaction begun.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{join, try_join};
use tallybook_ports::StoreError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{During, Result, after, damaged, within};
use crate::schema::{self, LOCK_SPACE};
use crate::tables::{Head, Tables};
use crate::{Address, locked, tls};

const READERS_MAX: usize = 8;
/// Between these, a handle waits for a connection as long as for the lock.
const CONNECT_WAIT_MIN: Duration = Duration::from_secs(2);
const CONNECT_WAIT_MAX: Duration = Duration::from_secs(10);
/// For any reply, beyond the wait for a lock.
const REPLY_WAIT: Duration = Duration::from_secs(60);
/// The server ends the session of a writer that says nothing for so long, which frees its lock.
const WRITER_SILENCE: &str = "30s";

/// Every look-up has an index to follow, and the planner has no statistics to see that by.
const SESSION_SETTINGS: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
    SET plan_cache_mode = force_generic_plan; SET statement_timeout = 0;
    SET idle_in_transaction_session_timeout = '15min';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')
        WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)";

pub(crate) struct Pool {
    address: Address,
    config: Config,
    tls: MakeRustlsConnect,
    pub schema: String,
    pub lock_wait: Duration,
    idle: Mutex<Vec<Arc<Session>>>,
    readers: Arc<Semaphore>,
    /// Writers of one handle queue here, so that they need one connection between them.
    writer: Arc<Semaphore>,
}

pub(crate) struct Session {
    pub tables: Tables,
    socket: AbortHandle,
    failed: AtomicBool,
    lock_wait: Duration,
}

/// A session in a transaction. Dropping it rolls back whatever it has not committed.
pub(crate) struct Loan {
    pool: Arc<Pool>,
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
            tls: tls::connector(address)?,
            address: address.clone(),
            config,
            lock_wait,
            idle: Mutex::default(),
            readers: Arc::new(Semaphore::new(READERS_MAX)),
            writer: Arc::new(Semaphore::new(1)),
        })
    }

    pub fn patience(&self) -> Duration {
        REPLY_WAIT.saturating_add(self.lock_wait)
    }

    pub fn is_writing(&self) -> bool {
        self.writer.available_permits() == 0
    }

    /// A connection of the caller's own, whose search path is the ledger's schema.
    pub async fn connect(&self) -> Result<(Client, AbortHandle)> {
        let action = &format!("connect to {}", self.address);
        let attempt =
            async |mode| self.config.clone().ssl_mode(mode).connect(self.tls.clone()).await;
        let connect = async {
            let (first, second) = self.address.mode.attempts();
            let connected = match (attempt(first).await, second) {
                (Err(error), Some(mode)) => attempt(mode).await.or(Err(error)),
                (connected, _) => connected,
            };
            let (client, connection) = connected.during(action)?;
            let socket = tokio::spawn(connection).abort_handle();
            let settings = format!(
                r#"SET search_path = "{}"; SET lock_timeout = {}; {SESSION_SETTINGS}"#,
                self.schema,
                milliseconds(self.lock_wait)
            );
            client.batch_execute(&settings).await.during(action)?;
            Ok((client, socket))
        };
        let usual = self.lock_wait.clamp(CONNECT_WAIT_MIN, CONNECT_WAIT_MAX);
        within(self.config.get_connect_timeout().copied().unwrap_or(usual), connect).await
    }

    /// Makes `connection` ready for work, and reads the ledger's settings on the way.
    async fn session(&self, connection: (Client, AbortHandle)) -> Result<(Arc<Session>, String)> {
        let (client, socket) = connection;
        let action = &format!("open {}", self.address);
        let select = "SELECT version, settings, pg_is_in_recovery() FROM ledger";
        let both = join(client.query_typed_one(select, &[]), Tables::prepare(&client));
        let (ledger, statements) = within(self.patience(), both.map(Ok)).await?;
        if ledger.as_ref().is_err_and(|error| error.code() == Some(&SqlState::UNDEFINED_TABLE)) {
            let cause = "the database holds no such ledger, or none that this user may use";
            return Err(StoreError::unavailable(action, cause));
        }
        let ledger = ledger.during(action)?;
        schema::require_version(ledger.try_get(0).during(action)?)?;
        if ledger.try_get(2).during(action)? {
            return Err(StoreError::unavailable(action, "it is a standby, which may lag"));
        }
        let settings = String::from_utf8(ledger.try_get(1).during(action)?);
        let settings = settings.map_err(|_| damaged(None, "its settings are not UTF-8"))?;
        let tables = Tables { statements: statements.during(action)?, client };
        let session = Session { tables, socket, failed: false.into(), lock_wait: self.lock_wait };
        Ok((Arc::new(session), settings))
    }

    /// Takes in the first connection, and returns the ledger's settings.
    pub async fn start_with(&self, connection: (Client, AbortHandle)) -> Result<String> {
        let opened = self.session(connection).await;
        let (session, settings) = opened.map_err(|error| after(self.lock_wait, error))?;
        locked(&self.idle).push(session);
        Ok(settings)
    }

    pub async fn begin_reading(self: Arc<Self>) -> Result<(Loan, Head)> {
        let turn = take_turn(&self.readers, self.patience()).await?;
        self.begin(turn, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[]).await
    }

    /// The head is read by a statement after the lock's, and so shows the last holder's commit.
    pub async fn begin_writing(self: Arc<Self>, keys: Vec<String>) -> Result<(Loan, Head)> {
        let asked = Instant::now();
        let turn = take_turn(&self.writer, self.lock_wait).await?;
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED;
             SET LOCAL idle_in_transaction_session_timeout = '{WRITER_SILENCE}';
             SET LOCAL lock_timeout = {};
             SELECT pg_advisory_xact_lock({LOCK_SPACE}, 'ledger'::regclass::oid::int4);
             SET LOCAL lock_timeout = {}",
            milliseconds(self.lock_wait.saturating_sub(asked.elapsed())),
            milliseconds(self.lock_wait)
        );
        self.begin(turn, &begin, &keys).await
    }

    async fn begin(
        self: Arc<Self>,
        turn: OwnedSemaphorePermit,
        sql: &str,
        keys: &[String],
    ) -> Result<(Loan, Head)> {
        loop {
            let idle = locked(&self.idle).pop();
            let was_idle = idle.is_some();
            let session = match idle {
                Some(session) => session,
                None => self.session(self.connect().await?).await?.0,
            };
            let begin = session.tables.client.batch_execute(sql);
            let both =
                try_join(begin.map(|it| it.during("lock the ledger")), session.tables.head(keys));
            match session.attempt(both).await {
                Ok(((), head)) => {
                    return Ok((Loan { pool: self, session, ended: false, _turn: turn }, head));
                }
                // The database may have restarted, and then the other idle ones are dead too.
                Err(StoreError::Unavailable { .. }) if was_idle => locked(&self.idle).clear(),
                Err(error) => return Err(error),
            }
        }
    }
}

async fn take_turn(turns: &Arc<Semaphore>, waited: Duration) -> Result<OwnedSemaphorePermit> {
    let turn = tokio::time::timeout(waited, turns.clone().acquire_owned()).await;
    turn.ok().and_then(|turn| turn.ok()).ok_or(StoreError::Busy { waited })
}

/// As `lock_timeout` takes it, to which 0 means for ever.
fn milliseconds(wait: Duration) -> u128 {
    wait.as_millis().clamp(1, i32::MAX as u128)
}

impl Session {
    /// Any failure but damage that was found in a reply closes the connection, so that no later
    /// statement can run outside the transaction.
    pub async fn attempt<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.require_sound()?;
        let outcome = within(REPLY_WAIT.saturating_add(self.lock_wait), work).await;
        if !matches!(outcome, Ok(_) | Err(StoreError::Damaged { seq: Some(_), .. })) {
            self.failed.store(true, Ordering::Relaxed);
            self.socket.abort();
        }
        outcome.map_err(|error| after(self.lock_wait, error))
    }

    pub fn require_sound(&self) -> Result<()> {
        if self.failed.load(Ordering::Relaxed) {
            return Err(StoreError::unavailable("continue", "an earlier step of this work failed"));
        }
        Ok(())
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.session.require_sound().is_ok() {
            if !self.ended {
                // The first poll queues it, ahead of whatever the next borrower sends.
                _ = tokio::task::unconstrained(
                    self.session.tables.client.batch_execute("ROLLBACK"),
                )
                .now_or_never();
            }
            locked(&self.pool.idle).push(self.session.clone());
        }
    }
}
