//! Whether a command that is about to run is one of the required checks.

use super::policy::CheckSpec;
use crate::check::spell;

/// How a command relates to the required checks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recognition<'a> {
    /// The command is this check, and counts.
    Check(&'a CheckSpec),
    /// The command is this check's, but runs in another folder.
    WrongFolder(&'a CheckSpec),
    /// The command resembles this check, but has other arguments.
    OtherArguments(&'a CheckSpec),
    /// The command has nothing to do with any check.
    Unrelated,
}

/// Compares `argv`, which runs in the folder `dir` of the working tree, with `checks`.
pub fn recognise<'a>(argv: &[String], dir: &str, checks: &'a [CheckSpec]) -> Recognition<'a> {
    let line = spell(argv);
    let mut same_line = checks.iter().filter(|check| check.run == line);
    let exact = same_line.clone().find(|check| check.dir == dir).map(Recognition::Check);
    let similar = || checks.iter().find(|check| resembles(argv, &check.argv()));
    exact
        .or_else(|| same_line.next().map(Recognition::WrongFolder))
        .or_else(|| similar().map(Recognition::OtherArguments))
        .unwrap_or(Recognition::Unrelated)
}

/// Two commands resemble each other if, without their options, one begins with the other. So
/// `pytest -x tests/a.py` resembles `pytest -q`, and `cargo build` does not resemble `cargo test`.
fn resembles(one: &[String], other: &[String]) -> bool {
    let is_operand = |word: &&String| !word.starts_with('-');
    one.iter().filter(is_operand).zip(other.iter().filter(is_operand)).all(|(a, b)| a == b)
        && one.first() == other.first()
}

#[test]
fn only_the_same_arguments_in_the_same_folder_are_the_check() {
    let checks = ["pytest -q", "cargo test"].map(|line| CheckSpec::new(line).unwrap());
    for (line, dir, expected) in [
        ("pytest -q", "", Recognition::Check(&checks[0])),
        ("pytest -q", "tests", Recognition::WrongFolder(&checks[0])),
        ("pytest -x -q", "", Recognition::OtherArguments(&checks[0])),
        ("cargo test parser", "", Recognition::OtherArguments(&checks[1])),
        ("cargo build", "", Recognition::Unrelated),
        ("ls", "", Recognition::Unrelated),
    ] {
        assert_eq!(recognise(&shlex::split(line).unwrap(), dir, &checks), expected, "{line}");
    }
}
