//! Seeded random histories in real repositories, with git's own commands as the oracle.
//!
//! A failure prints its seed and its steps, and `TALLYBOOK_TEST_SEED=N` runs that history alone. The git
//! under test is the first on the PATH.
#![cfg(unix)]

mod approvals;
#[path = "../common/mod.rs"]
mod common;
mod edits;
mod trees;

use std::collections::BTreeSet;
use std::ops::Range;

/// The situations that the histories reached, so that a test can show that it was not idle.
type Seen = BTreeSet<&'static str>;

fn run(seeds: Range<u64>, history: fn(u64, &mut Seen), expected: &[&str]) {
    let mut seen = Seen::new();
    if let Ok(seed) = std::env::var("TALLYBOOK_TEST_SEED") {
        return history(seed.parse().expect("TALLYBOOK_TEST_SEED is a number"), &mut seen);
    }
    for seed in seeds {
        println!("seed {seed}");
        history(seed, &mut seen);
    }
    let missed: Vec<_> = expected.iter().filter(|it| !seen.contains(**it)).collect();
    assert!(missed.is_empty(), "no history reached {missed:?}");
}

#[test]
fn the_tree_is_always_the_one_that_git_would_commit() {
    run(0..4, trees::history, trees::SITUATIONS);
}

#[test]
fn an_approval_covers_what_git_makes_of_the_same_change() {
    run(0..12, approvals::history, approvals::SITUATIONS);
}

#[test]
#[ignore = "takes a minute"]
fn many_more_trees() {
    run(100..160, trees::history, trees::SITUATIONS);
}

#[test]
#[ignore = "takes a minute"]
fn many_more_approvals() {
    run(100..200, approvals::history, approvals::SITUATIONS);
}
