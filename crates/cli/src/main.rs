//! The `tallybook` command: arguments, rendering, and the one place that wires everything.

mod args;
mod catalogue;
mod claimed_checks;
mod commands;
mod context;
mod delivery;
mod folder;
mod input;
mod key_lock;
mod location;
mod output;
mod recorded_run;
mod render;
mod runtime;
mod trees;
mod wording;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use tallybook_domain::{Class, Error};

use crate::args::Cli;
use crate::commands::{Exit, hook};
use crate::output::Output;

fn main() -> ExitCode {
    hook::exit_zero_if_hook(run)
}

fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(error),
    };
    let mut out = Output::new(cli.global.json);
    // One command does one thing at a time, and a thread pool would only slow its start.
    let runtime = runtime::start();
    let wrong_id = wording::hint_for_wrong_id(&cli.action);
    let exit = runtime.block_on(commands::dispatch(cli, &mut out));
    match exit.and_then(|exit| out.flush().map(|()| exit)) {
        Ok(Exit::Fine) => ExitCode::SUCCESS,
        Ok(Exit::Findings) => ExitCode::from(1),
        Ok(Exit::Like(command)) => command.exit(),
        Err(error) => fail(out, &wording::for_wrong_id(error, wrong_id)),
    }
}

fn fail(out: Output, error: &Error) -> ExitCode {
    out.fail(error);
    ExitCode::from(match error.code.class() {
        Class::BadInput => 2,
        Class::KeyConflict => 3,
        Class::Refused => 4,
        Class::Store => 5,
    })
}

/// Prints the help, or reports bad usage like any other error: with a code, and as JSON if `--json`
/// was given.
fn usage(error: clap::Error) -> ExitCode {
    let json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let json = json && !hook::is_invoked();
    let wants_help = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !error.use_stderr() || (wants_help && !json) {
        args::help::with_grouped_help().try_get_matches().err().unwrap_or(error).exit();
    }
    fail(Output::new(json), &args::mistake::describe(&error))
}
