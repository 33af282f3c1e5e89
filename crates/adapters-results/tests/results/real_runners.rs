//! Runs the real runners on the projects in `tests/runners`, whose README gives the format.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::{env, fs, thread};

use tallybook_adapters_results::Stream;
use tallybook_domain::test_results::TestCounts;

use crate::captured::{self, Captured, parse_counts};

/// The projects' tests put this in their parameters and their messages.
const SECRET: &str = "hunter2";

macro_rules! runners {
    ($($runner:ident),*) => {$(
        #[test]
        #[ignore = "needs the runners that .ci/runners installs"]
        fn $runner() {
            agrees_with_its_own_report(stringify!($runner));
        }
    )*};
}

runners!(cargo, go, jest, maven, mocha, nextest, node, pytest, several, unittest, vitest);

fn agrees_with_its_own_report(runner: &str) {
    let project = Project::unpack(runner);
    let (mut reports, mut runs) = (BTreeMap::new(), Vec::new());
    for line in fs::read_to_string(project.dir.join("runs")).unwrap().lines() {
        let (case, command) = line.split_once(' ').unwrap();
        let mut run = project.run(command.trim());
        run.expected.failed = run.read().failed;
        if case != "unknown" {
            run.expected.counts =
                Some(*reports.entry(case.to_owned()).or_insert_with(|| project.report(case)));
        }
        runs.push(run);
    }
    if env::var_os("TALLYBOOK_UPDATE_CAPTURED").is_some() {
        let text: String = runs.iter().map(Captured::to_string).collect();
        let path = captured::folder().join(runner).with_extension("txt");
        fs::write(path, project.with_neutral_paths(text)).unwrap();
    }
    assert!(reports.values().any(|counts| counts.passed > 0 && counts.failed > 0));
    for run in runs {
        let results = run.read();
        assert_eq!(results.counts, run.expected.counts, "{run}");
        assert!(!results.failed.concat().contains(SECRET), "{run}");
        assert!(
            results.counts.is_none_or(|it| it.failed == 0) || !results.failed.is_empty(),
            "{run}"
        );
    }
}

struct Project {
    dir: PathBuf,
    tools: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    fn unpack(runner: &str) -> Self {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let tools =
            repository.join("target/runners").canonicalize().expect("run .ci/runners first");
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().canonicalize().unwrap().join("shop");
        let sources = repository.join("tests/runners");
        let archive = fs::read_to_string(sources.join(runner).with_extension("txt")).unwrap();
        let mut files = Vec::new();
        for line in archive.lines() {
            match line.strip_prefix("-- ").and_then(|line| line.strip_suffix(" --")) {
                Some(name) => files.push((dir.join(name), String::new())),
                None => files.last_mut().unwrap().1.extend([line, "\n"]),
            }
        }
        for (path, content) in files {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        fs::copy(sources.join("summaries.txt"), dir.join("summaries.txt")).unwrap();
        Self { dir, tools, _scratch: scratch }
    }

    fn shell(&self, line: &str) -> Command {
        let own = [self.tools.join("bin"), self.tools.join("node_modules/.bin")];
        let inherited = env::var_os("PATH").unwrap();
        let path = env::join_paths(own.into_iter().chain(env::split_paths(&inherited))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.dir).stdin(Stdio::null()).env_clear();
        shell.envs(env::vars().filter(|(name, _)| name == "HOME" || name.starts_with("RUSTUP_")));
        shell.env("PATH", path).env("LANG", "C.UTF-8").env("TERM", "xterm");
        shell.env("GOPROXY", "off").env("npm_config_update_notifier", "false");
        shell
    }

    fn run(&self, command: &str) -> Captured {
        let mut shell = self.shell(command);
        let mut child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        send_lines(Stream::Stdout, child.stdout.take().unwrap(), sender.clone());
        send_lines(Stream::Stderr, child.stderr.take().unwrap(), sender);
        let run = Captured {
            command: command.into(),
            lines: lines.iter().collect(),
            ..Captured::default()
        };
        assert_ne!(child.wait().unwrap().code(), Some(127), "{run}");
        run
    }

    fn report(&self, case: &str) -> TestCounts {
        let output = self.shell(&format!("rm -f report.*; sh report {case}")).output().unwrap();
        parse_counts(&String::from_utf8_lossy(&output.stdout))
            .unwrap_or_else(|| panic!("{output:?}"))
    }

    fn with_neutral_paths(&self, text: String) -> String {
        let text = text.replace(self.dir.to_str().unwrap(), "/shop");
        // Some runners give the path of their own files from the project's folder.
        let shared =
            self.dir.ancestors().position(|folder| self.tools.starts_with(folder)).unwrap();
        let below = self.tools.strip_prefix(self.dir.ancestors().nth(shared).unwrap()).unwrap();
        let text = text.replace(self.tools.to_str().unwrap(), "/tools");
        let text = text.replace(below.to_str().unwrap(), "tools");
        text.replace(&format!("{}/", env::var("HOME").unwrap()), "/home/user/")
    }
}

fn send_lines(stream: Stream, from: impl Read + Send + 'static, to: Sender<(Stream, String)>) {
    thread::spawn(move || {
        for line in BufReader::new(from).split(b'\n') {
            to.send((stream, format!("{}\n", String::from_utf8_lossy(&line.unwrap())))).unwrap();
        }
    });
}
