//! `--help`, with the commands grouped by what people do with them.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;

/// Headings, each with the names of the commands under it, in the order in which they are shown.
/// A test in `tests/manual/reference.rs` fails if a command is in no group, or in two.
type Groups = [(&'static str, &'static [&'static str])];

const COMMAND_GROUPS: &Groups = &[
    ("Every day", &["status", "check", "gate", "task", "approve", "receipt"]),
    ("Getting started", &["demo", "init", "setup", "doctor"]),
    ("Working as an agent", &["session", "run", "report", "review", "record", "eval", "effect"]),
    (
        "Finding out what happened",
        &["activity", "diagnose", "reconcile", "skills", "raw", "submission"],
    ),
    ("Sharing the ledger", &["serve", "token"]),
    ("Looking after the ledger", &["verify", "repair", "export", "import", "erase"]),
    ("Started by an agent's host", &["mcp", "hook"]),
    ("Getting help", &["explain", "completions", "help"]),
];

const TASK_GROUPS: &Groups = &[
    ("Planning work", &["create", "list", "show", "edit", "note"]),
    ("Deciding on reported work", &["diff", "accept", "reject", "answer"]),
    ("Working as an agent", &["claim", "release"]),
    ("Closing and reopening", &["cancel", "archive", "reopen"]),
    ("Getting help", &["help"]),
];

/// The whole definition, with grouped help. Parsing builds only the command that was named, which is
/// much quicker, so call this only once parsing has stopped.
pub fn with_grouped_help() -> Command {
    let mut command = Cli::command();
    command.build();
    group(command, COMMAND_GROUPS).mut_subcommand("task", |task| group(task, TASK_GROUPS))
}

fn group(command: Command, groups: &Groups) -> Command {
    let styles = command.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, names) in groups {
        _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for member in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let (name, about) =
                (member.get_name(), member.get_about().cloned().unwrap_or_default());
            _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
