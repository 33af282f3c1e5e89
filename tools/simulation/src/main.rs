//! Runs the simulation for as long as it is told to.

use std::error::Error;
use std::process::ExitCode;

use tallybook_simulation::{Subject, simulate};

const USAGE: &str = "\
Usage: tallybook-simulation [--store files|sqlite|memory] [--seed N] [--crashes N] [--ledgers N]

Runs one ledger for each seed from N on (0 unless given), until both counts are reached.
With no count, it runs 100 ledgers. Only the file store, the default, crashes.";

struct Options {
    subject: Subject,
    seed: u64,
    crashes: u64,
    ledgers: u64,
}

fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Options, Box<dyn Error>> {
    let mut options = Options { subject: Subject::Files(None), seed: 0, crashes: 0, ledgers: 0 };
    while let Some(name) = arguments.next() {
        let value = arguments.next().unwrap_or_default();
        let number = || value.parse().map_err(|_| format!("{name} takes a whole number"));
        match (name.as_str(), value.as_str()) {
            ("--store", "files") => options.subject = Subject::Files(None),
            ("--store", "sqlite") => options.subject = Subject::Sqlite,
            ("--store", "memory") => options.subject = Subject::Memory,
            ("--seed", _) => options.seed = number()?,
            ("--crashes", _) => options.crashes = number()?,
            ("--ledgers", _) => options.ledgers = number()?,
            _ => return Err(format!("cannot use `{name} {value}`").into()),
        }
    }
    match (options.crashes, options.ledgers, options.subject) {
        (0, 0, _) => Ok(Options { ledgers: 100, ..options }),
        (1.., _, Subject::Memory | Subject::Sqlite) => Err("--crashes needs --store files".into()),
        _ => Ok(options),
    }
}

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == "--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let Options { subject, seed, crashes, ledgers } = match parse(std::env::args().skip(1)) {
        Ok(options) => options,
        Err(why) => {
            eprintln!("{why}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    match simulate(subject, seed, |so_far| so_far.crashes() >= crashes && so_far.ledgers >= ledgers)
    {
        Ok(tally) => {
            println!("{tally}\nEvery check held.");
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}
