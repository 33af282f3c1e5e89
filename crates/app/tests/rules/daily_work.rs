//! The ways out of everyday mishaps.

use crate::harness::*;

fn child_of(parent: u64) -> Command {
    create_with(|task| task.parent = Some(parent.to_string()))
}

fn after(earlier: u64) -> Command {
    create_with(|task| task.after = vec![earlier.to_string()])
}

#[test]
fn an_answer_hands_the_task_back_and_is_no_rejection() {
    let (book, dev) = Book::with_claim();
    assert_eq!(book.refused(&operator(), answer(1, "EUR")), WrongStage);
    book.ok(&dev, ask(1, "## Blocked\n\nThe prices have no unit.\nWhich currency?\n"));
    assert_eq!(book.sentence(1), "Asks: Which currency?");
    assert_eq!(book.refused(&operator(), answer(1, " \n")), InvalidInput);
    assert_eq!(book.refused(&dev, answer(1, "EUR")), SelfReview);
    assert_eq!(book.ok(&operator(), answer(1, "EUR"))["stage"], "inbox");
    assert_eq!(book.sentence(1), "Ready again: its question was answered");
    assert_eq!(book.task(1)["reviews"], json!([]));

    let claimed = book.ok(&dev, claim_next());
    assert_eq!(claimed["earlier_attempts"][0]["ended"], "answered");
    assert_eq!(claimed["notes"][0]["body"], "EUR");
    assert_eq!(claimed["notes"][0]["by_operator"], true);
    assert_eq!(claimed["notes"][0]["report_id"], claimed["last_report"]["report_id"]);
    book.ok(&dev, done(1));
    assert_eq!(book.refused(&operator(), answer(1, "USD")), WrongStage);
}

#[test]
fn an_answer_to_a_question_that_was_replaced_is_refused() {
    let (book, dev) = Book::with_claim();
    let first = book.ok(&dev, ask(1, "Keep the table?"));
    book.ok(&dev, claim(1));
    book.ok(&dev, ask(1, "Drop the table?"));
    let report_id = Some(text(&first["report_id"]));
    let stale = AnswerTask { task_id: "1".into(), report_id, text: "Yes".into() };
    assert_eq!(book.refused(&operator(), Command::AnswerTask(stale)), ReportNotCurrent);
    assert_eq!(book.refused(&operator(), answer(1, "Yes")), ReportNotCurrent);
}

#[test]
fn a_report_that_replaced_another_is_accepted_only_by_name() {
    let (book, dev) = Book::with_claim();
    book.ok(&dev, done(1));
    book.ok(&dev, claim(1));
    let report_id = Some(text(&book.ok(&dev, done(1))["report_id"]));
    assert_eq!(book.refused(&operator(), accept(1)), ReportNotCurrent);
    let named = DecideTask { task_id: "1".into(), report_id, ..DecideTask::default() };
    book.ok(&operator(), Command::AcceptTask(named));
    assert_eq!(book.sentence(1), "Accepted");
}

#[test]
fn only_an_operator_lifts_an_operators_rejecting_review() {
    let (book, dev) = Book::with_claim();
    let (report, qa) = (book.ok(&dev, done(1)), book.session("qa"));
    book.ok(&operator(), review(&report, Verdict::Reject));
    for verdict in [Verdict::Approve, Verdict::Reject] {
        assert_eq!(book.refused(&qa, review(&report, verdict)), OperatorOnly);
    }
    book.ok(&operator(), accept(1));
    assert_eq!(book.sentence(1), "Accepted in spite of an objection");
}

#[test]
fn anyone_adds_a_note_which_moves_nothing_and_can_be_erased() {
    let (book, dev) = Book::with_claim();
    let noted = book.ok(&book.session("qa"), note(1, "hunter2"));
    book.ok(&dev, done(1));
    book.ok(&operator(), accept(1));
    assert_eq!(book.ok(&operator(), note(1, "Shipped"))["stage"], "done");
    assert_eq!(book.task(1)["notes"][0]["body"], "hunter2");
    book.ok(&operator(), erase(&noted));
    let notes = &book.task(1)["notes"];
    assert_eq!([&notes[0]["body"], &notes[1]["body"]], [&Value::Null, &json!("Shipped")]);
}

#[test]
fn only_the_author_takes_a_report_back_and_only_before_its_review() {
    let (book, dev) = Book::with_claim();
    let (first, qa) = (book.ok(&dev, done(1)), book.session("qa"));
    assert_eq!(book.refused(&qa, claim(1)), WrongStage);
    assert_eq!(book.refused(&dev, claim_next()), NothingReady);
    let restarted = book.session("DEV");
    assert_eq!(book.ok(&restarted, claim(1))["earlier_attempts"][0]["ended"], "withdrawn");
    assert_eq!(book.refused(&qa, review(&first, Verdict::Approve)), ReportNotCurrent);
    assert_eq!(book.refused(&operator(), accept(1)), WrongStage);

    let second = book.ok(&restarted, done(1));
    book.ok(&qa, review(&second, Verdict::Reject));
    assert_eq!(book.sentence(1), "Says done, but its review rejects it: see line 3");
    assert_eq!(book.refused(&restarted, claim(1)), WrongStage);
}

#[test]
fn after_a_reopening_the_dependants_wait_again() {
    let (book, dev) = Book::with_claim();
    book.ok(&operator(), after(1));
    book.ok(&dev, done(1));
    assert_eq!(book.refused(&operator(), reopen(1)), WrongStage);
    book.ok(&operator(), accept(1));
    assert_eq!(book.ready(), [2]);
    assert_eq!(book.refused(&dev, reopen(1)), OperatorOnly);
    book.ok(&operator(), reopen(1));
    assert_eq!((book.ready(), book.sentence(2)), (vec![1], "Waits for task 1".into()));
    assert_eq!(book.task(1)["attempts"][0]["ended"], "reopened");

    for command in [claim(1), done(1)] {
        book.ok(&dev, command);
    }
    book.ok(&operator(), accept(1));
    for command in [claim(2), done(2)] {
        book.ok(&dev, command);
    }
    book.ok(&operator(), reopen(1));
    assert_eq!(book.sentence(2), "Says done, but it builds on task 1, which is not done");
}

#[test]
fn a_task_whose_attempts_keep_lapsing_is_passed_over_and_the_owner_is_told() {
    let book = Book::new();
    book.ok(&operator(), create("kills its workers"));
    book.ok(&operator(), create("harmless"));
    for worker in ["a", "b", "c"] {
        assert_eq!(book.ready(), [1, 2]);
        book.ok(&book.session(worker), claim_next());
        assert!(book.needs_you().is_empty());
        book.pass(30 * MINUTE_MS);
    }
    assert_eq!((book.ready(), book.needs_you()), (vec![2], vec![1]));
    assert!(book.sentence(1).starts_with("Stuck: 3 attempts in a row lapsed"));
    book.ok(&operator(), release(1));
    book.ok(&book.session("d"), claim_next());
    book.pass(30 * MINUTE_MS);
    assert_eq!(book.ready(), [1, 2]);
}

#[test]
fn a_replacement_is_shown_the_last_progress_and_a_retry_is_shown_the_same() {
    let (book, dev) = Book::with_claim();
    book.ok(&dev, report(1, None, "The parser is done"));
    book.ok(&dev, progress(1));
    book.pass(30 * MINUTE_MS);
    let next = book.session("next");
    for _ in 0..2 {
        let claimed = book.send(&next, Some("k"), claim_next()).unwrap();
        assert_eq!(claimed["last_report"]["body"], "The parser is done");
        book.ok(&next, report(1, None, "Half of the printer"));
    }
}

#[test]
fn the_descendants_of_a_blocked_or_cancelled_task_are_not_handed_out() {
    let (book, dev) = Book::with_claim();
    book.ok(&operator(), after(1));
    book.ok(&operator(), child_of(2));
    book.ok(&operator(), child_of(3));
    assert!(book.ready().is_empty());
    assert_eq!(book.sentence(4), "Waits, because its parent, task 3, is blocked");
    book.ok(&dev, done(1));
    book.ok(&operator(), accept(1));
    assert_eq!(book.ready(), [2, 3, 4]);

    book.ok(&dev, claim(2));
    book.ok(&dev, ask(2, "Is this still wanted?"));
    assert_eq!(book.refused(&dev, claim_next()), NothingReady);
    book.ok(&operator(), cancel(2));
    assert_eq!((book.ready(), book.needs_you()), (vec![], vec![3]));
    book.ok(&operator(), reopen(2));
    assert_eq!((book.ready(), book.needs_you()), (vec![2, 3, 4], vec![]));
}

#[test]
fn a_parent_that_waits_for_its_own_children_does_not_hold_them() {
    let book = Book::new();
    book.ok(&operator(), create("epic"));
    book.ok(&operator(), child_of(1));
    book.ok(&operator(), after(2));
    book.ok(&operator(), edit(1, 1, |task| task.after = vec!["3".into()]));
    assert_eq!(book.ready(), [2]);
}

#[test]
fn a_task_that_waits_for_a_cancelled_one_needs_the_owner() {
    let book = Book::new();
    book.ok(&operator(), create("one"));
    book.ok(&operator(), after(1));
    book.ok(&operator(), cancel(1));
    book.ok(&operator(), after(1));
    assert_eq!(book.needs_you(), [2, 3]);
    assert_eq!(book.sentence(2), "Stuck: it waits for task 1, which was cancelled");
}

#[test]
fn a_second_task_with_an_open_title_is_told_of_the_first() {
    let book = Book::new();
    let first = book.send(&book.session("a"), Some("a-1"), create("Fix the login")).unwrap();
    let second = book.send(&book.session("b"), Some("b-1"), create("fix the Login")).unwrap();
    assert_eq!(
        [&first["same_title_as"], &second["same_title_as"]],
        [&Value::Null, &first["task_id"]]
    );
    book.ok(&operator(), cancel(1));
    book.ok(&operator(), erase(&second));
    assert_eq!(book.ok(&operator(), create("Fix the login"))["same_title_as"], Value::Null);
}

#[test]
fn a_new_task_records_the_one_that_its_creator_holds() {
    let (book, dev) = Book::with_claim();
    book.ok(&dev, create("found on the way"));
    book.ok(&operator(), create("planned"));
    assert_eq!(book.task(2)["discovered_from"], book.task(1)["task_id"]);
    assert_eq!(book.task(3)["discovered_from"], Value::Null);
}

#[test]
fn a_link_can_be_changed_without_a_conflict_and_erased() {
    let (book, _) = Book::with_claim();
    let linked = book.ok(&operator(), edit(1, 1, |task| task.link = Some("ENG-7".into())));
    assert_eq!((&book.task(1)["link"], book.needs_you()), (&json!("ENG-7"), vec![]));
    book.ok(&operator(), erase(&linked));
    assert_eq!(book.task(1)["link"], Value::Null);
    assert!(book.flaws(None).is_empty());
    book.ok(&operator(), edit(1, 2, |task| task.body = Some("More".into())));
    assert_eq!(
        book.sentence(1),
        "dev is working on it, but the task was edited after it was claimed"
    );
}
