//! Honest work is never stopped without a cure. Each scenario names every refusal on its way.

use serde_json::json;

use super::hints::Followers;
use super::team::{SETTINGS, Team, codes};
use crate::support::{TestEnv, list, text};

in_every_setting!(
    alone_on_main_with_no_remote,
    alone_on_main_with_tasks,
    three_agents_are_merged_in_turn_with_rebases,
    a_stacked_branch,
    a_stacked_branch_that_touches_the_same_lines,
    a_rejected_attempt_and_then_a_good_one,
    work_that_is_accepted_first_and_committed_later,
    first_adoption,
    a_change_to_the_checks,
    tasks_and_no_checks,
    a_task_claimed_on_main_and_worked_on_a_branch,
    a_released_or_cancelled_task_that_changed_nothing,
    a_check_that_writes_a_file,
    a_commit_that_is_not_checked_out,
);

/// An agent's `accept` is refused until it has reviewed, so its hint is followed twice.
const REVIEWED: [&str; 2] = ["task_not_accepted", "task_not_accepted"];

fn involved(verdict: &serde_json::Value) -> Vec<&str> {
    list(&verdict["tasks"]).iter().map(|task| text(&task["title"])).collect()
}

fn alone_on_main_with_no_remote(team: &Team) {
    let me = team.start(SETTINGS);
    let followers = Followers::without_reviewer(team, me).working("echo works >>app");
    followers.pass_after("", &["check_not_run"]);

    me.commit("echo broken >app");
    followers.pass_after("", &["check_not_run", "check_failed"]);

    // A pass counts whether it came before the commit or after it.
    me.shell("echo more >>app; tallybook check");
    me.commit("true");
    assert_has!(followers.pass_after("", &[]), {"base_name": "HEAD^"});

    me.commit("echo half >>app");
    me.shell("echo 'the other half' >new");
    followers.pass_after("", &["check_not_run"]);
    assert_eq!(me.shell("git ls-files new"), "new");
}

fn alone_on_main_with_tasks(team: &Team) {
    let (me, dev) = (team.start(SETTINGS), team.agent("dev"));
    let followers = Followers::without_reviewer(team, &dev);
    for title in ["First", "Second"] {
        dev.ok(&format!("task claim {}", me.create(title)));
        dev.commit("echo one >>app; echo draft >notes");
        dev.commit("echo two >>app; rm notes");
        let steps = ["check_not_run", "task_not_accepted", "task_not_accepted"];
        assert_eq!(involved(&followers.pass_after("", &steps)), [title]);
    }
    me.commit("echo 'with no task' >>app");
    assert_has!(followers.pass_after("", &["check_not_run"]), {"tasks": []});
}

fn three_agents_are_merged_in_turn_with_rebases(team: &Team) {
    let lead = team.start(&format!("{SETTINGS}[gate]\napproval = \"agent\"\n"));
    lead.ok("check");
    let agents = [("one", 2), ("two", 5), ("three", 8)].map(|(name, line)| {
        let agent = team.agent_on_branch(name, "main");
        let work =
            format!("sed -i.old {line}s/$/{name}/ app; rm app.old; echo true >tests/{name}.py");
        agent.complete(&lead.create(name), &work);
        Followers::of(team, &agent).pass_after("", &REVIEWED);
        (name, agent)
    });
    for (name, agent) in &agents {
        agent.shell("git rebase -q main");
        // The approval survives the rebase, and the check must run on the new files.
        let steps: &[_] = if *name == "one" { &[] } else { &["check_not_run"] };
        let verdict = Followers::without_reviewer(team, agent).pass_after("", steps);
        assert_eq!(involved(&verdict), [*name]);
        lead.shell(&format!("git merge -q --no-ff -m merge {name}"));
        lead.gate_passes("");
    }
    assert_eq!(lead.gate("")["checks"][0]["tests"]["passed"], 6);
}

/// Two accepted tasks, the second on a branch that starts from the first's.
fn stack(team: &Team, lower_work: &str, upper_work: &str) -> TestEnv {
    let lead = team.start(SETTINGS);
    team.agent_on_branch("lower", "main").complete(&lead.create("Lower"), lower_work);
    let upper = team.agent_on_branch("upper", "lower");
    upper.complete(&lead.create("Upper"), upper_work);
    upper
}

fn a_stacked_branch(team: &Team) {
    let upper = stack(team, "echo lower >lower", "echo upper >upper");
    let followers = Followers::without_reviewer(team, &upper);
    assert_eq!(involved(&followers.pass_after("--base lower", &["task_not_accepted"])), ["Upper"]);
    assert_eq!(involved(&followers.pass_after("", &["task_not_accepted"])), ["Lower", "Upper"]);

    team.person.commit("git merge -q --squash lower; echo other >other");
    upper.shell("git rebase -q --onto main lower");
    assert_eq!(involved(&followers.pass_after("", &["check_not_run"])), ["Upper"]);
}

fn a_stacked_branch_that_touches_the_same_lines(team: &Team) {
    let upper = stack(team, "echo 'works, lower' >app", "echo 'works, upper' >app");
    let followers = Followers::without_reviewer(team, &upper);
    followers.pass_after("--base lower", &["task_not_accepted"]);
    followers.pass_after("", &["task_not_accepted"]);

    team.person.commit("git merge -q --squash lower");
    upper.shell("git rebase -q --onto main lower");
    followers.pass_after("", &[]);

    upper.commit("echo 'works, and unseen' >app");
    followers.pass_after("", &["check_not_run", "changed_after_approval"]);
}

fn a_rejected_attempt_and_then_a_good_one(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.ok(&format!("task claim {}", lead.create("Work")));
    dev.commit("echo broken >app");
    dev.run("check").exits(1);
    dev.report_done("1");
    let verdict = Followers::of(team, &dev).working("echo works >>app").pass_after(
        "",
        &[&["check_failed", "task_not_accepted", "task_not_accepted"][..], &REVIEWED].concat(),
    );
    assert_has!(verdict, {"overridden": []});
    assert_eq!(list(&lead.show("1")["attempts"]).len(), 2);
}

fn work_that_is_accepted_first_and_committed_later(team: &Team) {
    let lead = team.start(SETTINGS);
    lead.commit("echo second >>app");
    lead.ok("check");
    for dev in [team.agent_on_branch("dev", "main"), team.agent("on-main")] {
        let task = lead.create("Work");
        dev.shell(&format!("tallybook task claim {task}; echo {task} >new; tallybook check"));
        dev.report_done(&task);
        lead.ok(&format!("task accept {task}"));
        let verdict = Followers::of(team, &dev).pass_after("", &["changed_after_approval"]);
        assert_has!(verdict, {"approved_by": {"agent_id": null, "event_id": verdict["approved_by"]["event_id"]}});
        assert_eq!(dev.shell("git ls-files new"), "new");
    }
}

fn first_adoption(team: &Team) {
    team.write_project();
    team.person.commit("true");
    team.person.shell("git switch -q -c adopt");
    let followers = Followers::without_reviewer(team, &team.person);
    followers.pass_after("", &["nothing_to_prove", "check_not_run"]);
    team.person.shell("git switch -q main; git merge -q adopt");
    followers.pass_after("", &[]);

    // Settings that were written and not committed have the same cure.
    team.person.shell("git reset -q HEAD^");
    followers.pass_after("", &["nothing_to_prove"]);
}

fn a_change_to_the_checks(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    let rename = "git mv runner.sh test.sh; sed -i.old s/runner/test/ tallybook.toml; rm *.old";
    dev.ok(&format!("task claim {}", lead.create("Rename")));
    dev.commit(rename);
    // The base's check is still asked for, and can no longer pass.
    dev.run("check").exits(1);
    dev.report_done("1");
    let followers = Followers::of(team, &dev);
    let verdict = followers.pass_after("", &["check_failed"]);
    assert_eq!(codes(&verdict["overridden"]), ["protected_path_changed"]);

    lead.commit("echo other >other");
    dev.shell("git rebase -q main");
    let verdict = followers.pass_after("", &["check_not_run"]);
    assert_eq!(list(&verdict["checks"]).len(), 1);
    assert_has!(verdict["checks"][0], {"check": "sh test.sh"});

    lead.shell("git merge -q dev");
    dev.commit("printf '[checks.lint]\\nrun = \"true\"\\n' >>tallybook.toml");
    followers.pass_after("", &["check_not_run", "protected_path_changed"]);
}

fn tasks_and_no_checks(team: &Team) {
    team.person.commit("echo start >app");
    let dev = team.agent_on_branch("dev", "main");
    team.person.create("Work");
    let followers = Followers::of(team, &dev).working("echo done >>app");
    followers.pass_after("1", &[&["task_not_accepted"][..], &REVIEWED].concat());
    followers.pass_after("", &[]);
    dev.commit("echo later >>app");
    followers.pass_after("", &["changed_after_approval"]);
}

fn a_task_claimed_on_main_and_worked_on_a_branch(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent("dev"));
    dev.ok(&format!("task claim {}", lead.create("Work")));
    dev.shell("git worktree add -q -b topic ../topic");
    let dev = dev.cd("../topic");
    dev.commit("echo topic >topic");
    dev.ok("check");

    lead.commit("echo other >other");
    assert_has!(Followers::without_reviewer(team, lead).pass_after("", &["check_not_run"]), {"tasks": []});
    let steps = [&["task_not_accepted"][..], &REVIEWED].concat();
    assert_eq!(involved(&Followers::of(team, &dev).pass_after("", &steps)), ["Work"]);
}

fn a_released_or_cancelled_task_that_changed_nothing(team: &Team) {
    let lead = team.start(SETTINGS);
    for dev in [team.agent("on-main"), team.agent_on_branch("dev", "main")] {
        let (released, cancelled) = (lead.create("Released"), lead.create("Cancelled"));
        dev.shell(&format!("tallybook task claim {released}; tallybook task release {released}"));
        dev.shell(&format!("tallybook task claim {cancelled}; tallybook check"));
        lead.ok(&format!("task cancel {cancelled} --reason 'not needed'"));
        lead.beside(&dev).commit("pwd >>app");
        assert_has!(Followers::of(team, &dev).pass_after("", &["check_not_run"]), {"tasks": []});
    }
}

fn a_check_that_writes_a_file(team: &Team) {
    let me = team.start(SETTINGS);
    me.commit("echo 'echo $$ >coverage.out' >tests/test_covers.py");
    let run = me.run("run -- sh runner.sh").exits(0);
    assert!(run.stderr.contains("files changed while it ran: coverage.out"), "{run}");
    assert_eq!(me.gate("")["findings"][0]["files"], json!(["coverage.out"]));
    let followers = Followers::without_reviewer(team, me);
    followers.pass_after("", &["check_not_run"]);

    // This time the file was committed, so ignoring it is not enough.
    me.commit("rm .gitignore");
    followers.pass_after("", &["check_not_run"; 2]);
}

fn a_commit_that_is_not_checked_out(team: &Team) {
    let me = team.start(&format!("{SETTINGS}[gate]\napproval = \"person\"\n"));
    me.commit("git switch -q -c topic; echo topic >topic");
    me.shell("git switch -q main");
    let followers = Followers::of(team, me);
    followers.pass_after("--commit topic", &["check_not_run", "approval_missing"]);
    me.commit("echo more >>topic");
    followers.pass_after("--commit topic", &["check_not_run", "changed_after_approval"]);
}
