//! The statements that read and write records and rows.

use futures_util::future::{try_join, try_join_all};
use tallybook_domain::journal::{Anchor, Hash, Part, Parts, Record};
use tallybook_domain::state::{Order, Row, Scan};
use tallybook_ports::Batch;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Error, Statement};

use crate::error::{During, Result, damaged};
use crate::schema;

const READ_JOURNAL: &str = "read the journal";
const READ_ROWS: &str = "read the ledger's state";
const WRITE: &str = "write to the ledger";
/// More than a page can hold, however small its records.
const PAGE_RECORDS_MAX: usize = 1 << 15;

const HEAD: &str = "SELECT seq, hash, entry, version, revision, ARRAY (
        SELECT (SELECT value FROM state WHERE key = wanted)
        FROM unnest($1::bytea[]) WITH ORDINALITY AS asked (wanted, place) ORDER BY place
    ) AS expected FROM ledger
    LEFT JOIN (SELECT seq, hash, entry FROM journal ORDER BY seq DESC LIMIT 1) last ON true";
const GET: &str = "SELECT value FROM state WHERE key = $1";
const ASCEND: &str =
    "SELECT key, value FROM state WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
const DESCEND: &str =
    "SELECT key, value FROM state WHERE key >= $1 AND key < $2 ORDER BY key DESC LIMIT $3";
/// Lengths are known without fetching values, so records past the page's 4 MiB cost little.
const PAGE: &str = "SELECT seq, hash, entry, text, raw, request FROM (
        SELECT *, sum(length(entry) + coalesce(length(text), 0) + coalesce(length(raw), 0))
            OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
        FROM (
            SELECT seq, hash, entry, CASE WHEN $3 THEN text END AS text,
                CASE WHEN $4 THEN raw END AS raw, CASE WHEN $5 THEN request END AS request
            FROM journal WHERE seq >= $1 ORDER BY seq LIMIT $2
        ) asked
    ) measured WHERE coalesce(bytes_before, 0) < 4194304 ORDER BY seq";
const APPEND_AND_CHANGE: &str = "WITH appended AS (
        INSERT INTO journal (seq, hash, entry, text, raw, request) SELECT * FROM
            unnest($1::int8[], $2::bytea[], $3::bytea[], $4::bytea[], $5::bytea[], $6::bytea[])
    ), removed AS (
        DELETE FROM state WHERE key = ANY ($7::bytea[])
    )
    INSERT INTO state (key, value) SELECT * FROM unnest($8::bytea[], $9::bytea[])
    ON CONFLICT (key) DO UPDATE SET value = excluded.value";
const ERASE: &str = "UPDATE journal SET
        text = CASE WHEN seq <> ALL ($1) THEN text END,
        raw = CASE WHEN seq <> ALL ($2) THEN raw END,
        request = CASE WHEN seq <> ALL ($3) THEN request END
    WHERE seq = ANY ($1::int8[] || $2::int8[] || $3::int8[])";
/// Random, so that a database restored from a backup does not come to an old value again.
const REVISE_AND_COMMIT: &str = "UPDATE ledger SET revision = random() * 9e18; COMMIT";

const PARTS: [Part; 3] = [Part::Text, Part::Raw, Part::Request];

pub(crate) struct Tables {
    pub client: Client,
    pub statements: Statements,
}

pub(crate) struct Statements {
    head: Statement,
    get: Statement,
    ascend: Statement,
    descend: Statement,
    page: Statement,
    append_and_change: Statement,
}

/// Two moments with equal stamps have the same records and rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Stamp {
    pub head: Anchor,
    pub revision: i64,
}

pub(crate) struct Head {
    pub stamp: Stamp,
    /// The last record without its parts, which nearly every caller asks for next.
    pub last: Option<Record>,
    /// Those of the expected rows that are readable or absent.
    pub rows: Vec<(String, Option<String>)>,
}

impl Tables {
    pub async fn prepare(client: &Client) -> std::result::Result<Statements, Error> {
        let texts = [HEAD, GET, ASCEND, DESCEND, PAGE, APPEND_AND_CHANGE];
        let prepared = try_join_all(texts.map(|text| client.prepare(text))).await?;
        let [head, get, ascend, descend, page, append_and_change] =
            std::array::from_fn(|index| prepared[index].clone());
        Ok(Statements { head, get, ascend, descend, page, append_and_change })
    }

    pub async fn head(&self, expected: &[String]) -> Result<Head> {
        let keys: Vec<_> = expected.iter().map(String::as_bytes).collect();
        let row = self.client.query_one(&self.statements.head, &[&keys]).await;
        let row = row.during(READ_JOURNAL)?;
        schema::require_version(row.try_get("version").during(READ_JOURNAL)?)?;
        let is_empty = row.try_get::<_, Option<i64>>(0).during(READ_JOURNAL)?.is_none();
        let head = if is_empty { Anchor::default() } else { anchor(&row)? };
        let stamp = Stamp { head, revision: row.try_get("revision").during(READ_JOURNAL)? };
        let values: Vec<Option<Vec<u8>>> = row.try_get("expected").during(READ_ROWS)?;
        // If anything is unreadable, whoever asks for it will hear so.
        let readable = |(key, value): (&String, Option<Vec<u8>>)| {
            Some((key.clone(), value.map(String::from_utf8).transpose().ok()?))
        };
        let rows = expected.iter().zip(values).filter_map(readable).collect();
        Ok(Head { stamp, last: record(&row, &[]).ok(), rows })
    }

    pub async fn get(&self, key: &str) -> Result<Option<String>> {
        let row = self.client.query_opt(&self.statements.get, &[&key.as_bytes()]).await;
        row.during(READ_ROWS)?.map(|row| row_text(&row, 0)).transpose()
    }

    pub async fn scan(&self, scan: &Scan) -> Result<Vec<Row>> {
        let select = match scan.order {
            Order::Ascending => &self.statements.ascend,
            Order::Descending => &self.statements.descend,
        };
        let (start, end, limit) = (scan.start.as_bytes(), scan.end.as_bytes(), signed(scan.limit));
        let rows = self.client.query(select, &[&start, &end, &limit]).await.during(READ_ROWS)?;
        rows.iter().map(|row| Ok((row_text(row, 0)?, row_text(row, 1)?))).collect()
    }

    pub async fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let [text, raw, request] = PARTS.map(|part| parts.contains(&part));
        let (from, limit) = (signed(from), signed(limit.min(PAGE_RECORDS_MAX)));
        let asked: [&(dyn ToSql + Sync); _] = [&from, &limit, &text, &raw, &request];
        let rows = self.client.query(&self.statements.page, &asked).await.during(READ_JOURNAL)?;
        let mut records = Vec::with_capacity(rows.len());
        for row in &rows {
            match record(row, &PARTS) {
                Ok(record) => records.push(record),
                Err(damage) if records.is_empty() => return Err(damage),
                Err(_) => break,
            }
        }
        Ok(records)
    }

    pub async fn apply(&self, batch: &Batch) -> Result<()> {
        if batch.clear_rows {
            // TRUNCATE would wait for readers, and empty the table under earlier snapshots.
            self.client.batch_execute("DELETE FROM state").await.during(WRITE)?;
        }
        self.append_and_change(batch).await.during(WRITE)?;
        if !batch.erase.is_empty() {
            let [text, raw, request] = PARTS.map(|part| -> Vec<i64> {
                batch.erase.iter().filter(|it| it.1 == part).map(|it| signed(it.0)).collect()
            });
            self.client.execute(ERASE, &[&text, &raw, &request]).await.during(WRITE)?;
        }
        Ok(())
    }

    /// Sends the records and changes of `last` and the commit in one round trip. If the first
    /// fails, the server takes the second for a rollback.
    pub async fn commit(&self, last: &Batch, revise: bool) -> Result<()> {
        let commit = self.client.batch_execute(if revise { REVISE_AND_COMMIT } else { "COMMIT" });
        try_join(self.append_and_change(last), commit).await.during(WRITE).map(drop)
    }

    async fn append_and_change(&self, batch: &Batch) -> std::result::Result<u64, Error> {
        let records = || batch.records.iter();
        let seqs: Vec<_> = records().map(|record| signed(record.seq)).collect();
        let hashes: Vec<_> = records().map(|record| &record.hash.0[..]).collect();
        let entries: Vec<_> = records().map(|record| record.entry.as_bytes()).collect();
        let [text, raw, request] = PARTS.map(|part| -> Vec<_> {
            records().map(|record| record.parts[part].as_deref().map(str::as_bytes)).collect()
        });
        let (mut removed, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (key, value) in &batch.changes {
            match value {
                None => removed.push(key.as_bytes()),
                Some(value) => {
                    keys.push(key.as_bytes());
                    values.push(value.as_bytes());
                }
            }
        }
        let columns: [&(dyn ToSql + Sync); _] =
            [&seqs, &hashes, &entries, &text, &raw, &request, &removed, &keys, &values];
        self.client.execute(&self.statements.append_and_change, &columns).await
    }
}

/// PostgreSQL's integers are signed, and no journal reaches the end of either range.
fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn row_text(row: &tokio_postgres::Row, column: usize) -> Result<String> {
    String::from_utf8(row.try_get(column).during(READ_ROWS)?)
        .map_err(|_| damaged(None, "a derived row is not UTF-8"))
}

fn anchor(row: &tokio_postgres::Row) -> Result<Anchor> {
    let seq = row.try_get::<_, i64>(0).during(READ_JOURNAL)?.unsigned_abs();
    let hash = row.try_get::<_, &[u8]>(1).during(READ_JOURNAL)?.try_into();
    let hash = hash.map_err(|_| damaged(Some(seq), format!("entry {seq} has a malformed hash")))?;
    Ok(Anchor { seq, hash: Hash(hash) })
}

/// `columns` are the parts that follow the entry in `row`.
fn record(row: &tokio_postgres::Row, columns: &[Part]) -> Result<Record> {
    let Anchor { seq, hash } = anchor(row)?;
    let text = |column: usize| {
        let bytes: Option<Vec<u8>> = row.try_get(column).during(READ_JOURNAL)?;
        let unreadable = |_| damaged(Some(seq), format!("at entry {seq}, text is not UTF-8"));
        bytes.map(String::from_utf8).transpose().map_err(unreadable)
    };
    let mut parts = Parts::default();
    for (&part, column) in columns.iter().zip(3..) {
        parts[part] = text(column)?;
    }
    Ok(Record { seq, hash, entry: text(2)?.unwrap_or_default(), parts })
}
