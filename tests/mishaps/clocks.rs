//! A clock that is wrong for a while.

use crate::support::{Reply, TestEnv, text};

on_both_stores!(
    #[ignore = "needs faketime"]
    time_recovers_when_the_clock_does,
    #[ignore = "needs faketime"]
    a_lease_given_by_a_clock_that_is_behind_is_not_born_lapsed,
);

fn at(offset: &str, shell: &TestEnv, line: &str) -> Reply {
    shell.sh(&format!(r#"faketime -f {offset} "$0" --json {line}"#))
}

fn time_recovers_when_the_clock_does(env: &TestEnv) {
    let (dev, rival) = (env.agent("dev"), env.agent("rival"));
    let today = env.create("Today");
    dev.ok("task claim 1");
    dev.ok("run -- echo kept");
    at("+365d", &dev, "report 1 --progress").exits(0);

    assert_has!(env.json("erase --older-than 30d --reason retention"), {"erased": 0});
    assert_eq!(env.json("raw --task 1 --reason look")["raw"]["stdout"], "kept\n");
    let year = |id: &str| id[..9].to_owned();
    assert!(
        year(&env.create("Later"))
            < year(text(&at("+400d", env, "task create Ahead").json()["task_id"]))
    );
    rival.refused("task claim 1", "lease_held");
    at("+31m", &rival, "task claim 1").exits(0);
    assert_eq!(env.listed("")[0], today);
    env.ok("verify");
}

fn a_lease_given_by_a_clock_that_is_behind_is_not_born_lapsed(env: &TestEnv) {
    let (dev, rival) = (env.agent("dev"), env.agent("rival"));
    env.create("Title");
    at("-400d", &dev, "task claim 1").exits(0);
    rival.refused("task claim 1", "lease_held");
    at("+31m", &rival, "task claim 1").exits(0);
    env.ok("verify");
}
