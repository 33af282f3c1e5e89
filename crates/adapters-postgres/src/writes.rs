//! The statements that write records and rows, to tables of the current version.

use futures_util::future::try_join;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::Changes;
use tallybook_ports::Batch;
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use crate::error::{ErrorContext, Result};
use crate::tables::signed;

const WRITE: &str = "write to the ledger";
/// Records are sent in runs of about this size, which is the most that a partition overshoots by.
const RUN_BYTES: usize = 256 << 10;

/// The revision is random, so that a database restored from a backup does not repeat an old
/// revision.
const REVISE_AND_COMMIT: &str = "UPDATE ledger SET revision = random() * 9e18; COMMIT";
const NOTE_FOR_SCRUB: &str = "UPDATE partitions SET needs_scrub = true WHERE kind = 'values' AND ($1 >> start::int4) & 1 = 1";

/// What a transaction has done so far, as far as a scrub must know.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Effects {
    /// A bit for each bucket whose values changed.
    buckets: i64,
    cleared_rows: bool,
    names_parts: bool,
    removed_parts: bool,
}

impl Effects {
    pub fn and(self, later: Self) -> Self {
        Self {
            buckets: self.buckets | later.buckets,
            cleared_rows: self.cleared_rows || later.cleared_rows,
            names_parts: self.names_parts || later.names_parts,
            removed_parts: self.removed_parts || later.removed_parts,
        }
    }

    /// A rebuild names the parts of every earlier erasure again. If they are all gone, it has
    /// erased nothing, and the next scrub need not copy every bucket.
    fn erases(self) -> bool {
        self.removed_parts || (self.names_parts && !self.cleared_rows)
    }
}

pub(crate) async fn apply(client: &Client, batch: &Batch) -> Result<Effects> {
    if batch.clear_rows {
        client.batch_execute("SELECT clear_rows()").await.context(WRITE)?;
    }
    let last_run = send_all_but_last_run(client, &batch.records).await?;
    let buckets = write(client, last_run, &batch.changes).await?;
    let names_parts = !batch.erase.is_empty();
    Ok(Effects {
        buckets: if batch.clear_rows { !0 } else { buckets },
        cleared_rows: batch.clear_rows,
        names_parts,
        removed_parts: names_parts && erase(client, &batch.erase).await?,
    })
}

/// Writes the records and changes of `last`, and commits. An ordinary write sends both statements
/// in one round trip. If the write fails, the server treats the COMMIT as a rollback.
pub(crate) async fn commit(
    client: &Client,
    earlier: Effects,
    last: &Batch,
    revise: bool,
) -> Result<()> {
    let sql = if revise { REVISE_AND_COMMIT } else { "COMMIT" };
    let commit = async { client.batch_execute(sql).await.context(WRITE) };
    if earlier.erases() {
        let buckets = earlier.and(apply(client, last).await?).buckets;
        client.execute_typed(NOTE_FOR_SCRUB, &[(&buckets, Type::INT8)]).await.context(WRITE)?;
        return commit.await;
    }
    let last_run = send_all_but_last_run(client, &last.records).await?;
    try_join(write(client, last_run, &last.changes), commit).await.map(drop)
}

async fn send_all_but_last_run<'r>(client: &Client, records: &'r [Record]) -> Result<&'r [Record]> {
    let (mut start, mut bytes) = (0, 0);
    for (index, record) in records.iter().enumerate() {
        if bytes >= RUN_BYTES {
            write(client, &records[start..index], &Changes::new()).await?;
            (start, bytes) = (index, 0);
        }
        bytes += record.content_bytes();
    }
    Ok(&records[start..])
}

/// Sends one statement when first polled, and returns the buckets whose values it changed.
async fn write(client: &Client, records: &[Record], changes: &Changes) -> Result<i64> {
    let seqs: Vec<_> = records.iter().map(|record| signed(record.seq)).collect();
    let hashes: Vec<_> = records.iter().map(|record| &record.hash.0[..]).collect();
    let entries: Vec<_> = records.iter().map(|record| record.entry.as_bytes()).collect();
    let (mut texts, mut raws) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
    for record in records {
        for (part, content) in record.parts.present() {
            let (keys, contents) = if part == Part::Raw { &mut raws } else { &mut texts };
            keys.push(part_key(record.seq, part));
            contents.push(content.as_bytes());
        }
    }
    let (mut removed, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (key, value) in changes {
        match value {
            None => removed.push(key.as_bytes()),
            Some(value) => {
                keys.push(key.as_bytes());
                values.push(value.as_bytes());
            }
        }
    }
    let row = client
        .query_typed_one(
            "SELECT write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            &[
                (&seqs, Type::INT8_ARRAY),
                (&hashes, Type::BYTEA_ARRAY),
                (&entries, Type::BYTEA_ARRAY),
                (&texts.0, Type::BYTEA_ARRAY),
                (&texts.1, Type::BYTEA_ARRAY),
                (&raws.0, Type::BYTEA_ARRAY),
                (&raws.1, Type::BYTEA_ARRAY),
                (&removed, Type::BYTEA_ARRAY),
                (&keys, Type::BYTEA_ARRAY),
                (&values, Type::BYTEA_ARRAY),
            ],
        )
        .await;
    row.and_then(|row| row.try_get(0)).context(WRITE)
}

async fn erase(client: &Client, parts: &[(u64, Part)]) -> Result<bool> {
    let (seqs, parts): (Vec<_>, Vec<_>) =
        parts.iter().map(|&(seq, part)| (signed(seq), number(part))).unzip();
    let row = client
        .query_typed_one(
            "SELECT erase($1, $2)",
            &[(&seqs, Type::INT8_ARRAY), (&parts, Type::INT4_ARRAY)],
        )
        .await;
    row.and_then(|row| row.try_get(0)).context(WRITE)
}

/// This must agree with the SQL function of the same name.
fn part_key(seq: u64, part: Part) -> Vec<u8> {
    (signed(seq) * 4 + i64::from(number(part))).to_be_bytes().into()
}

fn number(part: Part) -> i32 {
    match part {
        Part::Text => 0,
        Part::Raw => 1,
        Part::Request => 2,
    }
}
