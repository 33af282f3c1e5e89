//! What the gate keeps can be erased, rebuilt and moved, and none of that changes its answer.

use serde_json::Value;

use super::team::{SETTINGS, Team, codes};
use crate::postgres::support::sql;
use crate::support::{TestEnv, files_under, list, text};

in_every_setting!(
    a_secret_in_a_tests_parameters_or_output_is_only_in_raw,
    erasing_removes_every_name_and_turns_no_refusal_into_a_pass,
    a_verdict_survives_a_repair_and_a_move_to_another_store,
);

/// All that a reader of the ledger is shown, without git's help.
fn views(shell: &TestEnv) -> String {
    let views = ["task show 1", "task list", "diagnose 1", "reconcile", "activity", "session list"];
    let both = views.iter().flat_map(|view| [shell.ok(view), shell.ok(&format!("--json {view}"))]);
    both.chain([shell.ok("diagnose 1 --format evidence")]).collect()
}

fn stored(team: &Team) -> String {
    let store = &team.at_store;
    let files = files_under(&store.ledger).into_values();
    let mut all: String = files.map(|it| String::from_utf8_lossy(&it).into_owned()).collect();
    if store.store == "postgres" {
        let tables = "SELECT relname FROM pg_class WHERE relkind = 'r' \
            AND relnamespace = (parse_ident('SCHEMA.any'))[1]::regnamespace";
        for table in sql(store, tables).lines() {
            all += &sql(store, &format!("SET bytea_output = escape; SELECT * FROM SCHEMA.{table}"));
        }
    }
    all + &store.ok("export")
}

#[track_caller]
fn assert_absent(names: &[&str], from: &str) {
    if let Some((name, at)) = names.iter().find_map(|name| Some((name, from.find(name)?))) {
        let around = from.as_bytes().get(at.saturating_sub(300)..from.len().min(at + 100));
        panic!("{name} is in: {}", String::from_utf8_lossy(around.unwrap()));
    }
}

fn a_secret_in_a_tests_parameters_or_output_is_only_in_raw(team: &Team) {
    let (lead, dev) = (team.start(SETTINGS), team.agent_on_branch("dev", "main"));
    dev.ok(&format!("task claim {}", lead.create("Work")));
    // The test's file is made outside git, so that only the runner's output can name it.
    dev.shell("echo 'echo $TOKEN; echo $TOKEN >&2; exit 1' >tests/test_login.py");
    dev.commit("echo work >>app; echo test_login.py >.gitignore");
    let check = dev.with_var("TOKEN", "SECRET93d1").run("check --json").exits(1);
    assert!(check.stderr.contains("test_it[SECRET93d1]"), "{check}");
    let report = dev.ok("report 1 --outcome done");
    let shown = || {
        let gates = ["text", "markdown", "json"].map(|it| dev.run(&format!("gate --format {it}")));
        let gates: String = gates.into_iter().map(|reply| reply.exits(1).stdout).collect();
        gates + &views(lead) + &lead.run("task accept 1").exits(4).stderr
    };
    let before = shown() + &report + &check.stdout + &team.at_store.ok("export");
    assert_absent(&["SECRET93d1"], &before);
    assert!(lead.ok("task show 1").contains("tests/test_login.py::test_it"));
    assert!(stored(team).contains("SECRET93d1"));

    let run = lead.last_event("command.run");
    lead.ok(&format!("erase {} --reason leaked", text(&run["event_id"])));
    assert_absent(&["SECRET93d1", "test_login"], &(shown() + &stored(team)));
    assert_has!(dev.gate("")["checks"][0], {"result": "failed", "tests": {"passed": 3, "failed": 1, "skipped": 0}});
}

fn erasing_removes_every_name_and_turns_no_refusal_into_a_pass(team: &Team) {
    const NAMES: [&str; 6] =
        ["hushpath", "hushbranch", "hushbase", "hushown", "hushcheck", "hushwhy"];
    let settings = "[checks.test]\nrun = \"true hushcheck\"\n[gate]\nprotected = [\"*path\"]\n";
    let lead = team.start(settings);
    lead.shell("git branch hushbase; git worktree add -q -b hushbranch ../work");
    let dev = team.agent("dev").cd("../work");
    dev.ok(&format!("task claim {}", lead.create("Work --check 'false hushown'")));
    dev.shell("echo work >hushpath");
    dev.run("check --base hushbase").exits(1);
    dev.report_done("1");
    dev.commit("true");
    let refusal =
        ["check_failed", "protected_path_changed", "task_not_accepted", "evidence_conflict"];
    dev.gate_finds("", &refusal);
    dev.commit("echo more >>hushpath");
    lead.ok("approve --commit hushbranch --base hushbase --despite hushwhy");
    let overridden = codes(&dev.gate_passes("")["overridden"]).join(" ");
    assert!(NAMES.iter().all(|name| stored(team).contains(name)));

    lead.ok("erase 1 --reason names");
    for event in list(&lead.json("activity")["events"]) {
        let reply = lead.run(&format!("erase {} --reason names", text(&event["event_id"])));
        assert!(reply.status == Some(0) || reply.stderr.contains("no text or raw"), "{reply}");
    }
    for _ in ["as erased", "as repaired"] {
        assert_absent(&NAMES, &(views(lead) + &stored(team)));
        let verdict = dev.gate_passes("");
        assert_eq!(codes(&verdict["overridden"]).join(" "), overridden);
        assert_absent(&["hushown", "hushwhy"], &verdict.to_string());
        dev.shell("git reset -q --hard HEAD^");
        dev.gate_finds("", &refusal);
        lead.refused("task accept 1", "not_proven");
        dev.shell("git reset -q --hard ORIG_HEAD");
        team.at_store.shell("tallybook verify; tallybook repair");
    }
}

fn a_verdict_survives_a_repair_and_a_move_to_another_store(team: &Team) {
    let lead = team.start(SETTINGS);
    let (good, bad) = (team.agent_on_branch("good", "main"), team.agent_on_branch("bad", "main"));
    good.run("check").exits(0);
    good.complete(&lead.create("Good"), "rm tests/test_exists.py");
    lead.ok("task accept 1 --despite obsolete");
    bad.ok(&format!("task claim {}", lead.create("Bad")));
    bad.commit("echo broken >app");
    bad.run("check").exits(1);
    bad.report_done("2");
    let verdicts = |shell: &TestEnv| -> [Value; 2] {
        ["good", "bad"].map(|branch| shell.gate(&format!("--commit {branch}")))
    };
    let before = verdicts(lead);
    assert_eq!([&before[0]["passed"], &before[1]["passed"]], [true, false]);

    team.at_store.shell("tallybook verify; tallybook repair");
    assert_eq!(verdicts(lead), before);
    let other = TestEnv::with_ledger(if team.at_store.store == "fs" { "sqlite" } else { "fs" });
    other.write("export", &team.at_store.ok("export"));
    other.ok("import export");
    let ledger = other.ledger.to_str().unwrap();
    assert_eq!(verdicts(&other.with_var("TALLYBOOK_DIR", ledger).beside(lead)), before);
}
