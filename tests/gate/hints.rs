//! Does what the gate's hints say, word for word, until the gate passes.

use serde_json::Value;

use super::team::{CHECK, Team};
use crate::support::{TestEnv, list, text};

const STEPS_MAX: usize = 8;
/// A command after one of these is an alternative to an earlier one, or only for reading.
const ASIDES: [&str; 6] =
    [" or ", " or else ", "If not: ", " once ", " this with ", " task back with "];

/// Those whom a hint may address, each in the worktree that is judged.
pub struct Followers {
    worker: TestEnv,
    reviewer: TestEnv,
    person: TestEnv,
    /// The script for what a hint leaves to the worker: to fix the cause, or to do the work.
    work: &'static str,
}

impl Followers {
    /// The reviewer is an agent.
    pub fn of(team: &Team, worker: &TestEnv) -> Self {
        let name = format!("reviewer-{}", fastrand::u32(..));
        Self { reviewer: team.agent(&name).beside(worker), ..Self::without_reviewer(team, worker) }
    }

    /// The person also reviews.
    pub fn without_reviewer(team: &Team, worker: &TestEnv) -> Self {
        let person = team.person.beside(worker);
        Self { worker: worker.clone(), reviewer: person.clone(), person, work: "false" }
    }

    pub fn working(self, work: &'static str) -> Self {
        Self { work, ..self }
    }

    /// Follows the first hint of each refusal, and asserts which findings those hints were for.
    #[track_caller]
    pub fn pass_after(&self, options: &str, expected: &[&str]) -> Value {
        let mut followed = Vec::new();
        loop {
            let verdict = self.worker.gate(options);
            let Some(finding) = list(&verdict["findings"]).first() else {
                assert_eq!(followed, expected);
                return verdict;
            };
            followed.push(text(&finding["code"]).to_owned());
            assert!(followed.len() <= STEPS_MAX, "no cure after {followed:?}: {verdict:#}");
            println!("{}: {}", finding["code"], finding["message"]);
            self.follow(text(&finding["hint"]), finding, &self.worker);
        }
    }

    fn follow(&self, hint: &str, finding: &Value, reader: &TestEnv) {
        println!("  hint: {hint}");
        let says = |words: &str| hint.contains(words);
        let shell = match () {
            () if says("person runs") => &self.person,
            () if says("A reviewer") => &self.reviewer,
            () => reader,
        };
        let files = list(&finding["files"]).iter().map(text).collect::<Vec<_>>().join(" ");
        if says("Fix the cause, commit") {
            shell.commit(self.work);
        }
        if says("add them to .gitignore") {
            shell.shell(&format!("printf '%s\\n' {files} >>.gitignore"));
        }
        let pieces: Vec<_> = hint.split('`').collect();
        let commands =
            pieces.chunks_exact(2).filter(|it| !ASIDES.iter().any(|a| it[0].ends_with(a)));
        for command in commands.map(|it| it[1].replace("COMMAND", CHECK).replace("FILE", &files)) {
            let reply = shell.try_shell(&command);
            // A refused command has a hint of its own. A check that fails has said all.
            match reply.stderr.lines().find_map(|line| line.trim().strip_prefix("hint: ")) {
                Some(next) if reply.status == Some(4) && next != hint => {
                    self.follow(next, finding, shell);
                }
                _ if command.starts_with("tallybook check") && reply.status == Some(1) => {}
                _ => drop(reply.exits(0)),
            }
        }
        if says("and commit tallybook.toml") {
            shell.commit("true");
        }
        if says("does the work and reports it") {
            shell.commit(self.work);
            shell.ok("check");
            shell.report_done(text(&finding["subject"]));
        }
    }
}
