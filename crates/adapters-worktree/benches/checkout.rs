//! What `check` and `gate` ask of a checkout, as multiples of `git status`, on 20,000 files.

#[path = "../tests/common/mod.rs"]
mod common;

use std::thread;
use std::time::{Duration, Instant};

use common::{commit_all, git, open, reported, repository, write};
use tallybook_ports::Repository;

fn milliseconds(work: &dyn Fn()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn main() {
    let temp = tempfile::tempdir().unwrap();
    let repo = &repository(&temp, "repo", &[]);
    let write_file = |n: usize, text: &str| {
        write(repo, &format!("src/{}/{n}.rs", n / 40), &format!("{text} {n}\n").repeat(150));
    };
    (0..20_000).for_each(|n| write_file(n, "original"));
    write(repo, "tallybook.toml", "[checks.test]\nrun = 'true'\n");
    commit_all(repo);
    git(repo, &["switch", "--create", "topic"]);
    for n in [1, 41, 81] {
        write_file(n, "committed");
        commit_all(repo);
    }
    // Git rereads files that are as young as its index, until it writes the index again.
    thread::sleep(Duration::from_secs(1));
    git(repo, &["status"]);

    let compare = |name: &str, work: &dyn Fn()| {
        let status = || drop(git(repo, &["status", "--porcelain"]));
        let (ours, theirs): (Vec<_>, Vec<_>) =
            (0..21).map(|_| (milliseconds(work), milliseconds(&status))).unzip();
        let [ours, theirs] = [ours, theirs].map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        println!("{name}: {ours:.1} ms, git status {theirs:.1} ms, {:.2}x", ours / theirs);
    };
    compare("a commit's range and changed paths", &|| {
        let checkout = open(repo);
        checkout.changed_files(&checkout.commit_range(None, None).unwrap(), false).unwrap();
    });
    compare("the working range, with no edits", &|| drop(reported(repo)));
    (0..100).for_each(|n| write_file(n * 200, "edited"));
    compare("the working range, with 100 edits", &|| drop(reported(repo)));
}
