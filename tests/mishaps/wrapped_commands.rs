//! Commands that must behave under `run` as they do without it.

use std::fs::{self, Permissions};
use std::io::read_to_string;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::support::{TestEnv, wait_until};

/// A shell loop that waits, for a minute at most, until there is a file named `go`.
const AWAIT_GO: &str = "for n in $(seq 600); do [ -e go ] && break; sleep 0.1; done";

fn holder(task_options: &str) -> TestEnv {
    let env = TestEnv::with_ledger("sqlite");
    env.create(&format!("Title {task_options}"));
    let agent = env.agent("dev");
    agent.ok("task claim 1");
    agent
}

fn write_script(path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn output_that_goes_through_tee_reaches_a_pipe() {
    let agent = holder("");
    for _ in 0..5 {
        assert_eq!(agent.ok("run -- bash -c 'exec > >(tee log) 2>&1; echo hi'"), "hi\n");
    }
}

#[test]
fn what_a_survivor_writes_after_the_recorded_end_is_passed_on() {
    let agent = holder("");
    let script = format!("({AWAIT_GO}; echo late; echo later >&2) & echo early");
    let mut wrapper = agent.command("run -- sh -c").arg(script).spawn().unwrap();
    assert!(wrapper.wait().unwrap().success());
    assert_has!(agent.last_event("command.run")["payload"], {"ok": true});
    fs::write(agent.dir.join("go"), "").unwrap();
    assert_eq!(read_to_string(wrapper.stdout.unwrap()).unwrap(), "early\nlate\n");
    assert_eq!(read_to_string(wrapper.stderr.unwrap()).unwrap(), "later\n");
}

#[test]
fn a_script_with_no_interpreter_line_runs_by_its_path_or_its_name() {
    let agent = holder("");
    write_script(&agent.dir.join("script"), "echo \"${0##*/} got $1\"; exit 3\n");
    assert_eq!(agent.run("run -- ./script 'a b'").exits(3).stdout, "script got a b\n");
    let by_name =
        agent.sh(r#"PATH="$PWD:$PATH"; cd /; "$0" --ledger "$OLDPWD/.tallybook" run -- script c"#);
    assert_eq!(by_name.exits(3).stdout, "script got c\n");
}

#[test]
fn a_check_keeps_the_backslashes_of_a_windows_path() {
    let agent = holder(r"--check '.\gradlew.bat test'");
    write_script(&agent.dir.join(r".\gradlew.bat"), "#!/bin/sh\n");
    let claim = agent.json("task claim 1").to_string();
    assert!(claim.contains(r"-- '.\\gradlew.bat' test"), "{claim}");
    agent.sh(r#"PATH="$PWD:$PATH" "$0" run -- '.\gradlew.bat' test"#).exits(0);
    agent.report_done("1");
    assert!(agent.json("diagnose 1").to_string().contains("check_ran_on_reported_tree"));
}

/// A check whose fingerprint is stuck in git, as it would be on a huge file.
#[cfg(target_os = "linux")]
struct StuckFingerprint {
    agent: TestEnv,
    wrapper: std::process::Child,
    git_pid: String,
}

#[cfg(target_os = "linux")]
impl StuckFingerprint {
    fn start() -> Self {
        let agent = holder("--check true");
        let scratch = agent.cd("../scratch").dir;
        let agent = agent.with_var("TMPDIR", scratch.to_str().unwrap());
        let filter = format!("cd ..; echo $PPID >pid.new; mv pid.new pid; {AWAIT_GO}; cat");
        agent.sh("git init -q && echo 'big filter=slow' >.gitattributes && echo x >big").exits(0);
        let configure = ["config", "filter.slow.clean", &filter];
        assert!(agent.program("git").args(configure).status().unwrap().success());
        let wrapper = agent.command("run -- true").spawn().unwrap();
        let pid_file = agent.dir.join("../pid");
        wait_until(|| pid_file.exists());
        let git_pid = fs::read_to_string(pid_file).unwrap().trim().into();
        Self { agent, wrapper, git_pid }
    }

    fn git_is_running(&self) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.git_pid));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    }

    fn scratch_folders(&self) -> usize {
        fs::read_dir(self.agent.dir.join("../scratch")).unwrap().count()
    }

    fn release(&self) {
        fs::write(self.agent.dir.join("../go"), "").unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_fingerprint_leaves_no_index_and_no_git() {
    for signal in ["TERM", "KILL"] {
        let mut stuck = StuckFingerprint::start();
        assert!(stuck.git_is_running() && stuck.scratch_folders() == 1);
        stuck.agent.sh(&format!("kill -{signal} {}", stuck.wrapper.id())).exits(0);
        stuck.wrapper.wait().unwrap();
        wait_until(|| stuck.scratch_folders() == 0 && !stuck.git_is_running());
        stuck.release();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_next_fingerprint_sweeps_an_abandoned_index_and_spares_one_in_use() {
    let mut stuck = StuckFingerprint::start();
    // The copy's lock is held by nobody, as after a kill of every process at once.
    stuck.agent.sh("cd ../scratch; for it in *; do cp -r $it $it-abandoned; done").exits(0);
    assert_eq!(stuck.scratch_folders(), 2);
    let scratch = stuck.agent.dir.join("../scratch");
    let other = holder("--check true").with_var("TMPDIR", scratch.to_str().unwrap());
    other.sh(r#"git init -q && "$0" run -- true"#).exits(0);
    assert_eq!(stuck.scratch_folders(), 1);
    stuck.release();
    assert!(stuck.wrapper.wait().unwrap().success());
    assert_eq!(read_to_string(stuck.wrapper.stderr.take().unwrap()).unwrap(), "");
    assert_eq!(stuck.scratch_folders(), 0);
}
