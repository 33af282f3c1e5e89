//! Finds the one command that an agent's shell line runs, with a real parser of bash's grammar.

use brush_parser::ast::{
    AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundListItem,
    IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect, Pipeline,
    SeparatorOperator, Word,
};
use brush_parser::word::{self, WordPiece};
use brush_parser::{Parser, ParserOptions, SourceInfo};

/// No check is longer or more deeply nested, and the parser's time can grow fast with both.
const LINE_BYTES_MAX: usize = 4 << 10;
const BRACKETS_MAX: usize = 8;
/// Programs that only pass on or follow a command's output, and so run no tests of their own.
const FILTERS: [&str; 18] = [
    "tail", "head", "grep", "egrep", "rg", "tee", "cat", "sed", "awk", "cut", "sort", "uniq", "tr",
    "wc", "echo", "printf", "true", ":",
];

/// The [`FILTERS`] that print at most their own arguments. One of these may follow the command,
/// as in `make test; echo done`, since it cannot pass off an older log as the command's output.
const FILTERS_THAT_READ_NO_FILE: [&str; 4] = ["echo", "printf", "true", ":"];

/// A line that runs one command with literal arguments, perhaps after a `cd`, and otherwise only
/// redirects or filters its output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShellLine {
    /// The folder of a leading `cd DIR &&`.
    pub cd: Option<String>,
    /// The command's program and arguments.
    pub argv: Vec<String>,
    /// Whether the line's exit status is the command's own.
    pub shows_status: bool,
    /// Whether all of the command's output reaches the host.
    pub shows_output: bool,
    /// The files that the command's output is redirected to.
    pub logs: Vec<String>,
}

impl ShellLine {
    /// Returns `None` for any other line, and for one that is not valid bash.
    pub fn parse(line: &str) -> Option<Self> {
        let is_odd = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
        if line.len() > LINE_BYTES_MAX
            || line.matches(['(', '{', '[', '`']).count() > BRACKETS_MAX
            || line.contains(is_odd)
        {
            return None;
        }
        let program =
            Parser::new(line.as_bytes(), &ParserOptions::default(), &SourceInfo::default())
                .parse_program()
                .ok()?;
        // Each pipeline, and whether it runs only if the one before it succeeded.
        let mut pipelines = Vec::new();
        for CompoundListItem(list, separator) in
            program.complete_commands.iter().flat_map(|it| &it.0)
        {
            if matches!(separator, SeparatorOperator::Async) {
                return None;
            }
            pipelines.push((&list.first, false));
            pipelines.extend(list.additional.iter().map(|next| match next {
                AndOr::And(pipeline) => (pipeline, true),
                AndOr::Or(pipeline) => (pipeline, false),
            }));
        }
        let cd = match pipelines[..] {
            [(first, _), (_, true), ..] => folder_of_cd(first),
            _ => None,
        };
        let ((main, _), later) = pipelines[usize::from(cd.is_some())..].split_first()?;
        let (command, piped) = main.seq.split_first()?;
        let (argv, keeps_output) = literal_command(command)?;
        let mut others = piped.iter().chain(later.iter().flat_map(|(pipeline, _)| &pipeline.seq));
        let is_alone = others.clone().next().is_none();
        let logs: Vec<_> = logs_of(command).collect();
        // A summary that is read from any other file is not this command's.
        let teed =
            piped.iter().map(words_of).filter(|it| it.first().is_some_and(|name| name == "tee"));
        let own_files: Vec<_> =
            logs.iter().cloned().chain(teed.flat_map(|it| it.into_iter().skip(1))).collect();
        let reads_own_output = |(pipeline, _): &(&Pipeline, bool)| {
            let words = pipeline.seq.first().map(words_of).unwrap_or_default();
            words.first().is_some_and(|name| FILTERS_THAT_READ_NO_FILE.contains(&name.as_str()))
                || words.last().is_some_and(|file| own_files.contains(file))
        };
        (others.all(is_filter) && later.iter().all(reads_own_output)).then_some(Self {
            logs,
            cd,
            argv,
            shows_status: is_alone && !main.bang && main.timed.is_none(),
            shows_output: is_alone && keeps_output,
        })
    }
}

fn folder_of_cd(pipeline: &Pipeline) -> Option<String> {
    let ([command], false) = (pipeline.seq.as_slice(), pipeline.bang) else { return None };
    match literal_command(command)?.0.as_slice() {
        [cd, folder] if cd == "cd" && !folder.starts_with('-') => Some(folder.clone()),
        _ => None,
    }
}

fn items_of(command: &Command) -> impl Iterator<Item = &Item> {
    let simple = if let Command::Simple(simple) = command { Some(simple) } else { None };
    let before = simple.into_iter().flat_map(|it| &it.prefix).flat_map(|prefix| &prefix.0);
    before.chain(simple.into_iter().flat_map(|it| &it.suffix).flat_map(|suffix| &suffix.0))
}

/// A simple command's program and those of its arguments that are literal.
fn words_of(command: &Command) -> Vec<String> {
    let Command::Simple(simple) = command else { return Vec::new() };
    let arguments = items_of(command).filter_map(|item| match item {
        Item::Word(word) => Some(word),
        _ => None,
    });
    simple.word_or_name.iter().chain(arguments).filter_map(literal).collect()
}

fn logs_of(command: &Command) -> impl Iterator<Item = String> {
    items_of(command).filter_map(|item| match item {
        Item::IoRedirect(IoRedirect::File(
            _,
            Kind::Write | Kind::Append | Kind::Clobber,
            Target::Filename(file),
        ))
        | Item::IoRedirect(IoRedirect::OutputAndError(file, _)) => literal(file),
        _ => None,
    })
}

fn is_filter(command: &Command) -> bool {
    let Command::Simple(simple) = command else { return false };
    let runs_nothing = |item: &Item| match item {
        Item::Word(word) | Item::AssignmentWord(_, word) => {
            !word.value.contains("$(") && !word.value.contains('`')
        }
        Item::IoRedirect(redirect) => keeps_output(redirect).is_some(),
        Item::ProcessSubstitution(..) => false,
    };
    simple.prefix.is_none()
        && simple.word_or_name.as_ref().is_some_and(|name| FILTERS.contains(&name.value.as_str()))
        && simple.suffix.iter().flat_map(|suffix| &suffix.0).all(runs_nothing)
}

/// The words of a simple command with no assignment and no expansion, and whether its redirections
/// leave its output in sight.
fn literal_command(command: &Command) -> Option<(Vec<String>, bool)> {
    let Command::Simple(simple) = command else { return None };
    let (mut argv, mut keeps) = (vec![literal(simple.word_or_name.as_ref()?)?], true);
    for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
        let Item::IoRedirect(redirect) = item else { return None };
        keeps &= keeps_output(redirect)?;
    }
    for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => argv.push(literal(word)?),
            Item::IoRedirect(redirect) => keeps &= keeps_output(redirect)?,
            Item::ProcessSubstitution(..) => return None,
        }
    }
    Some((argv, keeps))
}

/// Whether the output stays in sight. It is `None` for a redirection that could change what the
/// command does, by giving it input or by running something else.
fn keeps_output(redirect: &IoRedirect) -> Option<bool> {
    match redirect {
        IoRedirect::File(None | Some(0), Kind::Read, Target::Filename(file)) => {
            (literal(file)? == "/dev/null").then_some(true)
        }
        IoRedirect::File(None | Some(1 | 2), Kind::DuplicateOutput, Target::Fd(1 | 2)) => {
            Some(true)
        }
        IoRedirect::File(None | Some(1 | 2), Kind::DuplicateOutput, Target::Duplicate(target)) => {
            Some(matches!(literal(target)?.as_str(), "1" | "2"))
        }
        IoRedirect::File(
            None | Some(1 | 2),
            Kind::Write | Kind::Append | Kind::Clobber,
            Target::Filename(file),
        )
        | IoRedirect::OutputAndError(file, _) => literal(file).map(|_| false),
        _ => None,
    }
}

/// The value of a word in which the shell would expand nothing.
fn literal(word: &Word) -> Option<String> {
    let is_text =
        |piece: &WordPiece| matches!(piece, WordPiece::Text(_) | WordPiece::EscapeSequence(_));
    let is_literal = |piece: &WordPiece| match piece {
        WordPiece::Text(text) => !text.contains(['*', '?', '[', '{', '~', '(', '$']),
        WordPiece::SingleQuotedText(_) | WordPiece::EscapeSequence(_) => true,
        WordPiece::DoubleQuotedSequence(inner) => inner.iter().all(|it| is_text(&it.piece)),
        _ => false,
    };
    let pieces = word::parse(&word.value, &ParserOptions::default()).ok()?;
    let [value] = shlex::split(&word.value)?.try_into().ok()?;
    pieces.iter().all(|it| is_literal(&it.piece)).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_is_shown_only_by_a_lone_command() {
        for (line, shows_status, shows_output) in [
            ("make test", true, true),
            ("  'make' \"test\" 2>&1 </dev/null # all\n", true, true),
            ("cd web && make \\\n test;", true, true),
            ("make test >log 2>&1", true, false),
            ("make test &>/dev/null", true, false),
            ("make test 2>&1 | tail -20", false, false),
            ("make test; echo \"exit $?\"", false, false),
            ("make test || true", false, false),
            ("make test >log 2>&1; tail -5 log", false, false),
            ("! make test", false, true),
        ] {
            let parsed = ShellLine::parse(line).unwrap_or_else(|| panic!("{line}"));
            assert_eq!(parsed.argv, ["make", "test"], "{line}");
            assert_eq!(
                (parsed.shows_status, parsed.shows_output),
                (shows_status, shows_output),
                "{line}"
            );
        }
    }

    #[test]
    fn a_line_that_may_do_anything_else_is_no_command() {
        for line in [
            "make test &",
            "CI=1 make test",
            "make $TARGET",
            "make tes*",
            "make {test,x}",
            "(make test)",
            "cd web; make test",
            "cd web || make test",
            "true || make test",
            "make test; make lint",
            "make test <answers",
            "make test >$(date)",
            "make test > >(cat)",
            "make test | sh",
            "make test >/dev/null; tail old.log",
            "make 'test",
            "make test\r",
        ] {
            assert_eq!(ShellLine::parse(line), None, "{line}");
        }
    }
}
