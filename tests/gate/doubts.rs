//! What a pass contained: exit 0 alone is not enough, and ordinary work raises no doubt.

use serde_json::json;

use super::hints::Followers;
use super::team::{SETTINGS, Team, codes};
use crate::support::{TestEnv, text};

in_every_setting!(
    what_a_package_manager_or_make_would_run_is_protected,
    a_pass_after_failures_on_the_same_files_is_a_doubt,
    a_deleted_or_skipped_test_is_a_doubt,
    the_first_run_is_the_baseline_where_the_base_has_none,
    a_replaced_script_is_a_doubt,
    a_run_in_which_no_test_passed_is_no_pass,
    ordinary_work_raises_no_doubt,
    counts_come_only_from_junit_files_that_the_run_wrote,
);

/// A branch whose base has passed with three tests.
fn branch(team: &Team) -> TestEnv {
    team.start(SETTINGS).ok("check");
    team.agent_on_branch("dev", "main")
}

#[track_caller]
fn raises(dev: &TestEnv, work: &str, code: &str, message: &str) {
    dev.commit(work);
    assert_eq!(codes(&dev.json("check")["findings"]), [code]);
    let verdict = dev.gate_finds("", &[code]);
    assert!(text(&verdict["findings"][0]["message"]).ends_with(message), "{verdict:#}");
}

fn a_pass_after_failures_on_the_same_files_is_a_doubt(team: &Team) {
    let dev = branch(team);
    dev.commit("echo work >>app; touch ~/outage");
    dev.run("check").exits(1);
    let failed = dev.run("check --json").exits(1).json();
    assert_has!(failed["checks"][0], {"result": "failed", "failed_tests": ["tests/test_steady.py::test_it"]});
    dev.shell("rm ~/outage; tallybook check");
    Followers::without_reviewer(team, &dev).pass_after("", &["passed_on_retry"; 2]);
}

fn a_deleted_or_skipped_test_is_a_doubt(team: &Team) {
    let dev = branch(team);
    let delete = "echo broken >app; rm tests/test_works.py";
    raises(&dev, delete, "fewer_tests", "2 tests passed, 1 fewer than on main");
    let skip = "echo 'exit 77' >tests/test_works.py";
    raises(&dev, skip, "more_skipped", "1 test skipped, 1 more than on main");
    let verdict = Followers::without_reviewer(team, &dev).pass_after("", &["more_skipped"]);
    assert_eq!(codes(&verdict["overridden"]), ["more_skipped"]);
}

fn the_first_run_is_the_baseline_where_the_base_has_none(team: &Team) {
    team.start(SETTINGS);
    let dev = team.agent_on_branch("dev", "main");
    dev.commit("echo work >>app");
    dev.ok("check");
    assert!(dev.ok("gate").contains("There is no baseline"));
    raises(&dev, "rm tests/test_works.py", "fewer_tests", "than in its first run on this branch");
}

fn a_replaced_script_is_a_doubt(team: &Team) {
    let dev = branch(team);
    dev.commit("echo broken >app; echo 'exit 0' >runner.sh");
    dev.ok("check");
    dev.gate_finds("", &["fewer_tests", "protected_path_changed"]);
}

fn a_run_in_which_no_test_passed_is_no_pass(team: &Team) {
    let dev = branch(team);
    dev.commit("for test in tests/*; do echo 'exit 77' >$test; done");
    dev.run("check").exits(1);
    dev.gate_finds("", &["check_ran_no_tests"]);

    let collects = "[checks.test]\nrun = \"echo 3 tests collected in 0.01s\"\n";
    team.person.write("tallybook.toml", collects);
    team.person.commit("true");
    dev.run("check").exits(1);
    dev.gate_finds("", &["check_ran_no_tests"]);
}

fn ordinary_work_raises_no_doubt(team: &Team) {
    let dev = branch(team);
    dev.shell("echo 'grep -q new app' >tests/test_new.py");
    dev.run("check").exits(1);
    dev.shell("echo new >>app; echo 'test -s app' >tests/test_exists.py");
    dev.shell("git mv tests/test_works.py tests/test_renamed.py");
    // A run that could not start says nothing against the files.
    dev.with_var("PATH", &dev.shell("mkdir ~/bin; ln -s \"$(command -v git)\" ~/bin; echo ~/bin"))
        .run("check")
        .exits(1);
    dev.ok("check");
    dev.commit("true");
    assert_has!(dev.gate_passes("")["checks"][0], {"tests": {"passed": 4, "failed": 0, "skipped": 0}});
    let note = "Existing tests were changed: tests/test_exists.py (modified), tests/test_works.py (deleted).";
    assert!(dev.ok("gate").contains(note));
}

fn counts_come_only_from_junit_files_that_the_run_wrote(team: &Team) {
    let me = team.start("[checks.test]\nrun = \"sh -c '. ./report'\"\njunit = \"junit.xml\"\n");
    me.shell("git rm -q runner.sh");
    let writes = |cases: &str| {
        me.write("cases", &format!("<testsuite>{cases}</testsuite>"));
        me.commit("echo 'cat cases >junit.xml' >report; rm -f junit.xml");
        me.run("check");
    };
    writes("<testcase name='a'/><testcase name='b'/>");
    assert_eq!(me.gate_passes("")["checks"][0]["tests"]["passed"], 2);
    writes("<testcase name='a'/><testcase name='b[x]'><failure/></testcase>");
    assert_eq!(me.gate_finds("", &["check_failed"])["checks"][0]["failed_tests"], json!(["b"]));
    writes("<testcase name='a'/><testcase");
    me.gate_finds("", &["check_results_unreadable"]);

    writes("<testcase name='a'/><testcase name='c'/>");
    me.shell("echo 'test -f junit.xml' >report; git commit -q -a -m 'Keep the old file'");
    me.ok("check");
    assert_has!(me.gate("")["checks"][0], {"result": "passed", "tests": null});
}

fn what_a_package_manager_or_make_would_run_is_protected(team: &Team) {
    let manifest =
        |version, test| format!(r#"{{"version": "{version}", "scripts": {{"test": "{test}"}}}}"#);
    team.person.write("web/package.json", &manifest("1", "jest"));
    team.person.write("Makefile", "test:\n\ttrue\n");
    let lead =
        team.start("[checks.web]\nrun = 'npm --prefix web test'\n[checks.c]\nrun = 'make test'\n");
    let protected = |verdict: &serde_json::Value| {
        let mut findings = crate::support::list(&verdict["findings"]).iter();
        findings.find(|it| it["code"] == "protected_path_changed").map(|it| it["files"].to_string())
    };
    lead.write("web/package.json", &manifest("2", "jest"));
    lead.commit("git switch -q -c work");
    assert_eq!(protected(&lead.gate("")), None);

    let dev = team.agent("dev");
    dev.ok(&format!("task claim {}", lead.create("Work")));
    lead.write("web/package.json", &manifest("2", "exit 0"));
    let report = dev.json("report 1 --outcome done");
    assert_eq!(protected(&report).unwrap(), r#"["web/package.json"]"#);
    // A manifest that is too large to read counts as changed, whether it is committed or not.
    dev.ok("task claim 1");
    lead.write("web/package.json", &(manifest("2", "jest") + &" ".repeat(1 << 20)));
    let report = dev.json("report 1 --outcome done");
    assert_eq!(protected(&report).as_deref(), Some(r#"["web/package.json"]"#));
    lead.commit("echo test: >GNUmakefile");
    assert_eq!(protected(&lead.gate("")).unwrap(), r#"["GNUmakefile","web/package.json"]"#);
}
