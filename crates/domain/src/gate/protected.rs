//! The paths that decide what a pass is worth, and so need a person's look when they change.

use super::policy::{CheckSpec, SETTINGS_FILE};
use super::range::Range;
use super::requirements::RequiredCheck;
use crate::files::{ChangedFile, FileStatus};

/// Programs that execute the file which is their first operand.
const INTERPRETERS: [&str; 17] = [
    "sh",
    "bash",
    "dash",
    "zsh",
    "ksh",
    "fish",
    "python",
    "py",
    "pypy",
    "node",
    "ruby",
    "perl",
    "php",
    "pwsh",
    "powershell",
    "tsx",
    "lua",
];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
/// Words that stand before the real command, as in `env CI=1 ./test` or `uv run python test.py`.
const WRAPPERS: [&str; 17] = [
    "env", "exec", "time", "nice", "timeout", "xvfb-run", "uv", "poetry", "pipenv", "pdm",
    "bundle", "npx", "bun", "deno", "run", "source", ".",
];
/// An interpreter's options whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 7] = ["-o", "-W", "-X", "-r", "-I", "--require", "--import"];
/// The files that `make` looks for when no option names one.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// The protected paths among the files that `range` changes, in order.
///
/// `matched` are the changed paths that match the policy's patterns. The settings file and each
/// script that one of `checks` executes are protected too, once the base has them.
pub fn protected_paths(
    range: &Range,
    checks: &[RequiredCheck],
    changed: &[ChangedFile],
    matched: &[&str],
) -> Vec<String> {
    let scripts: Vec<String> = checks.iter().flat_map(|it| &it.spec).flat_map(scripts_of).collect();
    let matched: std::collections::BTreeSet<_> = matched.iter().copied().collect();
    let is_protected = |file: &&ChangedFile| {
        matched.contains(file.path.as_str())
            || (file.path == SETTINGS_FILE && range.base_policy.is_some())
            || (file.status != FileStatus::Added && scripts.contains(&file.path))
    };
    changed.iter().filter(is_protected).map(|file| file.path.clone()).collect()
}

/// The paths, from the root, of the files that `check` may execute directly.
fn scripts_of(check: &CheckSpec) -> Vec<String> {
    let mut scripts = Vec::new();
    collect_scripts(&check.argv(), &check.dir, &mut scripts);
    scripts
}

fn collect_scripts(argv: &[String], dir: &str, scripts: &mut Vec<String>) {
    let is_prefix = |word: &&String| {
        WRAPPERS.contains(&word.as_str())
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let skipped = argv.iter().take_while(is_prefix).count();
    let Some((program, arguments)) = argv[skipped..].split_first() else { return };
    if skipped > 0 || program.contains(['/', '\\']) {
        scripts.extend(resolve(dir, program));
    }
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".exe");
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if matches!(name, "make" | "gmake") {
        return scripts.extend(makefiles(arguments, dir));
    }
    if !INTERPRETERS.contains(&name) {
        return;
    }
    let (is_shell, mut words) = (SHELLS.contains(&name), arguments.iter());
    while let Some(word) = words.next() {
        let is_short_option = word.starts_with('-') && !word.starts_with("--");
        match word.as_str() {
            _ if is_shell && is_short_option && word.contains('c') => {
                return words.take(1).for_each(|line| collect_from_line(line, dir, scripts));
            }
            "-c" | "-m" | "-e" | "--test" if !is_shell => return,
            _ if OPTIONS_WITH_VALUE.contains(&word.as_str()) => drop(words.next()),
            _ if is_shell && is_short_option && word.ends_with('o') => drop(words.next()),
            _ if word.starts_with('-') => {}
            _ => return scripts.extend(resolve(dir, word)),
        }
    }
}

/// The makefiles that `make` may execute when it is started in `dir` with these arguments.
fn makefiles(arguments: &[String], dir: &str) -> Vec<String> {
    let values_of = |short: &str, long: &[&str]| {
        let mut values = Vec::new();
        for (index, word) in arguments.iter().enumerate() {
            values.extend(match word.split_once('=') {
                Some((option, value)) if long.contains(&option) => Some(value),
                _ if word == short || long.contains(&word.as_str()) => {
                    arguments.get(index + 1).map(String::as_str)
                }
                _ => word.strip_prefix(short),
            });
        }
        values
    };
    let mut moves = values_of("-C", &["--directory"]).into_iter();
    let Some(dir) = moves.try_fold(dir.to_owned(), |dir, to| resolve(&dir, to)) else {
        return Vec::new();
    };
    let named = values_of("-f", &["--file", "--makefile"]);
    let files = if named.is_empty() { &MAKEFILES[..] } else { &named };
    files.iter().filter_map(|file| resolve(&dir, file)).collect()
}

/// Looks at each command of a shell line. A plain `cd` moves the commands after it.
fn collect_from_line(line: &str, dir: &str, scripts: &mut Vec<String>) {
    let mut dir = dir.to_owned();
    for argv in line.split(['&', '|', ';', '(', ')', '\n']).filter_map(shlex::split) {
        match argv.as_slice() {
            [cd, to] if cd == "cd" => dir = resolve(&dir, to).unwrap_or(dir),
            argv => collect_scripts(argv, &dir, scripts),
        }
    }
}

/// Joins `path` to `dir`. It gives `None` for a path that leaves the working tree.
fn resolve(dir: &str, path: &str) -> Option<String> {
    let mut names: Vec<&str> = dir.split('/').filter(|name| !name.is_empty()).collect();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    (!path.starts_with('/')).then(|| names.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_what_a_check_executes_and_not_what_it_reads() {
        for (line, dir, expected) in [
            ("./ci/test.sh --all", "", &["ci/test.sh"][..]),
            ("../run.sh", "backend", &["run.sh"]),
            ("bash -eo pipefail check.sh tests/a.txt", "", &["check.sh"]),
            ("python3.12 -W error scripts/check.py", "", &["scripts/check.py"]),
            ("env CI=1 timeout 60 ./t", "", &["t"]),
            ("sh -ec './a && cd web; node b.js | tee log'", "", &["a", "web/b.js"]),
            (r".\gradlew.bat test", "", &["gradlew.bat"]),
            ("make test", "", &["GNUmakefile", "makefile", "Makefile"]),
            ("make -j4 -C ui test", "a", &["a/ui/GNUmakefile", "a/ui/makefile", "a/ui/Makefile"]),
            ("gmake -fci.mk --directory=web --file more.mk", "", &["web/ci.mk", "web/more.mk"]),
            ("make -C /opt/suite test", "", &[]),
            ("python -m pytest tests/test_a.py", "", &[]),
            ("node --test test/a.js", "", &[]),
            ("pytest tests/test_a.py", "", &[]),
            ("grep -q hello greeting.txt", "", &[]),
            ("/bin/true", "", &[]),
        ] {
            let check = CheckSpec::new(line).unwrap().in_dir(&format!("./{dir}")).unwrap();
            assert_eq!(scripts_of(&check), expected, "{line}");
        }
    }
}
