//! Idle connections, kept with their prepared statements and cached pages.

use std::ops::Deref;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;
use tallybook_ports::StoreError;

const IDLE_MAX: usize = 8;

#[derive(Debug)]
pub(crate) struct Pool(Mutex<Vec<Connection>>);

/// A connection borrowed from the pool. Dropping it rolls back whatever it has not committed.
pub(crate) struct PooledConnection<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
}

impl Pool {
    pub fn of(first: Connection) -> Self {
        Self(Mutex::new(vec![first]))
    }

    /// Lends the connection that was used last, whose cache is the warmest, or else a new one.
    pub fn acquire(
        &self,
        connect: impl FnOnce() -> Result<Connection, StoreError>,
    ) -> Result<PooledConnection<'_>, StoreError> {
        let idle = self.idle().pop();
        Ok(PooledConnection { pool: self, connection: Some(idle.map_or_else(connect, Ok)?) })
    }

    pub fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PooledConnection<'_> {
    pub fn run(&self, statement: &str) -> rusqlite::Result<()> {
        self.prepare_cached(statement)?.execute([]).map(drop)
    }
}

impl Deref for PooledConnection<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.connection.as_ref().expect("a loan holds its connection until it is dropped")
    }
}

impl Drop for PooledConnection<'_> {
    fn drop(&mut self) {
        // A connection that cannot roll back is closed, which ends its transaction too.
        if self.is_autocommit() || self.run("ROLLBACK").is_ok() {
            let mut idle = self.pool.idle();
            if idle.len() < IDLE_MAX {
                idle.extend(self.connection.take());
            }
        }
    }
}
