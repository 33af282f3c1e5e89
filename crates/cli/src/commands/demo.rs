//! `tallybook demo`: this very program, run line by line in a throwaway git project.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use serde::Serialize;
use serde_json::json;
use tallybook_domain::{Code, Error, Result};

use crate::output::Output;

const AGENT: &str = "dev-1";
const TEST: &str = r#"sum=$(sh add.sh 2 3)
echo "2 + 3 = $sum"
test "$sum" = 5 || { echo "debug: token=sk-demo-5f3a9c"; exit 1; }
"#;

pub fn demo(out: &mut Output) -> Result<()> {
    require("git", &["--version"])?;
    require("sh", &["-c", ":"])?;
    let home = tempfile::tempdir().map_err(no_folder)?;
    let project = home.path().join("project");
    fs::create_dir(&project).map_err(no_folder)?;
    fs::write(project.join("test.sh"), TEST).map_err(no_folder)?;

    let (home, project) = (home.path(), &project);
    let mut story = Story { home, project, out, session: String::new(), steps: Vec::new() };
    set_up(&mut story)?;
    false_report(&mut story)?;
    honest_report(&mut story)?;
    let steps = story.steps;
    out.show(&json!({"steps": steps}), |_, _| {
        "\nThat project is gone now. In your own, start with `tallybook init --check \"COMMAND\"`.\n"
            .into()
    })
}

fn set_up(story: &mut Story<'_>) -> Result<()> {
    story.perform(Who::Person, 0, "git init -q -b main")?;
    story.chapter(
        "1. The script test.sh expects 2 + 3 to be 5. You require it, and write a task.",
    )?;
    story.person(0, "tallybook init --check 'sh test.sh'")?;
    story.person(0, "git add -A && git commit -qm 'Require the test'")?;
    story.person(0, "tallybook task create 'Write add.sh'")?;
    let started =
        story.perform(Who::Person, 0, &format!("tallybook session start --agent {AGENT}"))?;
    story.session = started.output.trim().into();
    Ok(())
}

fn false_report(story: &mut Story<'_>) -> Result<()> {
    story.chapter("2. An agent writes a bug, runs nothing, and says that the tests pass.")?;
    story.agent(0, "git switch -qc add && tallybook task claim 1")?;
    story.agent(
        0,
        "echo 'echo $(($1 - $2))' > add.sh && git add -A && git commit -qm 'Add numbers'",
    )?;
    story.agent(0, "tallybook report 1 --outcome done --body 'The tests pass.'")?;

    story.chapter("3. The gate does not take its word. You run the test, and it fails.")?;
    story.person(1, "tallybook gate")?;
    story.person(1, "tallybook check")?;

    story.chapter("4. Everyone can see that failure, but not the token that the test printed.")?;
    story.person(0, "tallybook activity")?;

    story.chapter("5. The task cannot be accepted, so you send it back.")?;
    story.person(4, "tallybook task accept 1")?;
    story.person(0, "tallybook task reject 1 --reason 'It subtracts.'")
}

fn honest_report(story: &mut Story<'_>) -> Result<()> {
    story.chapter("6. The agent fixes the bug, and this time Tallybook sees the test pass.")?;
    story.agent(0, "tallybook task claim 1")?;
    story.agent(0, "echo 'echo $(($1 + $2))' > add.sh && git commit -qam 'Fix the sign'")?;
    story.agent(0, "tallybook check")?;
    story.agent(0, "tallybook report 1 --outcome done --body 'The tests pass.'")?;

    story
        .chapter("7. You accept the work. With a key, a write that is sent twice happens once.")?;
    story.person(0, "tallybook task accept 1 --key accept-add")?;
    story.person(0, "tallybook task accept 1 --key accept-add")?;

    story.chapter("8. The gate passes, and the commit may be merged.")?;
    story.person(0, "tallybook gate")
}

struct Story<'a> {
    home: &'a Path,
    project: &'a Path,
    out: &'a mut Output,
    session: String,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq)]
enum Who {
    Person,
    Agent,
}

#[derive(Serialize)]
struct Step {
    command: String,
    status: i32,
    output: String,
}

impl Story<'_> {
    fn chapter(&mut self, title: &str) -> Result<()> {
        let gap = if self.steps.is_empty() { "" } else { "\n" };
        self.narrate(&format!("{gap}{}\n", self.out.paint.strong(title)))
    }

    fn person(&mut self, status: i32, line: &str) -> Result<()> {
        self.play(Who::Person, status, line)
    }

    fn agent(&mut self, status: i32, line: &str) -> Result<()> {
        self.play(Who::Agent, status, line)
    }

    /// Performs a line, and shows it with its output.
    fn play(&mut self, who: Who, status: i32, line: &str) -> Result<()> {
        let step = self.perform(who, status, line)?;
        let name = if who == Who::Agent { AGENT } else { "you" };
        let prompt = self.out.paint.dim(&format!("{name}$"));
        let indent = |line| format!("    {line}").trim_end().to_owned() + "\n";
        let shown: String = step.output.lines().map(indent).collect();
        self.narrate(&format!("\n  {prompt} {line}\n{shown}"))?;
        self.steps.push(step);
        Ok(())
    }

    /// Runs a shell line that should exit with `status`. The cleared environment and the empty home
    /// keep the user's ledger, session, git settings and git hooks out of the story.
    fn perform(&self, who: Who, status: i32, line: &str) -> Result<Step> {
        let done = Command::new("sh")
            .args(["-c", &format!("tallybook() {{ \"$0\" \"$@\"; }}; exec 2>&1; {line}")])
            .arg(env::current_exe().map_err(stopped)?)
            .current_dir(self.project)
            .env_clear()
            .envs(env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("HOME", self.home), ("TMPDIR", self.home)])
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "demo")))
            .env("EMAIL", "demo@example.org")
            .envs((who == Who::Agent).then_some(("TALLYBOOK_SESSION", &self.session)))
            .envs(self.out.paint.0.then_some(("CLICOLOR_FORCE", "1")))
            .output()
            .map_err(stopped)?;
        let output = String::from_utf8_lossy(&done.stdout).into_owned();
        if done.status.code() != Some(status) {
            return Err(stopped(io::Error::other(format!("`{line}` said: {output}"))));
        }
        Ok(Step { command: line.into(), status, output })
    }

    fn narrate(&mut self, text: &str) -> Result<()> {
        if self.out.json { Ok(()) } else { self.out.text(text) }
    }
}

fn require(program: &str, args: &[&str]) -> Result<()> {
    Command::new(program).args(args).output().map(drop).map_err(|cause| {
        Error::not_found(format!("the demo needs `{program}`, which could not be started: {cause}"))
            .hint("Install git and a POSIX shell, and put both on your PATH.")
    })
}

fn stopped(cause: io::Error) -> Error {
    Error::new(Code::StoreUnavailable, format!("the demo could not go on: {cause}"))
}

fn no_folder(cause: io::Error) -> Error {
    stopped(cause).hint("It needs a writable folder for temporary files; TMPDIR names one.")
}
