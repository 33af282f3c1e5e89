//! Bringing older tables up to date, inside the transaction of a writer.
//!
//! A step only adds tables and retires the old ones. Altering a table would wait for its readers,
//! and would keep new ones out until the commit.

use tallybook_domain::journal::Part;
use tallybook_ports::Batch;

use crate::error::{ErrorContext, Result};
use crate::pool::Session;
use crate::{schema, tables, writes};

const UPGRADE: &str = "upgrade the ledger's tables";
const PAGE_SIZE: usize = 2048;

/// Runs each upgrade step after `version`. Rows that are about to be cleared need not be kept.
pub(crate) async fn upgrade(session: &Session, version: i32, keeps_rows: bool) -> Result<()> {
    if version < 2 {
        // After any failure, nothing may be committed on top of a step that is half done.
        move_into_partitions(session, keeps_rows).await.inspect_err(|_| session.close())?;
    }
    Ok(())
}

/// This comes just before the commit, since it locks the row that also holds the settings, and an
/// import replaces those from another connection while its transaction is open.
pub(crate) async fn raise_version(session: &Session) -> Result<()> {
    let raise = format!("UPDATE ledger SET version = {}", schema::VERSION);
    session.attempt(async { session.client.batch_execute(&raise).await.context(UPGRADE) }).await
}

/// Version 1 has all records in the table `journal`, and all rows in the table `state`. They are
/// moved a page at a time, so that neither memory nor the wait for one reply grows with the ledger.
async fn move_into_partitions(session: &Session, keeps_rows: bool) -> Result<()> {
    let client = &session.client;
    let old = tables::Tables { client, version: 1 };
    let run = async |sql| client.batch_execute(sql).await.context(UPGRADE);
    session.attempt(run(schema::ADDED_BY_VERSION_2)).await?;

    let mut next = 1;
    loop {
        let page = session.attempt(old.journal(next, PAGE_SIZE, Part::ALL)).await?;
        let records = page.ok_or_else(tables::overtaken)?;
        let Some(last) = records.last() else { break };
        next = last.seq + 1;
        session.attempt(writes::apply(client, &Batch { records, ..Batch::default() })).await?;
    }
    if keeps_rows {
        let mut start = String::new();
        loop {
            let rows = session.attempt(old.rows_from(&start, PAGE_SIZE)).await?;
            let Some((last, _)) = rows.last() else { break };
            start = format!("{last}\0");
            let changes = rows.into_iter().map(|(key, value)| (key, Some(value))).collect();
            session.attempt(writes::apply(client, &Batch { changes, ..Batch::default() })).await?;
        }
    }
    session.attempt(run("INSERT INTO retired VALUES ('journal'), ('state')")).await
}
