//! Receipts: signed where the ledger is, and judged in a fresh, shallow clone that has none.

use std::process::{Command, Stdio};

use serde_json::Value;

use super::team::{SETTINGS, Team, codes};
use crate::support::{TestEnv, list, text, wait_until};

/// A project on the branch `work`, whose base trusts the key `box`, and `lead` as an approver.
fn project(gate_settings: &str) -> Team {
    let team = Team::new("sqlite");
    let person = &team.person;
    person
        .shell("for key in box lead stranger; do ssh-keygen -q -t ed25519 -N '' -f ../$key; done");
    let [signer, approver] = ["box", "lead"].map(|name| key_line(person, name));
    team.start(&format!(
        "{SETTINGS}[gate]\nsigners = [{signer}]\napprovers = [{approver}]\n{gate_settings}"
    ));
    person.ok("check");
    person.commit("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; git switch -qc work; echo 10 >>app");
    team
}

fn key_line(shell: &TestEnv, name: &str) -> String {
    format!("\"{name} {}\"", shell.shell(&format!("cat ../{name}.pub")))
}

/// Pushes the branch, and clones it as a CI job would.
fn job(person: &TestEnv) -> TestEnv {
    person.shell("git push -qf origin work; rm -rf ../job; git clone -q --depth 3 --no-single-branch -b work \"file://$PWD/../remote\" ../job");
    person.cd("../job")
}

fn receipt(person: &TestEnv, key: &str) -> String {
    person.run(&format!("receipt --signer ../{key}")).exits(0).stdout
}

#[track_caller]
fn judged(job: &TestEnv, receipt: &str) -> Value {
    job.write("../receipt", receipt);
    job.gate("--base origin/main --receipt ../receipt")
}

#[track_caller]
fn finds(job: &TestEnv, receipt: &str, expected: &[&str]) {
    let verdict = judged(job, receipt);
    assert_eq!(codes(&verdict["findings"]), expected, "{verdict:#}");
}

fn payload(shell: &TestEnv, envelope: &str) -> String {
    let envelope: Value = serde_json::from_str(envelope).unwrap();
    shell.shell(&format!("printf %s {} | base64 -d", text(&envelope["payload"])))
}

#[test]
fn a_receipt_passes_by_note_and_by_pasted_text_and_signs_no_free_text() {
    let team = project("approval = 'agent'\n");
    let (person, agent) = (&team.person, team.agent("dev"));
    person.create("'secret-title @someone' --body secret-body --check 'test secret-check'");
    agent.complete("1", "echo 'exit 77' >tests/test_skipped.py");
    person.ok("task accept 1 --despite secret-reason");
    let lines = text(&person.json("receipt --signer ../lead --push")["text"]).to_owned();
    let signed: String = lines.lines().map(|line| payload(person, line)).collect();
    assert!(signed.contains("\"WARNED\"") && signed.contains("TASK-"), "{signed}");
    assert!(
        !signed.contains("secret") && !signed.contains(person.dir.to_str().unwrap()),
        "{signed}"
    );

    let job = &job(person);
    let verdict = job.gate_passes("--base origin/main --receipt notes");
    assert_eq!(codes(&verdict["overridden"]), ["more_skipped"]);
    assert_eq!(
        (&verdict["checks"][0]["tests"]["passed"], list(&verdict["checks"]).len()),
        (&3.into(), 2)
    );
    assert!(!job.dir.join(".git/tallybook").exists());

    let summary = person.run("receipt --signer ../lead --format markdown").exits(0).stdout;
    assert!(
        summary.contains("secret-title")
            && summary.contains("secret-reason")
            && !summary.contains("@someone")
    );
    finds(
        job,
        &format!("\u{feff}Fixes {{it}}.\n\n{summary}\n> Thanks\n").replace('\n', "\r\n"),
        &[],
    );
}

#[test]
fn a_forged_foreign_or_stale_receipt_is_refused() {
    let team = project("");
    let person = &team.person;
    person.commit("echo false >tests/test_new.py");
    person.run("check").exits(1);
    let (honest, job) = (receipt(person, "box"), &job(person));
    finds(job, &honest, &["check_failed"]);

    let mut forged: Value = serde_json::from_str(honest.lines().next().unwrap()).unwrap();
    let passing =
        payload(person, &forged.to_string()).replace("\"exit_code\":1", "\"exit_code\":0");
    person.write("../payload", &passing.replace("\"failed\":1", "\"failed\":0"));
    forged["payload"] = person.shell("base64 -w0 ../payload").into();
    assert_eq!(
        judged(job, &forged.to_string())["receipts"]["ignored"][0]["reason"],
        "bad_signature"
    );
    finds(job, &forged.to_string(), &["receipt_untrusted", "check_not_run"]);
    finds(job, "no receipt", &["receipt_untrusted", "check_not_run"]);

    person.commit("echo true >tests/test_new.py");
    person.ok("check");
    finds(job, &receipt(person, "box"), &["receipt_stale", "check_not_run"]);
    let job = &self::job(person);
    finds(job, &receipt(person, "box"), &[]);
    assert!(person.run("receipt --signer ../stranger").stderr.contains("does not trust this key"));
    finds(job, &receipt(person, "stranger"), &["receipt_untrusted", "check_not_run"]);
}

#[test]
fn a_commit_can_neither_add_a_key_nor_drop_a_check() {
    let team = project("");
    let person = &team.person;
    let settings = format!(
        "[checks.test]\nrun = 'true'\n[gate]\nsigners = [{}]\n",
        key_line(person, "stranger")
    );
    person.write("tallybook.toml", &settings);
    person.commit("true");
    // Against this base the signer's ledger knows nothing of the old check.
    person.commit("git branch lenient; echo 11 >>app");
    person.ok("check --base lenient");
    let job = &job(person);
    assert_eq!(
        codes(&judged(job, &receipt(person, "stranger"))["findings"])[0],
        "receipt_untrusted"
    );
    finds(job, &receipt(person, "box"), &["check_not_run", "protected_path_changed"]);
    let narrow = person.run("receipt --signer ../box --base lenient").exits(0).stdout;
    assert_eq!(codes(&judged(job, &narrow)["findings"])[0], "receipt_stale");

    person.ok("approve --despite 'The old check is gone'");
    finds(job, &receipt(person, "box"), &["check_not_run", "protected_path_changed"]);
    finds(job, &receipt(person, "lead"), &[]);
}

#[test]
fn only_an_approvers_key_vouches_for_a_person() {
    let team = project("approval = 'person'\n");
    let person = &team.person;
    person.ok("check");
    person.ok("approve");
    let (job, by_signer) = (&job(person), person.run("receipt --signer ../box").exits(0));
    assert!(by_signer.stderr.contains("`approvers`"));
    finds(job, &by_signer.stdout, &["approval_missing"]);
    finds(job, &(receipt(person, "lead") + &by_signer.stdout), &[]);
}

#[test]
fn leaving_envelopes_out_never_turns_a_refusal_into_a_pass() {
    let team = project("");
    let (person, agent) = (&team.person, team.agent("dev"));
    person.create("Work --check true");
    agent.complete("1", "echo 11 >>app");
    let (job, whole) = (&job(person), receipt(person, "box"));
    // The job's own runs prove every check, so only the receipt tells of the unaccepted task.
    job.shell("tallybook init; tallybook check --base origin/main");
    finds(job, &whole, &["task_not_accepted"]);
    let lines: Vec<_> = whole.lines().collect();
    assert_eq!(lines.len(), 3);
    for kept in 0..7 {
        let some = lines.iter().enumerate().filter(|(at, _)| kept >> at & 1 == 1);
        let some: String = some.map(|(_, line)| format!("{line}\n")).collect();
        assert_eq!(judged(job, &some)["passed"], false, "{kept:03b}");
    }
}

#[test]
fn check_runs_only_what_no_receipt_proves_and_the_latest_receipt_wins() {
    let team = project("");
    let person = &team.person;
    let before = receipt(person, "box");
    person.ok("check");
    let (passed, job) = (receipt(person, "box"), &job(person));
    finds(job, &format!("{passed}{before}"), &[]);
    person.shell("touch ~/outage; tallybook check --force || rm ~/outage");
    finds(job, &(receipt(person, "box") + &passed), &["check_failed"]);

    job.ok("init");
    for (receipt, runs) in [(&passed, 0), (&before, 1)] {
        job.write("../receipt", receipt);
        assert_eq!(
            list(&job.json("check --base origin/main --receipt ../receipt")["ran"]).len(),
            runs
        );
        finds(job, receipt, &[]);
    }
}

#[test]
fn receipts_pushed_at_once_all_survive_beside_a_strangers_note() {
    let team = project("");
    let person = &team.person;
    person.ok("check");
    let other = job(person);
    other.shell("tallybook init; tallybook check --base origin/main");
    other.shell(r#"git notes --ref tallybook add -m 'Hello {"payloadType": 1' 'HEAD^{tree}'; git push -q origin refs/notes/tallybook"#);
    let pushes = [(person, "box"), (&other, "lead"), (person, "stranger")].map(|(shell, key)| {
        let mut push =
            shell.command(&format!("receipt --base origin/main --signer ../{key} --push"));
        push.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let printed = pushes.map(|push| push.wait_with_output().unwrap());
    let note = person.shell("git -C ../remote notes --ref tallybook show 'work^{tree}'");
    for output in printed {
        assert!(
            output.status.success()
                && note.contains(String::from_utf8(output.stdout).unwrap().trim())
        );
    }
    let verdict = job(person).gate_passes("--base origin/main --receipt notes");
    assert_eq!(
        (list(&verdict["receipts"]["signers"]).len(), list(&verdict["receipts"]["ignored"]).len()),
        (2, 3)
    );
    assert_eq!(
        person.shell("git for-each-ref --format='%(refname)' refs/notes"),
        "refs/notes/tallybook-fetched"
    );
}

#[test]
fn a_key_in_ssh_agent_signs_and_any_other_key_is_refused_clearly() {
    let team = project("");
    let socket = team.person.dir.join("../agent");
    let person = &team.person.with_var("SSH_AUTH_SOCK", socket.to_str().unwrap());
    person.ok("check");
    let message = |shell: &TestEnv, key| {
        text(&shell.fails(&format!("receipt --signer {key}"), 2, "invalid_input")["message"])
            .to_owned()
    };
    assert!(message(&team.person, "../box.pub").contains("SSH_AUTH_SOCK is not set"));
    person.shell("ssh-keygen -q -t ecdsa -N '' -f ../ecdsa; sed 's/$/\r/' ../lead >../lead-crlf");
    assert!(
        message(person, "../ecdsa.pub").contains("Ed25519")
            && message(person, "app").contains("no OpenSSH")
    );
    let job = &job(person);
    finds(job, &receipt(person, "lead-crlf"), &[]);

    let mut agent = Command::new("ssh-agent")
        .args(["-D", "-a"])
        .arg(&socket)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| person.try_shell("ssh-add -q ../box").stderr.is_empty());
    person.shell("ssh-keygen -q -p -P '' -N passphrase -f ../box");
    let replies =
        ["box.pub", "box", "lead.pub"].map(|key| person.run(&format!("receipt --signer ../{key}")));
    agent.kill().and_then(|()| agent.wait()).unwrap();
    finds(job, &replies[0].stdout, &[]);
    finds(job, &replies[1].stdout, &[]);
    assert!(replies[2].stderr.contains("does not hold it"));
}

#[test]
fn a_receipt_for_another_change_to_the_same_files_is_stale() {
    let team = project("");
    let person = &team.person;
    person.ok("check");
    let old = receipt(person, "box");
    person.commit("echo true >tests/test_more.py");
    person.shell("git push -q origin work:main; git revert --no-edit HEAD");
    finds(&job(person), &old, &["receipt_stale", "check_not_run"]);
}

#[test]
fn a_second_ledger_hides_nothing_that_the_first_knows() {
    let team = project("");
    let (person, agent) = (&team.person, team.agent("dev"));
    person.create("First");
    agent.complete("1", "git rm -q tests/test_exists.py");
    // The second ledger never saw the base, and has an accepted task with the same id.
    let second = job(person);
    second.shell("tallybook init; tallybook task create Second; git branch main origin/main");
    let fail_once = "touch ~/outage; tallybook check --force || rm ~/outage";
    second.shell(&format!("{fail_once}; for _ in 1 2 3; do tallybook check --force; done"));
    let other = second.agent("other");
    other.ok("task claim 1");
    other.ok("check");
    other.report_done("1");
    second.ok("task accept 1");
    person.shell(fail_once);
    let first = receipt(person, "box");
    second.ok("check --force");
    let both = first + &receipt(&second, "lead");
    finds(&job(person), &both, &["passed_on_retry", "fewer_tests", "task_not_accepted"]);
}
