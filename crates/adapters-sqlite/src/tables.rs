//! The statements that read and write records and rows.

use rusqlite::{Connection, OptionalExtension, params};
use tallybook_domain::journal::{Anchor, Hash, Part, Parts, Record};
use tallybook_domain::state::{Changes, Order, Row, Scan};
use tallybook_ports::{JournalPage, StoreError};

use crate::error::{ErrorContext, at};

const READ_JOURNAL: &str = "read the journal";

fn seq_of(row: &rusqlite::Row) -> rusqlite::Result<u64> {
    let seq: i64 = row.get(0)?;
    seq.try_into().map_err(|_| rusqlite::Error::IntegralValueOutOfRange(0, seq))
}

/// SQLite's integers are signed, and no journal reaches the end of either range.
fn signed(seq: u64) -> i64 {
    seq.try_into().unwrap_or(i64::MAX)
}

pub(crate) fn head(connection: &Connection) -> Result<Anchor, StoreError> {
    let last = connection
        .prepare_cached("SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1")
        .and_then(|mut select| select.query_row([], |row| Ok((seq_of(row)?, row.get(1)))));
    let Some((seq, hash)) = last.optional().context(READ_JOURNAL)? else {
        return Ok(Anchor::default());
    };
    Ok(Anchor { seq, hash: Hash(hash.context(READ_JOURNAL).map_err(|error| at(seq, error))?) })
}

pub(crate) fn journal(
    connection: &Connection,
    from: u64,
    limit: usize,
    parts: &[Part],
) -> Result<Vec<Record>, StoreError> {
    let mut page = JournalPage::new(limit);
    match fill(&mut page, connection, from, parts) {
        Err(StoreError::Damaged { .. }) if !page.is_empty() => {}
        filled => filled.map_err(|error| at(from.max(1), error))?,
    }
    Ok(page.into_records())
}

fn fill(
    page: &mut JournalPage,
    connection: &Connection,
    from: u64,
    parts: &[Part],
) -> Result<(), StoreError> {
    let select = connection.prepare_cached(
        "SELECT seq, hash, entry, iif(?2, text, NULL), iif(?3, raw, NULL), iif(?4, request, NULL)
         FROM journal WHERE seq >= ?1 ORDER BY seq",
    );
    let mut select = select.context(READ_JOURNAL)?;
    let [text, raw, request] = [Part::Text, Part::Raw, Part::Request].map(|it| parts.contains(&it));
    let mut rows = select.query((signed(from), text, raw, request)).context(READ_JOURNAL)?;
    while !page.is_full()
        && let Some(row) = rows.next().context(READ_JOURNAL)?
    {
        let seq = seq_of(row).context(READ_JOURNAL)?;
        page.push(record(seq, row).context(READ_JOURNAL).map_err(|error| at(seq, error))?);
    }
    Ok(())
}

fn record(seq: u64, row: &rusqlite::Row) -> rusqlite::Result<Record> {
    let parts = Parts { text: row.get(3)?, raw: row.get(4)?, request: row.get(5)? };
    Ok(Record { seq, hash: Hash(row.get(1)?), entry: row.get(2)?, parts })
}

pub(crate) fn append(connection: &Connection, record: &Record) -> rusqlite::Result<()> {
    let Record { seq, hash, entry, parts: Parts { text, raw, request } } = record;
    let mut insert = connection.prepare_cached(
        "INSERT INTO journal (seq, hash, entry, text, raw, request) VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    insert.execute(params![signed(*seq), hash.0, entry, text, raw, request]).map(drop)
}

pub(crate) fn erase(connection: &Connection, seq: u64, part: Part) -> rusqlite::Result<()> {
    let update = format!("UPDATE journal SET {part} = NULL WHERE seq = ?");
    connection.prepare_cached(&update)?.execute([signed(seq)]).map(drop)
}

pub(crate) fn get(connection: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    let mut select = connection.prepare_cached("SELECT value FROM state WHERE key = ?")?;
    select.query_row([key], |row| row.get(0)).optional()
}

pub(crate) fn scan(connection: &Connection, scan: &Scan) -> rusqlite::Result<Vec<Row>> {
    let mut select = connection.prepare_cached(match scan.order {
        Order::Ascending => "SELECT key, value FROM state WHERE key >= ? AND key < ? ORDER BY key",
        Order::Descending => {
            "SELECT key, value FROM state WHERE key >= ? AND key < ? ORDER BY key DESC"
        }
    })?;
    let rows = select.query_map([&scan.start, &scan.end], |row| row.try_into())?;
    rows.take(scan.limit).collect()
}

pub(crate) fn change(connection: &Connection, changes: &Changes) -> rusqlite::Result<()> {
    let mut put =
        connection.prepare_cached("INSERT OR REPLACE INTO state (key, value) VALUES (?, ?)")?;
    for (key, value) in changes {
        match value {
            Some(value) => put.execute([key, value])?,
            None => connection.prepare_cached("DELETE FROM state WHERE key = ?")?.execute([key])?,
        };
    }
    Ok(())
}
