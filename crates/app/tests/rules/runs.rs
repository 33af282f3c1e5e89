//! Checks, and commands that run only once.

use crate::harness::*;
use tallybook_domain::gate::Work;
use tallybook_domain::place::Place;

fn with_check() -> (Book, Origin) {
    let book = Book::new();
    book.ok(&operator(), create_with(|task| task.checks = vec!["cargo  'test'".into()]));
    let place = Some(Place { worktree: "/w".into(), branch: None, head: None });
    let dev = Origin { place, ..book.session("dev") };
    book.ok(&dev, claim(1));
    (book, dev)
}

fn seeing(who: &Origin, tree: &str) -> Origin {
    Origin { work: Some(Work::of_tree(tree).into()), ..who.clone() }
}

fn run(book: &Book, who: &Origin, run: StartRun, exit_code: i32) -> Value {
    let started = book.ok(who, Command::StartRun(run));
    book.ok(who, finish(&started, exit_code));
    if started["is_check"] == true {
        book.ok(who, files(&started, &who.work.as_ref().unwrap().files.tree));
    }
    started
}

fn standing(book: &Book, who: &Origin) -> Value {
    book.ok(who, done(1))["checks"][0]["reason_code"].take()
}

#[test]
fn only_exactly_the_check_at_the_root_counts() {
    let (book, dev) = with_check();
    let dev = seeing(&dev, "t");
    run(&book, &dev, start("cargo test --lib"), 0);
    let below = run(&book, &dev, StartRun { at_root: false, ..start("cargo test") }, 0);
    assert_eq!(below["misplaced_check"], true);
    let place = Some(Place { worktree: "/w/sub".into(), branch: None, head: None });
    run(&book, &Origin { place, ..dev.clone() }, start("cargo test"), 0);
    assert_eq!(standing(&book, &dev), "check_not_run");
}

#[test]
fn the_latest_start_decides_even_if_an_earlier_run_ends_after_it() {
    let (book, dev) = with_check();
    let dev = seeing(&dev, "t");
    let slow = book.ok(&dev, Command::StartRun(start("cargo test")));
    run(&book, &dev, start("cargo test"), 1);
    book.ok(&dev, finish(&slow, 0));
    assert_eq!(standing(&book, &dev), "report_contradicts_check");
}

#[test]
fn an_earlier_attempts_run_is_never_this_ones_evidence() {
    let (book, dev) = with_check();
    let dev = seeing(&dev, "t");
    run(&book, &dev, start("cargo test"), 0);
    assert_eq!(standing(&book, &dev), "check_ran_on_reported_tree");
    book.ok(&operator(), reject(1));
    book.ok(&dev, claim(1));
    assert_eq!(standing(&book, &dev), "check_not_run");
}

#[test]
fn an_agent_may_add_a_check_but_not_drop_one() {
    let (book, dev) = with_check();
    let checks =
        |list: &[&str]| edit(1, 1, |task| task.checks = list.iter().map(|&it| it.into()).collect());
    assert_eq!(book.refused(&dev, checks(&["true"])), OperatorOnly);
    book.ok(&dev, checks(&["true", "cargo test"]));
    book.ok(&operator(), edit(1, 2, |task| task.checks = vec!["make".into()]));
    assert_eq!(book.task(1)["checks"], json!(["make"]));
}

#[test]
fn an_erased_check_still_counts_as_not_run() {
    let (book, dev) = with_check();
    let erase = Erase { target: EraseTarget::Event("1".into()), reason: "secret".into() };
    book.ok(&operator(), Command::Erase(erase));
    assert_eq!(book.task(1)["checks"], json!(["[erased]"]));
    assert_eq!(standing(&book, &dev), "check_not_run");
    assert_eq!(book.flaws(None), []);
}

#[test]
fn a_check_counts_only_once_the_files_after_it_are_seen_and_the_first_sight_stands() {
    let (book, dev) = with_check();
    let dev = seeing(&dev, "t");
    let started = book.ok(&dev, Command::StartRun(start("cargo test")));
    let rehearsed = || book.ok(&dev, progress(1))["checks"][0]["reason_code"].take();
    book.ok(&dev, finish(&started, 0));
    assert_eq!(rehearsed(), "check_tree_unseen");
    book.ok(&dev, files(&started, "edited"));
    assert_eq!(book.ok(&dev, files(&started, "t"))["disposition"], "reused");
    assert_eq!(rehearsed(), "check_stale");
    let other = book.ok(&dev, Command::StartRun(start("ls")));
    assert_eq!(book.refused(&dev, files(&other, "t")), InvalidInput);
}

#[test]
fn a_first_word_is_shown_only_if_it_names_a_program() {
    let (book, dev) = Book::with_claim();
    for (names_a_program, shown) in [(true, json!("word")), (false, Value::Null)] {
        run(&book, &dev, StartRun { names_a_program, ..start("word") }, 127);
        for event in book.events(ActivityFilter { limit: 2, ..ActivityFilter::default() }) {
            assert_eq!(event["payload"]["program"], shown);
        }
    }
}
