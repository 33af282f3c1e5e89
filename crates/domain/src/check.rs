//! A check is a command that a task's work must pass. A check is an argument list, not a shell
//! script. A run counts as the check only if it has that same argument list.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diagnostic::{Reason, Status};
use crate::{Error, Result, limits};

/// How to run a check so that it counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Instruction {
    /// The check's command line.
    pub check: String,
    /// The line to type in a POSIX shell, at the root of the working tree.
    pub run: String,
}

/// The state of one check in relation to a final report.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Standing {
    /// The check's command line.
    pub check: String,
    /// Whether the records are connected.
    pub status: Status,
    /// The reason for the status.
    pub reason_code: Reason,
    /// The command's exit status, if it is known.
    pub exit_code: Option<i64>,
}

impl Standing {
    /// Formats the reason and the exit status, as in `check_stale, exit 0`.
    pub fn grounds(&self) -> String {
        let exit = self.exit_code.map(|code| format!(", exit {code}")).unwrap_or_default();
        format!("{}{exit}", self.reason_code)
    }
}

/// Joins an argument list into a command line. Equal lists always give the same line.
pub fn spell(argv: &[String]) -> String {
    join(argv.iter().enumerate().map(|(position, word)| quote(position, word)))
}

fn quote(position: usize, word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| is_plain(c) || (c == '=' && position > 0)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "_-./:,+@%".contains(c)
}

fn join(words: impl Iterator<Item = String>) -> String {
    crate::text::canonical(&words.collect::<Vec<_>>().join(" "))
}

/// Converts a stored check to the command line that [`spell`] gives for its arguments.
pub fn fully_quoted(check: &str) -> String {
    let words = check.contains('\\').then(|| split_keeping_paths(check)).flatten();
    words.map_or_else(|| check.into(), |words| spell(&words))
}

/// Splits `line` as a POSIX shell does, except that an unquoted Windows path keeps its backslashes.
fn split_keeping_paths(line: &str) -> Option<Vec<String>> {
    let mut escaped = String::new();
    for piece in line.split_inclusive([' ', '\t']) {
        let starts_word = || !escaped.ends_with("\\ ") && shlex::split(&escaped).is_some();
        if is_windows_path(piece.trim_end_matches([' ', '\t'])) && starts_word() {
            escaped += &piece.replace('\\', r"\\");
        } else {
            escaped += piece;
        }
    }
    shlex::split(&escaped)
}

/// A backslash before a letter or digit inside a word is taken as a path separator, because such
/// characters never need escaping.
fn is_windows_path(word: &str) -> bool {
    let mut later_parts = word.split('\\').skip(1);
    word.chars().all(|c| is_plain(c) || "\\=~".contains(c))
        && !word.starts_with('\\')
        && later_parts.clone().all(|part| !part.is_empty())
        && later_parts.any(|part| part.starts_with(char::is_alphanumeric))
}

/// Rewrites the checks among a request's arguments as they enter its digest. Version 1 of the
/// digest reads every backslash as a POSIX shell does, and stored keys depend on that.
pub fn prepare_for_digest(arguments: &mut Value) {
    for pointer in ["/checks", "/set/checks"] {
        let Some(Value::Array(checks)) = arguments.pointer_mut(pointer) else { continue };
        let as_posix =
            |check: &str| shlex::split(check).map_or_else(|| check.into(), |argv| spell(&argv));
        let set: BTreeSet<String> = checks.iter().filter_map(Value::as_str).map(as_posix).collect();
        *checks = set.into_iter().map(Value::from).collect();
    }
}

/// Splits `line` as a shell would, and refuses what only a shell could carry out. An unquoted
/// Windows path stays as it was typed, which [`prepare_for_digest`] relies on.
pub fn canonical(line: &str) -> Result<String> {
    let line = limits::line("a check", line, limits::CHECK_CHARS_MAX)?;
    let argv =
        shlex::split(&line).ok_or_else(|| Error::invalid("a check has an unclosed quote"))?;
    let program = argv.first().ok_or_else(|| Error::invalid("a check is empty"))?;
    let assigns =
        program.split_once('=').filter(|(name, _)| !name.contains('/')).map(|_| "NAME=value");
    match shell_syntax(&line).or(assigns.map(str::to_owned)) {
        None => {
            let kept = split_keeping_paths(&line).unwrap_or_else(|| argv.clone());
            let word = |(position, (posix, kept)): (usize, (&String, String))| {
                if *posix == kept { quote(position, posix) } else { kept }
            };
            Ok(join(argv.iter().zip(kept).enumerate().map(word)))
        }
        Some(syntax) => {
            let wrapped = spell(&["sh".into(), "-c".into(), line]);
            Err(Error::invalid(format!("a check is one command, and `{syntax}` needs a shell"))
                .hint(format!(
                    "Give each command as a check of its own, use a script, or write: {wrapped}"
                )))
        }
    }
}

/// Returns the first shell operator or expansion that is not disabled by quoting.
fn shell_syntax(line: &str) -> Option<String> {
    let (mut quote, mut chars) = (None, line.chars().peekable());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if open == c => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (_, '$' | '`') | (None, '|' | '&' | ';' | '<' | '>' | '(' | ')' | '*' | '\n') => {
                return Some([c].into_iter().chain(chars.next_if_eq(&c)).collect());
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quoting_and_spacing_are_only_spelling() {
        for line in
            ["pytest -k 'a or b' --tb=short", "\"pytest\"  -k a\\ or\\ b --tb=\"short\"\r\n"]
        {
            assert_eq!(canonical(line).unwrap(), "pytest -k 'a or b' --tb=short");
        }
        assert!(canonical("sh -c 'a | b && $c'").is_ok() && canonical("grep \"a|b\" \\$x").is_ok());
    }

    #[test]
    fn a_windows_path_keeps_its_backslashes_and_its_digest() {
        for (line, run, digested) in [
            (r".\gradlew.bat  test", r"'.\gradlew.bat' test", ".gradlew.bat test"),
            (r"py -m C:\a\.b\c 'x y'", r"py -m 'C:\a\.b\c' 'x y'", "py -m C:a.bc 'x y'"),
            (r"'.\gradlew.bat' test", r"'.\gradlew.bat' test", r"'.\gradlew.bat' test"),
            (r"sh -c 'a b\c d'", r"sh -c 'a b\c d'", r"sh -c 'a b\c d'"),
            (r"\grep a\.b a\\b a\ b\c", r"grep a.b 'a\b' 'a bc'", r"grep a.b 'a\b' 'a bc'"),
        ] {
            let stored = canonical(line).unwrap();
            assert_eq!(
                (fully_quoted(&stored).as_str(), &canonical(&stored).unwrap()),
                (run, &stored)
            );
            let mut arguments = serde_json::json!({"checks": [stored]});
            prepare_for_digest(&mut arguments);
            assert_eq!(arguments["checks"][0], digested);
        }
    }

    #[test]
    fn what_needs_a_shell_is_named() {
        for (line, named) in [
            ("a && b", "`&&`"),
            ("a|b", "`|`"),
            ("a > out", "`>`"),
            ("a \"$HOME\"", "`$`"),
            ("a *.py", "`*`"),
            ("CI=1 a", "`NAME=value`"),
            ("a 'b", "unclosed"),
            ("# a", "empty"),
        ] {
            assert!(canonical(line).unwrap_err().message.contains(named), "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_spelling_splits_back_into_its_words(argv in prop::collection::vec("[ -~é]{0,6}", 1..4)) {
            prop_assert_eq!(shell_syntax(&spell(&argv)), None);
            prop_assert_eq!(fully_quoted(&spell(&argv)), spell(&argv));
            prop_assert_eq!(shlex::split(&spell(&argv)), Some(argv));
        }
    }
}
