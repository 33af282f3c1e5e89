//! Work with the library, done in a second process so that its memory is measured alone.

use std::collections::HashMap;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, io};

use clap::{Args, Subcommand};
use serde_json::{Value, from_value, json};
use tallybook_adapters_fs::FsStore;
use tallybook_adapters_postgres::{Address, PostgresStore};
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_app::Ledger;
use tallybook_domain::diagnostic::{self, Evidence};
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::request::{Command, Origin, Request};
use tallybook_ports::Store;
use tallybook_wire as wire;

use crate::create_limit::{LIMIT, keep_going};
use crate::operations::{self, text};
use crate::sections::{erase, gate, status, upgrade};
use crate::shapes::{self, Shape};
use crate::{Result, seed};

#[derive(Subcommand)]
enum Job {
    Seed {
        tasks: usize,
    },
    Shape {
        shape: Shape,
        size: usize,
        session: String,
    },
    /// Records an accepted task for each of the repository's latest commits
    History {
        first_task: usize,
        tasks: usize,
        files: usize,
    },
    /// Records the open tasks of the `status` section, and closed ones up to so many entries
    UnderWay {
        entries: u64,
    },
    /// Creates as fast as it can, and prints how many a second
    Create {
        most: usize,
    },
    /// Answers each line `[operation, agent, arguments]` with `[reply, time]`
    Answer,
    /// Records events with large outputs, and among them the tasks that will be erased
    Outputs {
        events: usize,
    },
    /// Writes until its input has a line, and then prints each write's time
    KeepWriting,
    /// Removes the version of the rows, so that they are out of date
    Outdate,
    /// Fails unless the rows have a version
    RequireUpgraded,
}

#[derive(Args)]
pub struct Worker {
    #[arg(long, env = "TALLYBOOK_DIR")]
    ledger: PathBuf,
    #[command(subcommand)]
    job: Job,
}

impl Worker {
    pub fn run(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
        let store = self.open()?;
        let ledger = match self.job {
            Job::Outdate => return runtime.block_on(upgrade::outdate(&*store)),
            Job::RequireUpgraded => return runtime.block_on(upgrade::require_upgraded(&*store)),
            _ => Ledger::new(store),
        };
        runtime.block_on(async {
            match self.job {
                Job::Seed { tasks } => seed::seed(&ledger, tasks).await?,
                Job::Shape { shape, size, session } => {
                    shapes::seed::seed(&ledger, shape, size, &session).await?;
                }
                Job::History { first_task, tasks, files } => {
                    gate::history::seed(&ledger, first_task, tasks, files).await?;
                }
                Job::UnderWay { entries } => status::seed::seed(&ledger, entries).await?,
                Job::Create { most } => {
                    let (started, mut made) = (Instant::now(), 0);
                    while keep_going(started, made, most) {
                        ledger.execute(seed::create(format!("library-{made}"))).await?;
                        made += 1;
                    }
                    println!("{}", made as f64 / started.elapsed().as_secs_f64());
                }
                Job::Answer => answer(&ledger).await?,
                Job::Outputs { events } => erase::seed(&ledger, events).await?,
                Job::KeepWriting => erase::keep_writing(&ledger).await?,
                Job::Outdate | Job::RequireUpgraded => unreachable!("they work on the store"),
            }
            Ok(())
        })
    }

    fn open(&self) -> Result<Box<dyn Store>> {
        let settings: Value = serde_json::from_slice(&fs::read(self.ledger.join("ledger.json"))?)?;
        Ok(match &*text(&settings, "store")? {
            "sqlite" => Box::new(SqliteStore::open(&self.ledger)?),
            "fs" => Box::new(FsStore::open(&self.ledger)?),
            _ => {
                let address = text(&settings, "url")?.parse::<Address>();
                Box::new(PostgresStore::open(&address.map_err(|it| it.to_string())?, LIMIT)?)
            }
        })
    }
}

async fn answer(ledger: &Ledger) -> Result<()> {
    let mut origins = HashMap::new();
    for line in io::stdin().lines() {
        let (name, agent, it): (String, String, Value) = serde_json::from_str(&line?)?;
        if !origins.contains_key(&agent) {
            origins.insert(agent.clone(), seed::session(ledger, &agent).await?);
        }
        let answer = if operations::named(&name).writes {
            write(ledger, &name, origins[&agent].clone(), it).await?
        } else {
            (Value::Null, read(ledger, &name, &it).await?)
        };
        println!("{}", json!(answer));
    }
    Ok(())
}

async fn write(
    ledger: &Ledger,
    name: &str,
    origin: Origin,
    it: Value,
) -> Result<(Value, Duration)> {
    let key = it["key"].as_str().map(str::to_owned);
    let command: Command = match name {
        "create" | "retried create" => from_value::<wire::TaskCreate>(it)?.try_into()?,
        "edit" => from_value::<wire::TaskEdit>(it)?.try_into()?,
        "claim --next" => from_value::<wire::TaskClaim>(it)?.try_into()?,
        "release" => from_value::<wire::TaskRelease>(it)?.try_into()?,
        "record" => from_value::<wire::RecordSkill>(it)?.try_into()?,
        "report" => from_value::<wire::Report>(it)?.try_into()?,
        "review" => from_value::<wire::Review>(it)?.try_into()?,
        "accept" => from_value::<wire::TaskDecide>(it)?.try_into()?,
        _ => return Err(format!("the library has no {name}").into()),
    };
    let started = Instant::now();
    let outcome = ledger.execute(Request { command, key, origin }).await?;
    let time = started.elapsed();
    Ok((json!(outcome), time))
}

async fn read(ledger: &Ledger, name: &str, it: &Value) -> Result<Duration> {
    fn discard<T>(page: T) -> tallybook_domain::Result<()> {
        black_box(page);
        Ok(())
    }
    let limit = || from_value::<usize>(it["limit"].clone());
    let started = Instant::now();
    let reader = ledger.read().await?;
    match name {
        "show" => discard(reader.task(&text(it, "task_id")?)?)?,
        "submission show" => discard(reader.submission(&text(it, "key")?)?)?,
        "page of a list" => reader.tasks(&TaskFilter::default(), limit()?, discard)?,
        "page of activity" => {
            let filter = ActivityFilter { limit: limit()?, ..ActivityFilter::default() };
            reader.activity(&filter, discard)?;
        }
        "diagnose one" => {
            let mut evidence = Evidence::default();
            reader.evidence(&[text(it, "task_id")?], false, |page| {
                evidence.append(page);
                Ok(())
            })?;
            discard(diagnostic::diagnose(&evidence, reader.now()))?;
        }
        _ => return Err(format!("the library has no {name}").into()),
    }
    drop(reader);
    Ok(started.elapsed())
}
