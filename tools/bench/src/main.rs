//! Times Tallybook beside its peers and the floors of this machine, and prints Markdown tables.
//!
//! `tools/bench/run` builds it, installs the peers and runs everything.

mod clients;
mod create_limit;
mod failures;
mod floors;
mod operations;
mod peers;
mod process;
mod projects;
mod repository;
mod round;
mod samples;
mod sections;
mod seed;
mod shapes;
mod subject;
mod syncs;
mod table;
mod targets;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, io, path, thread};

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand, ValueEnum};
use tempfile::TempDir;

use crate::clients::Interface;
use crate::failures::Failures;
use crate::peers::Peers;
use crate::subject::{StoreKind, Subject};
use crate::targets::Targets;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The rounds would multiply the size of a ledger this small, so each interface gets a new ledger.
const SMALL: usize = 20_000;

/// Syncs stay slow for a while after a disk has taken a gigabyte, whichever file they are for.
const SETTLE: Duration = Duration::from_secs(3);

/// Times Tallybook beside its peers and the floors of this machine.
#[derive(Parser)]
struct Options {
    /// The binary to time [default: the `tallybook` beside this program]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Where to make the ledgers; its disk sets the cost of a sync [default: beside this program]
    #[arg(long)]
    scratch: Option<PathBuf>,
    /// The URL of a throwaway database, with no `ledger`; what is made in it stays
    #[arg(long, env = "BENCH_POSTGRES", hide_env_values = true)]
    postgres: Option<String>,
    /// A Python with `dbos`, `fcop` and `fcop-mcp` installed
    #[arg(long)]
    python: Option<PathBuf>,
    /// Temporal's CLI
    #[arg(long)]
    temporal: Option<PathBuf>,
    /// Backlog.md's CLI
    #[arg(long)]
    backlog: Option<PathBuf>,
    /// Turborepo's native binary
    #[arg(long)]
    turbo: Option<PathBuf>,
    /// [default: sqlite,fs, and postgres with --postgres]
    #[arg(long, value_delimiter = ',')]
    stores: Vec<StoreKind>,
    #[arg(long, value_delimiter = ',', default_value = "library,cli,mcp,http")]
    interfaces: Vec<Interface>,
    /// How many entries each ledger on local disk starts with
    #[arg(long, value_delimiter = ',', default_value = "1000,1000000", value_parser = positive())]
    entries: Vec<usize>,
    /// How many entries each ledger in PostgreSQL starts with
    #[arg(long, value_delimiter = ',', default_value = "1000,1000000", value_parser = positive())]
    postgres_entries: Vec<usize>,
    /// The sections to measure
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "creates,one-shot,list,shapes,commands,whole,status,gate,repositories,bulk,hooks,erase,upgrade"
    )]
    only: Vec<Section>,
    /// The most runs of each command; a round adds about ten entries
    #[arg(long, default_value_t = 100, value_parser = positive())]
    rounds: usize,
    /// The most creates of each client, for a rate
    #[arg(long, default_value_t = 5000, value_parser = positive())]
    creates: usize,
    /// How often each rate is taken, in turn with the others; the median counts
    #[arg(long, default_value_t = 5, value_parser = positive())]
    trials: usize,
    /// How many tasks the `list` section lists
    #[arg(long, default_value_t = 10_000, value_parser = positive())]
    listed: usize,
    /// How many files the repositories of the `gate` and `bulk` sections hold
    #[arg(long, default_value_t = 20_000, value_parser = positive())]
    files: usize,
    /// The shapes of the `repositories` section
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "real,plain,many-files,wide-change,long-branch,lfs,cold"
    )]
    repositories: Vec<sections::repositories::Shape>,
    /// A folder or git repository, of which the `repositories` section measures a copy
    #[arg(long)]
    real_project: Option<PathBuf>,
    /// How many events with 10 KB outputs each ledger of the `erase` section holds
    #[arg(long, value_delimiter = ',', default_value = "1000,250000", value_parser = positive())]
    erase_events: Vec<usize>,
    /// How many entries the `upgrade` section upgrades
    #[arg(long, default_value_t = 1_000_000, value_parser = positive())]
    upgrade_entries: usize,
    /// Divides the size of each shape and of the `bulk` section, for a quick trial
    #[arg(long, default_value_t = 1, value_parser = positive())]
    shrink: usize,
    #[command(subcommand)]
    mode: Option<Mode>,
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Section {
    Creates,
    OneShot,
    List,
    Shapes,
    Commands,
    Whole,
    Status,
    Gate,
    Repositories,
    Bulk,
    Hooks,
    Erase,
    Upgrade,
}

#[derive(Subcommand)]
enum Mode {
    /// Times `diagnose --project` and `reconcile --project` on generated FCoP projects
    Projects(projects::Projects),
    #[command(hide = true)]
    Worker(worker::Worker),
    #[command(hide = true)]
    Floor(floors::Worker),
    /// Prints so many bytes of a test runner's lines
    #[command(hide = true)]
    Print { bytes: usize },
    /// Prints the tree id of the working files
    #[command(hide = true)]
    Tree,
}

struct Bench {
    options: Options,
    binary: PathBuf,
    scratch: TempDir,
    peers: Peers,
    failures: Failures,
}

impl Bench {
    fn new(mut options: Options) -> Result<Self> {
        if options.postgres.as_ref().is_some_and(|url| url.contains("ledger=")) {
            return Err("--postgres must name no ledger: the benchmark makes its own".into());
        }
        if options.stores.is_empty() {
            options.stores = vec![StoreKind::Sqlite, StoreKind::Fs];
            options.stores.extend(options.postgres.as_ref().map(|_| StoreKind::Postgres));
        }
        options.entries.sort_unstable();
        options.postgres_entries.sort_unstable();
        options.erase_events.sort_unstable();
        let program = env::current_exe()?;
        let binary = options.binary.clone().unwrap_or(program.with_file_name("tallybook"));
        // The system's temporary folder is avoided, because it is often in memory, where a sync is
        // free.
        let scratch = options.scratch.clone().unwrap_or(program.with_file_name(""));
        let scratch = TempDir::new_in(path::absolute(scratch)?)?;
        let peers = Peers::new(&options, scratch.path())?;
        Ok(Self {
            options,
            binary: path::absolute(binary)?,
            scratch,
            peers,
            failures: Failures::default(),
        })
    }

    /// The database's URL, if `store` is PostgreSQL.
    fn postgres(&self, store: StoreKind) -> Result<Option<&str>> {
        let url = self.options.postgres.as_deref().ok_or("that store needs --postgres URL");
        Ok((store == StoreKind::Postgres).then_some(url).transpose()?)
    }

    /// Creates a folder that is deleted only when the run ends, because deleting many files slows
    /// later creation.
    fn new_folder(&self) -> Result<PathBuf> {
        Ok(TempDir::new_in(&self.scratch)?.keep())
    }

    /// How many entries the ledgers in `store` start with, from the smallest to the largest.
    fn sizes(&self, store: StoreKind) -> &[usize] {
        match store {
            StoreKind::Postgres => &self.options.postgres_entries,
            StoreKind::Sqlite | StoreKind::Fs => &self.options.entries,
        }
    }

    fn wants(&self, section: Section) -> bool {
        self.options.only.contains(&section)
    }

    /// The rates come first, while the disk is quiet, and the large ledgers last.
    fn run(&self) -> Result<()> {
        let (targets, stores) = (&mut Targets::default(), &self.options.stores);
        for &store in stores.iter().filter(|_| self.wants(Section::Creates)) {
            let name = format!("creates, {}", store.name());
            self.part(&name, || sections::creates::run(self, store, targets));
        }
        if self.wants(Section::OneShot) {
            self.part("one-shot", || {
                sections::one_shot::run(self, targets);
                Ok(())
            });
        }
        if self.wants(Section::List) {
            self.part("list", || sections::listing::run(self, targets));
        }
        for &store in stores {
            if self.wants(Section::Shapes) && store != StoreKind::Postgres {
                self.part(&format!("shapes, {}", store.name()), || {
                    shapes::run(self, store);
                    Ok(())
                });
            }
        }
        if self.wants(Section::Commands) || self.wants(Section::Whole) {
            for &store in stores {
                self.part(&format!("all sizes, {}", store.name()), || {
                    self.at_sizes(store, targets)
                });
            }
        }
        for &store in stores.iter().filter(|_| self.wants(Section::Status)) {
            let name = format!("status, {}", store.name());
            self.part(&name, || sections::status::run(self, store, targets));
        }
        if self.wants(Section::Gate)
            && let Some(upstream) = self.failures.attempt("gate", || sections::gate::upstream(self))
        {
            for &store in stores {
                let name = format!("gate, {}", store.name());
                self.part(&name, || sections::gate::run(self, &upstream, store, targets));
            }
        }
        for &shape in self.options.repositories.iter().filter(|_| self.wants(Section::Repositories))
        {
            let name = format!("repositories, {}", shape.name());
            self.part(&name, || sections::repositories::run(self, shape, targets));
        }
        if self.wants(Section::Bulk) {
            self.part("bulk", || sections::bulk::run(self, targets));
        }
        if self.wants(Section::Hooks) {
            self.part("hooks", || sections::hooks::run(self, targets));
        }
        for &store in stores.iter().filter(|_| self.wants(Section::Erase)) {
            let name = format!("erase, {}", store.name());
            self.part(&name, || sections::erase::run(self, store, targets));
        }
        for &store in stores.iter().filter(|_| self.wants(Section::Upgrade)) {
            let name = format!("upgrade, {}", store.name());
            self.part(&name, || sections::upgrade::run(self, store, targets));
        }
        targets.print();
        peers::print_differences(&self.options);
        self.failures.finish()
    }

    /// Runs one part, notes any failure without stopping, and prints the time taken on stderr.
    fn part(&self, name: &str, work: impl FnOnce() -> Result<()>) {
        let started = Instant::now();
        self.failures.attempt(name, work);
        eprintln!("({name}: {})", table::time(started.elapsed()));
    }

    fn at_sizes(&self, store: StoreKind, targets: &mut Targets) -> Result<()> {
        let sizes = self.sizes(store);
        let (small, large) = sizes.split_at(sizes.partition_point(|&it| it <= SMALL));
        let seed = |sizes: &[usize]| -> Result<Vec<_>> {
            sizes.iter().map(|&it| Ok((it, Subject::with_entries(self, store, it)?))).collect()
        };
        let large = seed(large)?;
        if !large.is_empty() {
            thread::sleep(SETTLE);
        }
        if self.wants(Section::Commands) {
            for &interface in &self.options.interfaces {
                self.part(&format!("commands, {}, {}", interface.name(), store.name()), || {
                    let ledgers = seed(small)?;
                    let ledgers: Vec<_> = ledgers.iter().chain(&large).collect();
                    sections::commands::run(self, (store, interface), &ledgers, targets)
                });
            }
        }
        if self.wants(Section::Whole) {
            let ledgers = seed(small)?;
            let ledgers: Vec<_> = ledgers.iter().chain(&large).collect();
            sections::whole::run(self, store, &ledgers, targets)?;
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    let mut options = Options::parse();
    let result = match options.mode.take() {
        Some(Mode::Worker(worker)) => worker.run(),
        Some(Mode::Tree) => sections::repositories::print_tree(),
        Some(Mode::Floor(worker)) => worker.run(),
        Some(Mode::Print { bytes }) => sections::bulk::write_log(io::stdout().lock(), bytes),
        Some(Mode::Projects(projects)) => {
            Bench::new(options).and_then(|it| projects.run(&it.binary, it.scratch.path()))
        }
        None => Bench::new(options).and_then(|bench| bench.run()),
    };
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(result.is_err()))
}
