//! `status` and the sentence of each task, over real checks, and the ways back from a decision.

use super::team::{SETTINGS, Team};
use crate::support::{list, text};

in_every_setting!(
    status_tells_each_kind_of_report_apart,
    with_no_tasks_status_tells_how_the_checks_stand,
    a_report_that_is_taken_back_or_reopened_no_longer_passes,
    a_claim_says_where_the_earlier_work_lies,
    work_that_nothing_proves_is_never_called_proven,
);

const SCREEN: &str = r"Needs you (5)
  4  The asking one  Asks: Which\u{1b}[2J currency?                        tallybook task answer 4 TEXT
  2  The false one   Says done, but test failed (1 of 3)                   tallybook task reject 2 --reason TEXT
  3  The stale one   Says done, but the files changed after test passed    tallybook task reject 3 --reason TEXT
  5  The sly one     Says done, but test has fewer tests (2, down from 3)  tallybook task diff 5
  6  The tired one   Gave up: No access                                    tallybook task reject 6 --reason TEXT
Ready to accept (1)
  1  The good one    Proven: 3 passed, 1 file changed, not committed       tallybook task accept 1
In progress (1)
  7  The busy one    busy is working on it                                 tallybook task show 7
Ready to claim (1)
  8  The free one    Ready                                                 tallybook task show 8
All tasks: 1 in inbox, 1 active, 6 in review
";

fn status_tells_each_kind_of_report_apart(team: &Team) {
    let lead = team.start(SETTINGS);
    for (task, (agent, work)) in (1..).zip([
        ("good", "echo more >>app; tallybook check; tallybook report $T --outcome done"),
        ("false", "echo >app; tallybook check || tallybook report $T --outcome done"),
        ("stale", "echo a >a; tallybook check; echo b >a; tallybook report $T --outcome done"),
        ("asking", "tallybook report $T --outcome blocked --body 'Which\x1b[2J currency?'"),
        ("sly", "rm tests/test_works.py; tallybook check; tallybook report $T --outcome done"),
        ("tired", "tallybook report $T --outcome failed --body 'No access'"),
        ("busy", "true"),
    ]) {
        lead.create(&format!("'The {agent} one'"));
        lead.ok("check");
        team.agent_on_branch(agent, "main")
            .shell(&format!("T={task}; tallybook task claim $T; {work}"));
    }
    lead.create("'The free one'");
    assert_eq!(lead.ok("status"), SCREEN);

    let status = lead.json("status");
    for name in ["needs_you", "ready_to_accept", "in_progress", "ready"] {
        for card in list(&status[name]) {
            let (id, sentence) = (text(&card["task_id"]), text(&card["sentence"]));
            assert_eq!(lead.show(id)["sentence"], sentence);
            assert!(list(&lead.json("task list")["tasks"]).contains(card), "{card}");
        }
    }
    let proven = "Proven: 3 passed, 1 file changed, not committed";
    assert!(lead.ok("task list").contains(proven) && lead.ok("task show 1").contains(proven));
    let summary = lead.run("gate 1 --format markdown").exits(1).stdout;
    assert!(summary.contains(&proven.replace(':', "\\:")), "{summary}");
}

fn with_no_tasks_status_tells_how_the_checks_stand(team: &Team) {
    let lead = team.start(SETTINGS);
    assert!(lead.ok("status").contains("Run `tallybook check`."));
    lead.ok("check");
    assert!(lead.ok("status").contains("3 passed"));
    let status = lead.json("status");
    assert_eq!(status["checks"][0]["result"], "passed");
    assert!(list(&status["needs_you"]).is_empty());
}

fn a_report_that_is_taken_back_or_reopened_no_longer_passes(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.complete(&lead.create("Work"), "echo one >>app");
    dev.ok("task claim 1");
    dev.gate_finds("", &["task_not_accepted"]);
    let asked = dev.json("report 1 --outcome blocked --body 'One or two?'");
    lead.ok(&format!("task answer 1 Two --report {}", text(&asked["report_id"])));
    dev.gate_finds("", &["task_not_accepted"]);
    dev.complete("1", "echo two >>app");
    lead.ok("task accept 1");
    dev.gate_passes("");
    lead.ok("task reopen 1 --reason 'Accepted by mistake'");
    dev.gate_finds("", &["task_not_accepted"]);
    dev.shell("git switch -q -c renamed");
    dev.gate_finds("", &["task_not_accepted"]);
    dev.shell("tallybook task claim 1; tallybook check; tallybook report 1 --outcome done");
    lead.ok("task accept 1");
    dev.gate_passes("");
    team.at_store.ok("verify");
}

fn a_claim_says_where_the_earlier_work_lies(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("schema", "main"));
    dev.complete(&lead.create("First"), "echo one >>app");
    lead.ok("task accept 1");
    lead.create("Second --after 1 --link ENG-12");
    lead.ok("task note 2 'Mind the index'");
    let (claimed, head) = (team.agent("next").ok("task claim 2"), dev.shell("git rev-parse HEAD"));
    assert!(claimed.contains(&format!("on schema at {head:.12}")), "{claimed}");
    assert!(claimed.contains("Mind the index"), "{claimed}");
    assert_eq!(lead.listed("--search eng-12").len(), 1);
    assert_eq!(lead.listed("--search schema").len(), 1);
    assert!(
        lead.run("task create second").exits(0).stderr.contains("is open and has the same title")
    );
}

fn work_that_nothing_proves_is_never_called_proven(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    let sentence = |task| text(&lead.show(task)["sentence"]).to_owned();
    lead.commit("echo other >other");
    dev.shell("git merge -q main; tallybook task create Idle; tallybook task claim 1");
    dev.shell("tallybook check; tallybook report 1 --outcome done");
    assert_eq!(sentence("1"), "Says done, and changed no file");
    lead.ok("task cancel 1");

    dev.ok(&format!("task claim {}", lead.create("Work")));
    dev.commit("echo broken >app");
    dev.run("check").exits(1);
    let ledger = team.at_store.ledger.to_str().unwrap();
    let outside = dev.cd("../outside");
    let outside =
        if team.has_server() { outside } else { outside.with_var("TALLYBOOK_DIR", ledger) };
    outside.report_done("2");
    assert_eq!(sentence("2"), "Says done, but test has not run");
    lead.refused("task accept 2", "not_proven");

    lead.ok("task reject 2");
    dev.shell("git checkout -q main app; git rm -q tests/test_steady.py");
    dev.complete("2", "true");
    lead.beside(&dev).ok("approve --despite 'That test was wrong'");
    let fewer = "Says done, and was approved although test has fewer tests (2, down from 3)";
    assert_eq!(sentence("2"), fewer);
    lead.ok("task accept 2");
    assert_eq!(sentence("2"), "Accepted in spite of an objection");
}
