//! The first command on a ledger whose rows are out of date, which rebuilds them all.

use tallybook_ports::{Batch, Store};

use crate::subject::{StoreKind, Subject};
use crate::targets::Targets;
use crate::{Bench, Result, process, table};

const VERSION_ROW: &str = "version";

pub fn run(bench: &Bench, store: StoreKind, targets: &mut Targets) -> Result<()> {
    let entries = bench.options.upgrade_entries;
    let subject = Subject::with_entries(bench, store, entries)?;
    process::run(&mut subject.worker(None, &["outdate"])?)?;
    if store == StoreKind::Sqlite {
        // A database of version 1 is also vacuumed by its upgrade, and that must be counted.
        rusqlite::Connection::open(subject.folder().join(".tallybook/ledger.db"))?
            .execute_batch("DROP TABLE vacuum_due; PRAGMA user_version = 1")?;
    }
    process::settle_disk()?;
    let show = || process::output(&mut subject.command(&["task", "show", "1", "--json"]));
    let first = show()?;
    process::run(&mut subject.worker(None, &["require-upgraded"])?)?;

    let columns = "Entries | First command | Peak memory | An entry | Second command";
    table::start(&format!("Upgrade: CLI, {}", store.name()), 0, columns);
    println!(
        "| {entries} | {} | {} | {:.2} µs | {} |",
        table::time(first.time),
        table::memory(first.peak_bytes),
        first.time.as_secs_f64() * 1e6 / entries as f64,
        table::time(show()?.time),
    );
    let path = format!("upgrade of {entries} entries, {}", store.name());
    targets.memory(&path, first.peak_bytes, 100.0);
    Ok(())
}

/// Runs in a worker. Rows without a version are what format 1 has.
pub async fn outdate(store: &dyn Store) -> Result<()> {
    require_upgraded(store).await?;
    let mut transaction = store.write().await?;
    let changes = [(VERSION_ROW.to_owned(), None)].into();
    transaction.stage(Batch { changes, ..Batch::default() })?;
    transaction.commit().await?;
    Ok(())
}

/// Runs in a worker.
pub async fn require_upgraded(store: &dyn Store) -> Result<()> {
    store.read().await?.get(VERSION_ROW)?.map(drop).ok_or("the rows have no version".into())
}
