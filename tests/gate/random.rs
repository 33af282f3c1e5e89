//! Seeded random histories: whenever the gate passes a commit, its check passes in a fresh clone.
//!
//! A failure prints its seed and its steps, and `TALLYBOOK_TEST_SEED=N` runs that history alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;

use super::team::Team;
use crate::support::{TestEnv, text};

/// It depends on content, on what exists, on a mode, on a link and on a submodule. Like a test
/// runner, it also looks through whatever files it finds.
const CHECK: &str = r#"set -e
for path in $(cat needs); do test -f "$path"; done
test -x tool
test -f link
if [ -f .gitmodules ]; then grep -q fine library/code; fi
for file in near/* far/*; do
    if [ -f "$file" ] && grep -q broken "$file"; then exit 1; fi
done
"#;
const REPAIR: &str = "mkdir -p near; echo near/a >needs; echo fine >>near/a; chmod +x tool; \
    ln -sfn near/a link; for file in $(grep -ls broken near/* far/*); do echo fine >$file; done; \
    if [ -f library/code ] && ! grep -q fine library/code; then echo fine >library/code; fi";
const SAVE: &str = "git add -A --sparse; git commit -q --allow-empty -m work";
/// The tree of the working files as git sees it, with no index flag hiding a file that is there.
const GITS_OWN_TREE: &str = r#"mkdir -p ~/objects/info
git rev-parse --path-format=absolute --git-path objects >~/objects/info/alternates
cp "$(git rev-parse --git-path index)" ~/index
export GIT_INDEX_FILE=~/index GIT_OBJECT_DIRECTORY=~/objects
git ls-files -v | while read -r tag path; do
    if [ "$tag" = h ]; then git update-index --no-assume-unchanged "$path"; fi
done
touch -t 197001020000 ~/index
git add -A --sparse
git write-tree"#;
const PATHS: [&str; 5] = ["near/a", "near/b", "far/c", "far/d", "top"];
const STEPS: usize = 24;

/// What decides whether HEAD may be merged.
#[derive(Clone, Copy, PartialEq)]
enum Judge {
    Gate,
    /// A wrong gate, which the same histories must catch.
    LastCheckPassed,
    /// Another wrong one, which also asks that `git status` shows nothing.
    LastCheckPassedAndAllIsCommitted,
}

#[derive(Debug, Default)]
struct Tally {
    histories: usize,
    checks: usize,
    trees_compared: usize,
    gates: usize,
    passes: usize,
    /// The different trees among the passes, each of which was tried in a clone.
    passed_trees: usize,
    /// The seed and the step of each pass whose check failed in a clone.
    false_passes: Vec<(u64, usize)>,
    /// How often git carried out each kind of step.
    done: BTreeMap<&'static str, usize>,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn edit(rng: &mut Rng) -> (&'static str, String) {
    let (path, other, number) = (pick(rng, &PATHS), pick(rng, &PATHS), rng.u32(..));
    let (kind, script) = match rng.u8(..16) {
        0..3 => ("edit", format!("echo {number} >>{path}")),
        3 => ("break", format!("echo broken >>{path}")),
        4 => ("new file", format!("echo fine >near/{number}; echo near/{number} >>needs")),
        5 => ("delete", format!("rm {path}")),
        6 => ("mode", format!("chmod {} tool", pick(rng, &["-x", "+x"]))),
        7 => ("link", format!("ln -sfn {} link", pick(rng, &["nowhere", path]))),
        8 => ("rename", format!("mv {path} {other}")),
        9 => (
            "hidden edit",
            format!("git update-index --assume-unchanged needs; echo {path} >needs"),
        ),
        10 => {
            let commit = pick(rng, &["true", "git -C library commit -q -a -m work"]);
            let content = pick(rng, &["fine", "broken"]);
            let script =
                format!("test -f library/code; echo {content} {number} >library/code; {commit}");
            ("submodule", script)
        }
        _ => ("repair", REPAIR.into()),
    };
    (kind, format!("mkdir -p near far; {script}"))
}

/// Git may refuse a step, or stop at a conflict, which is then given up.
fn git_step(rng: &mut Rng, step: usize) -> (&'static str, String) {
    let branch = pick(rng, &["main", "topic"]);
    let show = "git update-index --no-assume-unchanged needs";
    match rng.u8(..16) {
        0..5 => ("commit", SAVE.into()),
        5 => ("commit of tracked files", "git commit -q -a -m work".into()),
        6 => ("amend", "git commit -q -a --amend --allow-empty -m amended".into()),
        7 | 8 => {
            let verb = pick(rng, &["merge", "rebase"]);
            let attempt =
                format!("git {verb} -q -X theirs {branch} || {{ git {verb} --abort; exit 1; }}");
            (
                verb,
                format!(
                    "{show}; {SAVE}; before=$(git rev-parse @); {attempt}; test $before != $(git rev-parse @)"
                ),
            )
        }
        9 | 10 => {
            ("switch", format!("{show}; {SAVE}; git switch -q --ignore-other-worktrees {branch}"))
        }
        11 => ("stash", "git stash -q -u".into()),
        12 => ("worktree", format!("git worktree add -q -b linked-{step} ../linked-{step}")),
        13 => ("sparse", "git sparse-checkout set near library".into()),
        _ => ("no longer sparse", "git sparse-checkout disable".into()),
    }
}

/// Odd seeds have a submodule. No step amends the first commit, so all branches stay related.
fn project(team: &Team, seed: u64) {
    let me = &team.person;
    me.shell("git commit -q --allow-empty -m first");
    me.write("check.sh", CHECK);
    me.write("tallybook.toml", "[checks.test]\nrun = \"sh check.sh\"\n");
    if seed % 2 == 1 {
        me.shell("git init -q ../library");
        me.cd("../library").commit("echo fine >code");
        me.shell("git submodule -q add \"$HOME/library\" library");
    }
    me.commit(&format!("mkdir near far; touch tool {}; {REPAIR}", PATHS.join(" ")));
    me.shell("git commit -q --allow-empty -m main; git switch -q -c topic HEAD^");
}

fn passes_in_a_fresh_clone(team: &Team, commit: &str) -> bool {
    // The submodule's own commits were never pushed, so they come from the project's copy of it.
    team.person.shell(&format!(
        r#"rm -rf ~/clone; git clone -q --no-checkout . ~/clone; cd ~/clone; git checkout -q {commit}
        if [ -f .gitmodules ]; then
            git clone -q --no-checkout ~/project/library library
            git -C library checkout -q "$(git rev-parse @:library)"
        fi"#
    ));
    team.person.try_shell("cd ~/clone; sh check.sh").status == Some(0)
}

/// Runs `check`, compares the tree that it recorded with git's own, and says whether it passed.
fn check(here: &TestEnv, tally: &mut Tally) -> bool {
    let reply = here.run("check --json");
    let (answer, gits_own) = (reply.json(), here.shell(GITS_OWN_TREE));
    let passed = answer["passed"].as_bool().unwrap_or_else(|| panic!("{reply}"));
    tally.checks += 1;
    if here.shell("test ! -f library/code || git -C library status --porcelain").is_empty() {
        assert_eq!(text(&answer["tree"]), gits_own);
        tally.trees_compared += 1;
    } else {
        assert_ne!(text(&answer["tree"]), gits_own, "no commit has a changed submodule's files");
    }
    passed
}

fn history(setting: &'static str, seed: u64, judge: Judge, tally: &mut Tally) {
    let (team, rng) = (Team::new(setting), &mut Rng::with_seed(seed));
    project(&team, seed);
    let (mut here, mut last_passed, mut tried) = (team.person.clone(), false, BTreeSet::new());
    for step in 0..STEPS {
        let mut steps: Vec<_> = (0..rng.u8(..3)).map(|_| edit(rng)).collect();
        steps.push(git_step(rng, step));
        // The check comes before the edits, between them, before git's step, after it, or never.
        let check_at = steps.len().checked_sub(pick(rng, &[0, 0, 0, 1, 1, 2, 3, 9]));
        for index in 0..=steps.len() {
            if check_at == Some(index) {
                last_passed = check(&here, tally);
                println!("  {step}: check, passed: {last_passed}");
            }
            let Some((kind, script)) = steps.get(index) else { break };
            let is_done = here.try_shell(script).status == Some(0);
            println!("  {step}: {script}, done: {is_done}");
            *tally.done.entry(kind).or_default() += usize::from(is_done);
            if *kind == "worktree" && is_done {
                here = here.cd(&format!("../linked-{step}"));
            } else if rng.u8(..8) == 0 {
                here = team.person.clone();
            }
        }
        let head = here.shell("git rev-parse @ @^{tree}");
        let (commit, tree) = head.split_once('\n').unwrap();
        let passes = match judge {
            Judge::Gate => {
                let verdict = here.gate("");
                assert_has!(verdict, {"commit": commit, "tree": tree});
                verdict["passed"] == true
            }
            Judge::LastCheckPassed => last_passed,
            Judge::LastCheckPassedAndAllIsCommitted => {
                last_passed && here.shell("git status --porcelain").is_empty()
            }
        };
        tally.gates += 1;
        tally.passes += usize::from(passes);
        if passes && tried.insert(tree.to_owned()) && !passes_in_a_fresh_clone(&team, commit) {
            tally.false_passes.push((seed, step));
            break;
        }
    }
    tally.passed_trees += tried.len();
    tally.histories += 1;
}

fn assert_no_false_pass(setting: &'static str, seeds: Range<u64>) -> Tally {
    let only = std::env::var("TALLYBOOK_TEST_SEED").ok().map(|it| it.parse::<u64>().unwrap());
    let mut tally = Tally::default();
    for seed in only.map_or(seeds, |seed| seed..seed + 1) {
        println!("seed {seed}");
        history(setting, seed, Judge::Gate, &mut tally);
        assert_eq!(tally.false_passes, [], "the check fails in a clone of a commit that passed");
    }
    println!("{tally:?}");
    // A gate that always refused, or histories that never broke anything, would show nothing.
    assert!(tally.passed_trees >= 2 * tally.histories, "{tally:?}");
    assert!(tally.gates - tally.passes >= tally.gates / 5, "{tally:?}");
    tally
}

#[test]
fn a_commit_that_passes_the_gate_passes_its_check_in_a_fresh_clone() {
    assert_no_false_pass("sqlite", 0..4);
}

#[test]
fn the_same_histories_catch_a_wrong_gate() {
    for judge in [Judge::LastCheckPassed, Judge::LastCheckPassedAndAllIsCommitted] {
        let mut tally = Tally::default();
        let is_caught = (0..4).any(|seed| {
            history("sqlite", seed, judge, &mut tally);
            !tally.false_passes.is_empty()
        });
        assert!(is_caught, "{tally:?}");
    }
}

#[test]
#[ignore = "is slow"]
fn many_more_histories() {
    let done = assert_no_false_pass("sqlite", 100..116).done;
    assert!(done.len() == 20 && done.values().all(|&times| times > 0), "{done:?}");
}

#[test]
#[ignore = "is slow"]
fn histories_on_the_file_store_and_through_a_server() {
    assert_no_false_pass("fs", 0..4);
    assert_no_false_pass("server", 0..4);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn histories_on_postgres() {
    assert_no_false_pass("postgres", 0..4);
}
