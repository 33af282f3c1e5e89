//! Completing erasures: replacing the partitions that they touched, and dropping the old tables.
//!
//! VACUUM would keep a dead row for as long as any snapshot in the database could see it, but a
//! dropped table is gone at once. Both steps take their work from tables, so any process can
//! finish what another began.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tallybook_ports::StoreError;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::error::{ErrorContext, Result, after};
use crate::pool::Pool;
use crate::schema::VERSION;
use crate::tables::Prefetch;

const SCRUB: &str = "scrub the ledger";
const POLL: Duration = Duration::from_millis(10);
/// A snapshot has this long to finish with the old tables. [`RECENT_READERS`] has the same figure.
const GRACE: Duration = Duration::from_secs(1);

/// Finds recent snapshots by their lock on the table `ledger`. PostgreSQL hides the age of another
/// role's snapshot.
const RECENT_READERS: &str = "SELECT ARRAY (
    SELECT virtualtransaction FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
    WHERE relation = 'ledger'::regclass
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND coalesce(xact_start > clock_timestamp() - interval '1 second', true))";
const ANY_REMAINS: &str =
    "SELECT EXISTS (SELECT FROM pg_locks WHERE virtualtransaction = ANY ($1))";

pub(crate) async fn scrub(pool: Arc<Pool>) -> Result<()> {
    while replace_partition(&pool).await? {}
    let session = pool.take_session().await?;
    let client = &session.client;
    let retired = list_retired(&pool, client).await?;
    if !retired.is_empty() {
        let_readers_finish(&pool, client).await?;
    }
    let began = Instant::now();
    for table in &retired {
        while let Err(error) = drop_retired(&pool, client, table).await {
            if !matches!(error, StoreError::Busy { .. }) || began.elapsed() >= pool.lock_wait {
                return Err(after(pool.lock_wait, error));
            }
            tokio::time::sleep(POLL).await;
        }
    }
    pool.keep(session);
    Ok(())
}

/// Drops the tables that an upgrade replaced. Tables that are still in use are left to the next
/// scrub.
pub(crate) async fn drop_unused(pool: &Pool, client: &Client) -> Result<()> {
    for table in list_retired(pool, client).await? {
        drop_retired(pool, client, &table).await?;
    }
    Ok(())
}

/// Holds the write lock for one partition only, so that writers take their turns in between.
async fn replace_partition(pool: &Arc<Pool>) -> Result<bool> {
    let (mut pooled, head) = pool.clone().begin_writing(Prefetch::default()).await?;
    if head.version < VERSION {
        return Err(StoreError::unavailable(SCRUB, "its tables have not been upgraded yet"));
    }
    let client = &pooled.session.client;
    let replace = async {
        let replaced = client.query_typed_one("SELECT replace_partition()", &[]).await?;
        client.batch_execute("COMMIT").await?;
        replaced.try_get(0)
    };
    let replaced = pooled.session.attempt(async { replace.await.context(SCRUB) }).await?;
    pooled.ended = true;
    Ok(replaced)
}

async fn list_retired(pool: &Pool, client: &Client) -> Result<Vec<String>> {
    let select = client.query_typed_one("SELECT ARRAY (SELECT name FROM retired)", &[]);
    pool.transact(client, select).await.and_then(|row| row.try_get(0)).context(SCRUB)
}

async fn let_readers_finish(pool: &Pool, client: &Client) -> Result<()> {
    let began = Instant::now();
    let found = pool.transact(client, client.query_typed_one(RECENT_READERS, &[])).await;
    let readers: Vec<String> = found.and_then(|row| row.try_get(0)).context(SCRUB)?;
    while !readers.is_empty() && began.elapsed() < GRACE {
        let remains = client.query_typed_one(ANY_REMAINS, &[(&readers, Type::TEXT_ARRAY)]).await;
        if !remains.and_then(|row| row.try_get::<_, bool>(0)).context(SCRUB)? {
            break;
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

/// Readers of a table queue behind a waiting DROP, so the DROP waits only briefly for its lock.
async fn drop_retired(pool: &Pool, client: &Client, table: &str) -> Result<()> {
    let drop = async {
        client.batch_execute("SET LOCAL lock_timeout = 10").await?;
        client.execute_typed("SELECT drop_retired($1)", &[(&table, Type::TEXT)]).await
    };
    pool.transact(client, drop).await.map(|_| ()).context(SCRUB)
}
