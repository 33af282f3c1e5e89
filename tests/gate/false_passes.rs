//! Ways in which bad work could pass, and in which good work could be held against its author.

use serde_json::{Value, json};

use super::hints::Followers;
use super::team::{SETTINGS, Team};
use crate::support::{TestEnv, files_under, list, text};

in_every_setting!(
    an_earlier_approval_does_not_stand_for_work_that_the_commit_lacks,
    deleting_a_test_file_is_a_doubt_even_with_no_baseline,
    a_task_passes_only_once_it_is_accepted,
    a_check_in_another_worktree_proves_nothing,
    a_commit_that_lacks_a_tested_file_is_refused,
    a_failed_report_is_not_accepted,
    a_report_made_before_the_work_still_holds_the_branch,
    a_report_made_in_the_main_checkout_still_holds_the_branch,
    a_pass_in_a_sparse_checkout_counts_only_with_the_checks_whole_folder,
    a_report_on_main_covers_every_commit_since_the_claim,
    an_agent_cancels_only_what_it_created,
    what_happens_around_a_check_does_not_spoil_it,
    a_red_check_is_no_conflict_until_a_report_says_done,
    a_run_says_at_once_that_it_will_not_count,
    the_policy_comes_from_the_base,
    the_gate_writes_nothing,
    a_base_that_is_out_of_reach_is_an_error,
);

/// A project with one task, and an agent on a branch.
fn task_and_agent(team: &Team) -> (&TestEnv, TestEnv) {
    team.start(SETTINGS).create("Work");
    (&team.person, team.agent_on_branch("dev", "main"))
}

fn check_edge(report: &Value) -> &str {
    text(&report["checks"][0]["reason_code"])
}

fn a_task_passes_only_once_it_is_accepted(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    let refused = |options, state: &str| {
        let verdict = dev.gate_finds(options, &["task_not_accepted"]);
        assert!(text(&verdict["findings"][0]["message"]).contains(state), "{verdict:#}");
        lead.run("diagnose 1 --fail-on missing").exits(1);
    };
    dev.commit("echo work >>app");
    dev.ok("check");
    refused("1", "has not been started");
    dev.ok("task claim 1");
    refused("", "still being worked on");
    dev.ok("check");
    let report = dev.report_done("1");
    team.agent("reviewer").ok(&format!("review {report} --verdict reject"));
    refused("", "waits for its review");
    lead.ok("task reject 1");
    refused("", "is back in the inbox");
    lead.ok("task cancel 1 --reason dropped");
    refused("", "was cancelled");
    // Another name for the branch, or a rebase, does not shake the task off.
    lead.commit("echo other >other");
    dev.shell("git switch -q -c renamed; git rebase -q main; tallybook check");
    refused("", "was cancelled");
}

fn a_check_in_another_worktree_proves_nothing(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.ok("task claim 1");
    dev.commit("echo broken >app");
    dev.beside(lead).ok("check");
    assert_eq!(check_edge(&dev.json("report 1 --outcome done")), "check_stale");
    lead.refused("task accept 1", "not_proven");
    let verdict = dev.gate_finds("", &["check_not_run", "task_not_accepted"]);
    assert_eq!(verdict["findings"][0]["files"], json!(["app"]));
}

fn a_commit_that_lacks_a_tested_file_is_refused(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.ok("task claim 1");
    dev.shell("echo 'test -f helper' >tests/test_exists.py; echo new >helper; tallybook check");
    dev.report_done("1");
    lead.ok("task accept 1");
    dev.shell("git commit -q -a -m 'without the new file'");
    let verdict = dev.gate_finds("", &["check_not_run", "changed_after_approval"]);
    for finding in list(&verdict["findings"]) {
        assert!(text(&finding["message"]).ends_with(" in helper"), "{finding:#}");
    }
}

fn a_failed_report_is_not_accepted(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.ok("task claim 1");
    dev.commit("echo broken >app");
    dev.run("check").exits(1);
    let said = dev.ok("report 1 --outcome failed");
    let error = lead.refused("task accept 1", "not_proven");
    assert!(text(&error["message"]).contains("its report says `failed`"), "{error:#}");
    lead.run("diagnose 1 --fail-on missing").exits(1);
    dev.gate_finds("", &["check_failed", "task_not_accepted"]);
    for view in [said, lead.ok("task show 1"), lead.ok("diagnose 1"), dev.run("gate").stdout] {
        let mut about_the_check = view.lines().filter(|line| line.contains("sh runner.sh"));
        assert!(about_the_check.clone().count() > 0, "{view}");
        assert!(about_the_check.all(|line| !line.contains('✓')), "{view}");
    }
}

fn a_report_made_before_the_work_still_holds_the_branch(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.ok("task claim 1");
    dev.ok("report 1 --outcome blocked");
    dev.commit("echo unreviewed >>app");
    dev.ok("check");
    dev.gate_finds("", &["task_not_accepted"]);
    for event in ["task.claimed", "report.submitted"] {
        lead.ok(&format!("erase {} --reason names", text(&lead.last_event(event)["event_id"])));
        dev.gate_finds("", &["task_not_accepted"]);
    }
}

fn a_report_made_in_the_main_checkout_still_holds_the_branch(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.ok("task claim 1");
    dev.commit("echo unreviewed >>app");
    dev.ok("check");
    dev.beside(lead).ok("check");
    dev.beside(lead).report_done("1");
    dev.gate_finds("", &["task_not_accepted"]);
    // The reviewer was shown the files of main, so accepting does not approve the branch.
    lead.ok("task accept 1");
    Followers::of(team, &dev).pass_after("", &["changed_after_approval"]);
}

fn a_pass_in_a_sparse_checkout_counts_only_with_the_checks_whole_folder(team: &Team) {
    let all_parts = "[checks.all]\nrun = \"sh -c '! grep -r broken parts'\"\n";
    let me = team.start(&format!("{all_parts}[checks.near]\nrun = \"ls\"\ndir = \"parts/near\"\n"));
    me.commit("mkdir -p parts/near parts/far; echo fine >parts/near/a; echo broken >parts/far/b");
    me.shell("git sparse-checkout set parts/near");
    let check = me.run("check").exits(1);
    assert!(check.stderr.contains("git sparse-checkout disable"), "{check}");
    let verdict = me.gate_finds("", &["check_not_run"]);
    assert!(list(&verdict["findings"][0]["files"]).contains(&json!("parts/far/b")), "{verdict:#}");
    assert_has!(verdict["checks"][1], {"name": "near", "result": "passed"});
    let followers = Followers::without_reviewer(team, me).working("echo fine >parts/far/b");
    followers.pass_after("", &["check_not_run", "check_failed"]);
}

fn a_report_on_main_covers_every_commit_since_the_claim(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent("dev"));
    dev.ok(&format!("task claim {}", lead.create("Work")));
    dev.commit("echo 'exit 0' >runner.sh");
    dev.commit("echo broken >app");
    dev.ok("check");
    dev.report_done("1");
    assert!(lead.ok("task diff 1").contains("+exit 0"));
    let error = lead.refused("task accept 1", "not_proven");
    assert!(text(&error["message"]).ends_with("protected path: runner.sh"), "{error:#}");
    dev.gate_finds("", &["task_not_accepted"]);
}

fn an_agent_cancels_only_what_it_created(team: &Team) {
    let dev = team.agent("dev");
    let (theirs, own) = (team.person.create("Theirs"), dev.create("Own"));
    dev.refused(&format!("task cancel {theirs} --reason tidy"), "operator_only");
    dev.ok(&format!("task cancel {own} --reason tidy"));
}

fn what_happens_around_a_check_does_not_spoil_it(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent("dev"));
    let talkative = "sh -c 'seq 100000; sh runner.sh'";
    lead.create(&format!("Work --check \"{talkative}\""));
    lead.shell("git switch -q -c topic; git worktree add -q -b other .claude/worktrees/other");
    dev.shell("tallybook task claim 1; echo work >>app; touch .bashrc .mcp.json");
    dev.ok("run -- sh runner.sh");
    assert_eq!(dev.shell(&format!("tallybook run -- {talkative} | head -1")), "1");
    dev.shell("rm .bashrc .mcp.json; echo theirs >.claude/worktrees/other/app");
    let revision = lead.show("1")["revision"].clone();
    lead.ok(&format!("task edit 1 --revision {revision} --priority P0 --label urgent"));

    let report = dev.json("report 1 --outcome done");
    let edges: Vec<_> = list(&report["checks"]).iter().map(|it| text(&it["status"])).collect();
    assert_eq!(edges, ["linked", "linked"], "{report:#}");
    lead.shell("tallybook task accept 1; git commit -q -a -m work");
    lead.ok("diagnose 1 --fail-on conflict");
    lead.gate_passes("");
}

fn a_red_check_is_no_conflict_until_a_report_says_done(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.shell("tallybook task claim 1; echo broken >app");
    dev.run("check").exits(1);
    for report in ["--progress", "--outcome blocked"] {
        assert_has!(dev.json(&format!("report 1 {report}")), {"findings": []});
        lead.ok("diagnose 1 --fail-on conflict");
    }
    lead.ok("task reject 1");
    dev.ok("task claim 1");
    dev.run("check").exits(1);
    assert_eq!(check_edge(&dev.json("report 1 --outcome done")), "report_contradicts_check");
    lead.run("diagnose 1 --fail-on missing").exits(1);
    dev.commit("true");
    dev.gate_finds("", &["check_failed", "task_not_accepted", "evidence_conflict"]);
}

fn a_run_says_at_once_that_it_will_not_count(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    let says = |shell: &TestEnv, line: &str, why: &str| {
        let reply = shell.run(line);
        assert!(reply.stderr.contains("will not count") && reply.stderr.contains(why), "{reply}");
    };
    says(&dev, "run -- sh -e runner.sh", "exactly `sh runner.sh`");
    says(&dev.cd("tests"), "run -- sh runner.sh", "at the root");
    if team.at_store.dir != lead.dir {
        let writer = team.shell_with_scope("writer", "write").agent("writer");
        says(&writer, "run -- sh runner.sh", "the scope `host`");
    }
    dev.gate_finds("", &["check_not_run"]);

    dev.ok("task claim 1");
    team.agent("stranger").run("run --task 1 -- true");
    assert!(lead.ok("activity --json").contains("invalid_claim"));
}

fn the_policy_comes_from_the_base(team: &Team) {
    let strict = format!("{SETTINGS}[gate]\napproval = \"person\"\nprotected = [\"ci/**\"]\n");
    let (lead, dev) = (team.start(&strict), team.agent_on_branch("dev", "main"));
    dev.write("tallybook.toml", "[checks.test]\nrun = \"true\"\n");
    dev.commit("echo broken >app; mkdir ci; echo 'exit 0' >ci/job");
    dev.run("check").exits(1);
    let expected = ["check_failed", "protected_path_changed", "approval_missing"];
    let verdict = dev.gate_finds("", &expected);
    assert_eq!(verdict["findings"][1]["files"], json!(["ci/job", "tallybook.toml"]));
    dev.commit("git rm -q tallybook.toml");
    dev.gate_finds("", &["check_not_run", "protected_path_changed", "approval_missing"]);

    // A check that the base gains later is asked of an older branch too.
    let older = team.agent_on_branch("older", "main");
    older.commit("echo work >>app");
    older.ok("check");
    lead.write("tallybook.toml", &format!("{SETTINGS}[checks.lint]\nrun = \"false\"\n"));
    lead.commit("true");
    older.gate_finds("", &["check_not_run"]);
}

fn the_gate_writes_nothing(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.complete("1", "echo work >>app");
    lead.ok("task accept 1");
    lead.commit("echo other >other");
    dev.shell("git rebase -q main; echo uncommitted >new");
    let state = || {
        let mut in_git = files_under(&lead.dir.join(".git"));
        // The ledger's folder also holds locks and caches. Its anchor names all that it records.
        in_git.retain(|path, _| !path.starts_with(&team.at_store.ledger));
        (team.at_store.anchor(), in_git, files_under(&dev.dir))
    };
    let before = state();
    dev.gate_finds("", &["check_not_run"]);
    dev.run("gate --format markdown").exits(1);
    lead.run("gate --commit dev").exits(1);
    assert!(state() == before);
}

fn a_base_that_is_out_of_reach_is_an_error(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.commit("echo work >>app");
    dev.commit("echo more >>app");
    dev.ok("check");
    lead.shell("git clone -q --depth 1 --branch dev \"file://$PWD\" ../shallow");
    let mut shallow = lead.cd("../shallow");
    if team.at_store.dir == lead.dir {
        shallow = shallow.with_var("TALLYBOOK_DIR", lead.ledger.to_str().unwrap());
    }
    for _ in 0..2 {
        let reply = shallow.run("--json gate");
        let error = reply.json()["error"].take();
        assert_eq!(error["code"], "not_found", "{reply}");
        assert!(text(&error["hint"]).contains("git fetch"), "{reply}");
        shallow.shell("git fetch -q --depth 1 origin main:refs/remotes/origin/main");
    }
    shallow.shell("git fetch -q --unshallow");
    shallow.gate_passes("");
}

fn an_earlier_approval_does_not_stand_for_work_that_the_commit_lacks(team: &Team) {
    let (lead, dev) = task_and_agent(team);
    dev.complete("1", "echo one >one");
    // The second task is stacked on the first, and accepted before it.
    dev.complete(&lead.create("Second"), "echo two >two");
    lead.shell("tallybook task accept 2; tallybook task accept 1");
    dev.gate_passes("");

    dev.ok(&format!("task claim {}", lead.create("Third")));
    dev.shell("echo three >three; tallybook check; tallybook report 3 --outcome done");
    lead.ok("task accept 3");
    let verdict = dev.gate_finds("", &["changed_after_approval"]);
    assert_eq!(verdict["findings"][0]["files"], json!(["three"]));
    dev.commit("true");
    dev.gate_passes("");
}

fn deleting_a_test_file_is_a_doubt_even_with_no_baseline(team: &Team) {
    let lead = team.start(SETTINGS);
    lead.commit("git switch -q -c moved; git mv tests/test_works.py tests/test_app.py");
    lead.ok("check");
    lead.gate_passes("");
    lead.commit("git switch -q -c fewer main; git rm -q tests/test_works.py");
    lead.ok("check");
    let verdict = lead.gate_finds("", &["fewer_tests"]);
    assert_eq!(verdict["findings"][0]["files"], json!(["tests/test_works.py"]));
}
