//! A ledger's tables, in a schema of its own, and their version.

use tallybook_ports::StoreError;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::error::{ErrorContext, Result};

/// The version also covers the functions in `sql/`, since each ledger keeps its own copy of them.
pub(crate) const VERSION: i32 = 2;
/// The first half of every advisory lock that Tallybook takes: "taly" in ASCII.
pub(crate) const LOCK_SPACE: i32 = 0x7461_6c79;

/// Every version has this table, and the write lock is named after it.
const LEDGER: &str = "CREATE TABLE ledger (
    version int4 NOT NULL,
    settings bytea NOT NULL,
    -- Changes with each commit that adds no record.
    revision int8 NOT NULL DEFAULT 0
)";

pub(crate) const ADDED_BY_VERSION_2: &str = concat!(
    include_str!("sql/tables.sql"),
    include_str!("sql/partitions.sql"),
    include_str!("sql/reads.sql"),
    include_str!("sql/writes.sql"),
);

pub(crate) fn name(ledger: &str) -> String {
    format!("tallybook_{ledger}")
}

/// Creates the schema if it is missing, and returns whether it did. `begin` opens the transaction.
pub(crate) async fn install(
    client: &Client,
    begin: &str,
    schema: &str,
    settings: &str,
) -> Result<bool> {
    const CREATE: &str = "create the ledger";
    let begin = format!("{begin}; SELECT pg_advisory_xact_lock({LOCK_SPACE}, 0)");
    client.batch_execute(&begin).await.context(CREATE)?;
    let find = "SELECT true FROM pg_namespace WHERE nspname = $1";
    let found = client.query_typed_opt(find, &[(&schema, Type::TEXT)]).await;
    let is_new = found.context(CREATE)?.is_none();
    if is_new {
        let create = format!(r#"CREATE SCHEMA "{schema}"; {LEDGER}; {ADDED_BY_VERSION_2}"#);
        client.batch_execute(&create).await.context(CREATE)?;
        let insert = format!("INSERT INTO ledger (version, settings) VALUES ({VERSION}, $1)");
        let inserted = client.execute_typed(&insert, &[(&settings.as_bytes(), Type::BYTEA)]).await;
        inserted.context(CREATE)?;
    }
    client.batch_execute("COMMIT").await.context(CREATE).map(|()| is_new)
}

pub(crate) fn require_known(found: i32) -> Result<i32> {
    if found <= VERSION {
        return Ok(found);
    }
    let cause = format!(
        "its tables are of version {found}, and this program knows none after {VERSION}; upgrade Tallybook"
    );
    Err(StoreError::unavailable("use the ledger", cause))
}
