//! A command line that could not be parsed, as an error with a hint that says what to type.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, CommandFactory};
use tallybook_domain::Error;

use super::Cli;

/// Words what clap found wrong with this process's arguments.
pub fn describe(mistake: &clap::Error) -> Error {
    let mut root = Cli::command();
    root.build();
    let command = named_command(&root);
    let culprits = values(mistake, ContextKind::InvalidArg);
    let mut advice = Vec::new();
    let meant = meant_instead(mistake, &root, command);
    if !meant.is_empty() {
        advice.push(format!("Did you mean `{}`?", meant.join("` or `")));
    }
    let help = format!("`{} --help`", full_name(command));
    match mistake.kind() {
        ErrorKind::MissingRequiredArgument => {
            let missing = command.get_arguments().filter(|it| culprits.contains(&it.to_string()));
            advice.extend(missing.filter_map(|it| Some(format!("{it}: {}.", it.get_help()?))));
        }
        ErrorKind::UnknownArgument if culprits.iter().any(|it| !it.starts_with('-')) => {
            advice
                .push("If that word belongs to a text with spaces, the text needs quotes.".into());
        }
        _ => {}
    }
    if command.has_subcommands() {
        advice.push(format!("{help} lists the commands."));
    } else {
        // Clap's own tip says how to pass a value that starts with a dash.
        advice
            .extend(values(mistake, ContextKind::Suggested).iter().map(|it| format!("Tip: {it}.")));
        let usage = command.clone().render_usage().to_string();
        let usage = usage.trim_start_matches("Usage: ");
        advice.push(format!("The form is `{usage}`, and {help} says more."));
    }
    Error::invalid(cause(mistake)).hint(advice.join(" "))
}

/// The first paragraph of clap's message, on one line.
fn cause(mistake: &clap::Error) -> String {
    if mistake.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        return "a command is missing".into();
    }
    let told = mistake.render().to_string();
    let first = told.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    first.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The innermost command that the arguments name correctly.
fn named_command(root: &Command) -> &Command {
    let parsed = Cli::command().ignore_errors(true).try_get_matches().unwrap_or_default();
    let (mut command, mut matches) = (root, &parsed);
    while let Some((name, inner)) = matches.subcommand()
        && let Some(named) = command.find_subcommand(name)
    {
        (command, matches) = (named, inner);
    }
    command
}

/// A command of exactly the unknown name at another level, as `task claim` for `claim`, is a better
/// guess than one with a similar spelling.
fn meant_instead(mistake: &clap::Error, root: &Command, command: &Command) -> Vec<String> {
    let unknown = values(mistake, ContextKind::InvalidSubcommand);
    let outer = root.get_subcommands().filter(|it| it.get_name() != "help");
    let all = outer.flat_map(|it| std::iter::once(it).chain(it.get_subcommands()));
    let namesakes = all.filter(|it| unknown.iter().any(|name| name == it.get_name()));
    let namesakes: Vec<_> = namesakes.map(|it| full_name(it).to_owned()).collect();
    if !namesakes.is_empty() {
        return namesakes;
    }
    // Clap puts the likeliest last.
    let similar = values(mistake, ContextKind::SuggestedSubcommand).into_iter().rev();
    let similar = similar.map(|name| format!("{} {name}", full_name(command)));
    similar.chain(values(mistake, ContextKind::SuggestedArg)).collect()
}

fn full_name(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn values(mistake: &clap::Error, kind: ContextKind) -> Vec<String> {
    match mistake.get(kind) {
        Some(ContextValue::Strings(all)) => all.clone(),
        Some(ContextValue::StyledStrs(all)) => all.iter().map(ToString::to_string).collect(),
        one => one.map(ToString::to_string).into_iter().collect(),
    }
}
