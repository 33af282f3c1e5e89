//! The statements that read records and rows, from tables of any known version.

use tallybook_domain::journal::{Anchor, Hash, Part, Parts, Record};
use tallybook_domain::state::{Order, Row, Scan};
use tallybook_ports::StoreError;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::error::{ErrorContext, Result, damaged};
use crate::schema;

const READ_JOURNAL: &str = "read the journal";
const READ_ROWS: &str = "read the ledger's state";
/// An upper bound on the records in one page, however small they are.
const PAGE_RECORDS_MAX: usize = 1 << 15;

/// The SQL for one version of the tables. The `scan` query returns its rows unordered.
struct Queries {
    head: &'static str,
    look_up: &'static str,
    scan: &'static str,
    page: &'static str,
}

const CURRENT: Queries = Queries {
    head: "SELECT * FROM head($1, $2, $3)",
    look_up: "SELECT * FROM look_up($1)",
    scan: "SELECT * FROM scan($1, $2, $3, $4)",
    page: "SELECT * FROM page($1, $2, $3, $4, $5)",
};

const VERSION_1: Queries = Queries {
    head: "SELECT seq, hash, entry, version, revision, ARRAY (
            SELECT (SELECT value FROM state WHERE key = wanted)
            FROM unnest($1) WITH ORDINALITY AS asked (wanted, place) ORDER BY place
        ) AS expected FROM ledger
        LEFT JOIN (SELECT seq, hash, entry FROM journal ORDER BY seq DESC LIMIT 1) last ON true",
    look_up: "SELECT * FROM state WHERE key = $1",
    scan: "(SELECT * FROM state WHERE NOT $4 AND key >= $1 AND key < $2 ORDER BY key LIMIT $3)
        UNION ALL
        (SELECT * FROM state WHERE $4 AND key >= $1 AND key < $2 ORDER BY key DESC LIMIT $3)",
    // Lengths are known without fetching values, so records past the page's 4 MiB cost little.
    page: "SELECT seq, hash, entry, text, raw, request FROM (
            SELECT *, sum(length(entry) + coalesce(length(text), 0) + coalesce(length(raw), 0))
                OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
            FROM (
                SELECT seq, hash, entry, CASE WHEN $3 THEN text END AS text,
                    CASE WHEN $4 THEN raw END AS raw, CASE WHEN $5 THEN request END AS request
                FROM journal WHERE seq >= $1 ORDER BY seq LIMIT $2
            ) asked
        ) measured WHERE coalesce(bytes_before, 0) < 4194304 ORDER BY seq",
};

const PARTS: [Part; 3] = [Part::Text, Part::Raw, Part::Request];

/// The tables as one transaction sees them.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'c> {
    pub client: &'c Client,
    pub version: i32,
}

/// Identifies a state of the ledger. Two states with equal stamps have the same records and rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Stamp {
    pub head: Anchor,
    pub revision: i64,
}

/// The row keys to read in the same round trip as the head.
#[derive(Default)]
pub(crate) struct Prefetch {
    /// The first `unknown` of these row keys are the ones that the handle's cache lacks.
    pub keys: Vec<String>,
    pub unknown: usize,
    /// If the journal still ends at this `seq`, the cached rows are not fetched again. A row that
    /// is wrongly skipped only costs a look-up later.
    pub known_seq: u64,
}

pub(crate) struct Head {
    /// The version of the tables. If it is not the expected version, the other fields are
    /// meaningless.
    pub version: i32,
    pub stamp: Stamp,
    /// The last record without its parts, which nearly every caller asks for next.
    pub last: Option<Record>,
    /// The prefetched rows that are readable or absent.
    pub rows: Vec<(String, Option<String>)>,
}

impl Tables<'_> {
    fn queries(self) -> Queries {
        if self.version < 2 { VERSION_1 } else { CURRENT }
    }

    pub async fn head(self, expected: &Prefetch) -> Result<Head> {
        let keys: Vec<_> = expected.keys.iter().map(String::as_bytes).collect();
        let sql = self.queries().head;
        let (known_seq, unknown) = (signed(expected.known_seq), signed(expected.unknown));
        let row = self
            .client
            .query_typed_one(
                sql,
                &[(&keys, Type::BYTEA_ARRAY), (&known_seq, Type::INT8), (&unknown, Type::INT8)],
            )
            .await;
        let row = row.context(READ_JOURNAL)?;
        let version = schema::require_known(row.try_get("version").context(READ_JOURNAL)?)?;
        let is_empty = row.try_get::<_, Option<i64>>(0).context(READ_JOURNAL)?.is_none();
        let head = if is_empty { Anchor::default() } else { anchor(&row)? };
        let stamp = Stamp { head, revision: row.try_get("revision").context(READ_JOURNAL)? };
        let values: Vec<Option<Vec<u8>>> = row.try_get("expected").context(READ_ROWS)?;
        // An unreadable row is skipped here. The error is reported when a caller asks for that row.
        let readable = |(key, value): (&String, Option<Vec<u8>>)| {
            Some((key.clone(), value.map(String::from_utf8).transpose().ok()?))
        };
        let rows = expected.keys.iter().zip(values).filter_map(readable).collect();
        Ok(Head { version, stamp, last: record(&row, &[]).ok(), rows })
    }

    pub async fn get(self, key: &str) -> Result<Option<String>> {
        let (sql, key) = (self.queries().look_up, key.as_bytes());
        let found = self.client.query_typed_opt(sql, &[(&key, Type::BYTEA)]).await;
        found.context(READ_ROWS)?.map(|row| row_text(&row, 1)).transpose()
    }

    pub async fn scan(self, scan: &Scan) -> Result<Vec<Row>> {
        self.rows(scan.start.as_bytes(), scan.end.as_bytes(), scan.limit, scan.order).await
    }

    /// Returns up to `limit` rows from the row key `start` on, with no upper bound.
    pub async fn rows_from(self, start: &str, limit: usize) -> Result<Vec<Row>> {
        // No UTF-8 text begins with this byte or a greater one.
        self.rows(start.as_bytes(), &[0xff], limit, Order::Ascending).await
    }

    async fn rows(self, start: &[u8], end: &[u8], limit: usize, order: Order) -> Result<Vec<Row>> {
        let descends = order == Order::Descending;
        let found = self
            .client
            .query_typed(
                self.queries().scan,
                &[
                    (&start, Type::BYTEA),
                    (&end, Type::BYTEA),
                    (&signed(limit), Type::INT8),
                    (&descends, Type::BOOL),
                ],
            )
            .await;
        let row = |row| Ok((row_text(row, 0)?, row_text(row, 1)?));
        let found = found.context(READ_ROWS)?;
        let mut rows = found.iter().map(row).collect::<Result<Vec<Row>>>()?;
        rows.sort_unstable();
        if descends {
            rows.reverse();
        }
        Ok(rows)
    }

    /// Returns `None` if a scrub has dropped a partition that this snapshot would need.
    pub async fn journal(
        self,
        from: u64,
        limit: usize,
        parts: &[Part],
    ) -> Result<Option<Vec<Record>>> {
        let [text, raw, request] = PARTS.map(|part| parts.contains(&part));
        let found = self
            .client
            .query_typed(
                self.queries().page,
                &[
                    (&signed(from), Type::INT8),
                    (&signed(limit.min(PAGE_RECORDS_MAX)), Type::INT8),
                    (&text, Type::BOOL),
                    (&raw, Type::BOOL),
                    (&request, Type::BOOL),
                ],
            )
            .await;
        let rows = found.context(READ_JOURNAL)?;
        if rows.last().is_some_and(|row| matches!(row.try_get(0), Ok(None::<i64>))) {
            return Ok(None);
        }
        let mut records = Vec::with_capacity(rows.len());
        for row in &rows {
            match record(row, &PARTS) {
                Ok(record) => records.push(record),
                Err(damage) if records.is_empty() => return Err(damage),
                Err(_) => break,
            }
        }
        Ok(Some(records))
    }
}

pub(crate) fn overtaken() -> StoreError {
    let cause = "an erasure has removed a table that it needs; try again";
    StoreError::unavailable("finish a read that began earlier", cause)
}

/// PostgreSQL's integers are signed, and no journal reaches the end of either range.
pub(crate) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn row_text(row: &tokio_postgres::Row, column: usize) -> Result<String> {
    let bytes: Option<Vec<u8>> = row.try_get(column).context(READ_ROWS)?;
    String::from_utf8(bytes.ok_or_else(overtaken)?)
        .map_err(|_| damaged(None, "a derived row is not UTF-8"))
}

fn anchor(row: &tokio_postgres::Row) -> Result<Anchor> {
    let seq = row.try_get::<_, i64>(0).context(READ_JOURNAL)?.unsigned_abs();
    let hash = row.try_get::<_, &[u8]>(1).context(READ_JOURNAL)?.try_into();
    let hash = hash.map_err(|_| damaged(Some(seq), format!("entry {seq} has a malformed hash")))?;
    Ok(Anchor { seq, hash: Hash(hash) })
}

/// `columns` are the parts that follow the entry in `row`.
fn record(row: &tokio_postgres::Row, columns: &[Part]) -> Result<Record> {
    let Anchor { seq, hash } = anchor(row)?;
    let text = |column: usize| {
        let bytes: Option<Vec<u8>> = row.try_get(column).context(READ_JOURNAL)?;
        let unreadable = |_| damaged(Some(seq), format!("at entry {seq}, text is not UTF-8"));
        bytes.map(String::from_utf8).transpose().map_err(unreadable)
    };
    let mut parts = Parts::default();
    for (&part, column) in columns.iter().zip(3..) {
        parts[part] = text(column)?;
    }
    Ok(Record { seq, hash, entry: text(2)?.unwrap_or_default(), parts })
}
