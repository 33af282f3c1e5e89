//! Who may approve, what an approval covers, and how long an override lasts.

use serde_json::json;

use super::team::{SETTINGS, Team, codes};
use crate::support::{TestEnv, text};

in_every_setting!(
    an_approval_survives_a_rewrite_and_not_an_edit,
    an_author_never_approves_and_an_operator_always_may,
    only_a_person_meets_a_policy_that_asks_for_one,
    an_override_of_a_failure_holds_for_one_tree,
    an_override_of_a_doubt_lasts_as_long_as_the_approval,
    an_approval_does_not_cover_the_undoing_of_newer_work,
);

fn an_approval_survives_a_rewrite_and_not_an_edit(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.commit("echo one >>app");
    dev.complete(&lead.create("Work"), "echo two >>app");
    lead.ok("task accept 1");
    dev.shell("git reset -q --soft main; git commit -q -m squashed");
    dev.gate_passes("");
    lead.commit("echo other >other");
    dev.shell("git merge -q -m merge main; tallybook check");
    dev.gate_passes("");

    for edit in ["echo later >>app", "git checkout -q HEAD^ app; chmod +x app"] {
        dev.commit(edit);
        dev.ok("check");
        let verdict = dev.gate_finds("", &["changed_after_approval"]);
        assert_eq!(verdict["findings"][0]["files"], json!(["app"]));
    }
}

fn an_author_never_approves_and_an_operator_always_may(team: &Team) {
    let lead = team.start(&format!("{SETTINGS}[gate]\napproval = \"agent\"\n"));
    let dev = team.agent_on_branch("dev", "main");
    dev.complete(&lead.create("Work"), "echo work >>app");
    lead.ok("task accept 1");
    dev.commit("echo later >>app");
    let reviewer = team.agent("reviewer").beside(&dev);
    reviewer.refused("approve", "not_proven");
    dev.ok("check");
    dev.refused("approve", "self_review");
    dev.beside(lead).refused("approve --commit dev", "self_review");
    dev.shell("git switch -q --detach");
    dev.refused("approve", "self_review");
    dev.shell("git switch -q dev");
    reviewer.ok("approve");
    assert_eq!(dev.gate_passes("")["approved_by"]["agent_id"], "reviewer");

    lead.commit("git switch -q -c own; echo own >own");
    lead.shell("tallybook check; tallybook approve");
    lead.gate_passes("");
}

fn only_a_person_meets_a_policy_that_asks_for_one(team: &Team) {
    let lead = team.start(&format!("{SETTINGS}[gate]\napproval = \"person\"\n"));
    let (dev, reviewer) = (team.agent_on_branch("dev", "main"), team.agent("reviewer"));
    let report = dev.complete(&lead.create("Work"), "echo work >>app");
    reviewer
        .shell(&format!("tallybook review {report} --verdict approve; tallybook task accept 1"));
    reviewer.ok("approve --commit dev");
    dev.gate_finds("", &["approval_missing"]);
    lead.ok("approve --commit dev");
    dev.gate_passes("");
}

fn an_override_of_a_failure_holds_for_one_tree(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.commit("echo broken >app");
    lead.ok("approve --commit dev --despite 'no time to run it'");
    assert_eq!(codes(&dev.gate_passes("")["overridden"]), ["check_not_run"]);
    // The person did not know of a failure.
    dev.run("check --force").exits(1);
    dev.gate_finds("", &["check_failed"]);

    team.agent("reviewer").refused("approve --commit dev --despite mine", "operator_only");
    lead.refused("approve --commit dev", "not_proven");
    lead.ok("approve --commit dev --despite 'known to be broken'");
    dev.shell("git commit -q --amend -m reworded");
    assert_has!(dev.gate_passes("")["overridden"][0], {"code": "check_failed", "reason": "known to be broken"});

    lead.commit("echo other >other");
    dev.shell("git rebase -q main");
    dev.gate_finds("", &["check_not_run"]);
    dev.run("check").exits(1);
    dev.gate_finds("", &["check_failed"]);
}

fn an_override_of_a_doubt_lasts_as_long_as_the_approval(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    lead.ok("check");
    let report = dev.complete(&lead.create("Work"), "rm tests/test_exists.py");
    let reviewer = team.agent("reviewer");
    reviewer.ok(&format!("review {report} --verdict approve"));
    reviewer.refused("task accept 1", "not_proven");
    reviewer.refused("task accept 1 --despite obsolete", "operator_only");
    lead.ok("task accept 1 --despite obsolete");

    lead.commit("echo other >other");
    lead.ok("check");
    dev.shell("git rebase -q main; tallybook check");
    assert_eq!(codes(&dev.gate_passes("")["overridden"]), ["fewer_tests"]);
    dev.commit("rm tests/test_steady.py");
    dev.ok("check");
    dev.gate_finds("", &["fewer_tests", "changed_after_approval"]);
}

fn an_approval_does_not_cover_the_undoing_of_newer_work(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.complete(&lead.create("Work"), "echo 'works, theirs' >app");
    lead.ok("task accept 1");
    // Each merge keeps the approved files exactly, and so throws the base's work away.
    for work in ["echo 'works, with a fix' >app", "git checkout -q HEAD^ app; echo fix >fix"] {
        lead.commit(work);
        dev.shell("git merge -q -s ours -m merge main");
        dev.gate_finds("", &["changed_after_approval"]);
    }
}

/// The stored export is cut off just after each of its final reports. The `done` one has a pass.
#[test]
fn a_report_from_format_1_is_accepted_by_its_outcome_and_its_edges() {
    let export = include_str!("../../fixtures/ledgers/format-1/export.jsonl");
    let lines: Vec<_> = export.lines().collect();
    let ledger_until = |outcome: &str| {
        let env = TestEnv::with_ledger("sqlite");
        let is_report = |line: &&str| line.contains(&format!(r#"\"outcome\":\"{outcome}\""#));
        let last = lines.iter().rposition(is_report).unwrap();
        let entry: serde_json::Value = serde_json::from_str(lines[last]).unwrap();
        let mut head: serde_json::Value = serde_json::from_str(lines[0]).unwrap();
        head["anchor"] = format!("{last}:{}", text(&entry["hash"])).into();
        let end = json!({"end": {"entries": last, "anchor": head["anchor"], "raw_left_out": 0}});
        env.write("export", &format!("{head}\n{}\n{end}\n", lines[1..=last].join("\n")));
        env.ok("import export");
        env
    };
    ledger_until("blocked").refused("task accept 1", "not_proven");
    assert_has!(ledger_until("done").json("task accept 1"), {"stage": "done"});
}
