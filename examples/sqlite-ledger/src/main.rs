//! Adds a task to a ledger on SQLite, and lists the ledger's tasks.
//!
//! Try it with `cargo run --manifest-path examples/sqlite-ledger/Cargo.toml -- FOLDER KEY TITLE`.
//! A second run with the same idempotency key and title adds nothing.

use std::error::Error;
use std::path::Path;

use tallybook_adapters_sqlite::SqliteStore;
use tallybook_app::Ledger;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::query::TaskFilter;
use tallybook_domain::request::{Command, Origin, Request, TaskFields};
use tallybook_domain::text::printable;
use tallybook_domain::view::TaskCard;

/// Opens the ledger in `folder`, and creates both if they do not exist.
fn open(folder: &Path) -> Result<Ledger, Box<dyn Error>> {
    std::fs::create_dir_all(folder)?;
    Ok(Ledger::new(Box::new(SqliteStore::create(folder)?)))
}

async fn add_task(ledger: &Ledger, key: &str, title: &str) -> tallybook_domain::Result<Outcome> {
    let fields = TaskFields { title: Some(title.into()), ..TaskFields::default() };
    let request = Request {
        command: Command::CreateTask(fields),
        key: Some(key.into()),
        // The least trusted origin is enough to create a task.
        origin: Origin::new("sqlite-ledger"),
    };
    ledger.execute(request).await
}

async fn first_tasks(ledger: &Ledger) -> tallybook_domain::Result<Vec<TaskCard>> {
    ledger.read().await?.task_list(&TaskFilter::default(), 100)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, key, title] = &arguments[..] else {
        return Err("usage: sqlite-ledger FOLDER KEY TITLE".into());
    };
    let ledger = open(Path::new(folder))?;
    println!("{}", add_task(&ledger, key, title).await?.disposition);
    for task in first_tasks(&ledger).await? {
        println!("{}  {}  {}", task.task_id, task.stage, printable(&task.title));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tallybook_domain::Code;
    use tallybook_domain::creation::Disposition;

    use super::*;

    #[tokio::test]
    async fn a_task_and_its_idempotency_key_survive_reopening() -> Result<(), Box<dyn Error>> {
        let folder = tempfile::tempdir()?;
        let first = add_task(&open(folder.path())?, "login", "Fix login").await?;
        assert_eq!(first.disposition, Disposition::Created);

        let ledger = open(folder.path())?;
        let retry = add_task(&ledger, "login", "Fix login").await?;
        assert_eq!((retry.disposition, retry.task_id), (Disposition::Reused, first.task_id));
        let conflict = add_task(&ledger, "login", "Fix logout").await.unwrap_err();
        assert_eq!(conflict.code, Code::SubmissionConflict);

        let titles: Vec<_> = first_tasks(&ledger).await?.into_iter().map(|it| it.title).collect();
        assert_eq!(titles, ["Fix login"]);
        Ok(())
    }
}
