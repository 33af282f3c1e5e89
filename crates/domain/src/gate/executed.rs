//! Which of a project's files a check's command line executes.

use super::policy::CheckSpec;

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
/// The files that `make` looks for when no option names one. It takes the first that it finds.
pub(super) const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
/// Programs that run the scripts of a `package.json`, and their options that name its folder.
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
const FOLDER_OPTIONS: [&str; 4] = ["--prefix", "--cwd", "--dir", "-C"];

/// What a check may execute directly. Each path is from the root.
#[derive(Default)]
pub(super) struct Executed {
    pub files: Vec<String>,
    /// Each `package.json`, with a word that may name one of its scripts.
    pub package_scripts: Vec<(String, String)>,
}

impl Executed {
    pub fn by<'a>(checks: impl IntoIterator<Item = &'a CheckSpec>) -> Self {
        let mut executed = Self::default();
        for check in checks {
            collect_scripts(&check.argv(), &check.dir, &mut executed);
        }
        executed
    }
}

fn collect_scripts(argv: &[String], dir: &str, executed: &mut Executed) {
    if let Some(at) = argv.iter().position(|word| PACKAGE_MANAGERS.contains(&word.as_str())) {
        executed.package_scripts.extend(package_scripts(&argv[at + 1..], dir));
    }
    let scripts = &mut executed.files;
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
                return words.take(1).for_each(|line| collect_from_line(line, dir, executed));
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

/// Any argument of a package manager may name a script, as `lint` does in `npm run lint`.
fn package_scripts(arguments: &[String], dir: &str) -> Vec<(String, String)> {
    let words: Vec<_> = arguments.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let moved = words.windows(2).find(|pair| FOLDER_OPTIONS.contains(&pair[0]));
    let manifest = resolve(dir, &format!("{}/package.json", moved.map_or(".", |pair| pair[1])));
    let name = |word: &&str| if ["t", "tst"].contains(word) { "test" } else { word }.to_owned();
    manifest.iter().flat_map(|path| words.iter().map(|word| (path.clone(), name(word)))).collect()
}

/// Looks at each command of a shell line. A plain `cd` moves the commands after it.
fn collect_from_line(line: &str, dir: &str, executed: &mut Executed) {
    let mut dir = dir.to_owned();
    for argv in line.split(['&', '|', ';', '(', ')', '\n']).filter_map(shlex::split) {
        match argv.as_slice() {
            [cd, to] if cd == "cd" => dir = resolve(&dir, to).unwrap_or(dir),
            argv => collect_scripts(argv, &dir, executed),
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
            assert_eq!(Executed::by([&check]).files, expected, "{line}");
        }
    }
}
