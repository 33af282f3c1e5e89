//! Sessions that a host names, their subagents, and suspension.

use crate::harness::*;

fn hosted(id: &str, parent: Option<&str>) -> Origin {
    let host = HostSession { host: "h".into(), id: id.into(), parent: parent.map(Into::into) };
    Origin { host: Some(host), ..operator() }
}

fn named(agent: &str, origin: Origin) -> Origin {
    Origin { agent: Some(agent.into()), ..origin }
}

fn with_task() -> Book {
    let book = Book::new();
    book.ok(&operator(), create("one"));
    book
}

fn sessions(book: &Book) -> Vec<Value> {
    gather(|each| book.read().sessions(each)).iter().map(|it| json!(it)).collect()
}

const RESUME: Command = Command::ResumeSession {};
const SUSPEND: Command = Command::SuspendSession {};

#[test]
fn one_key_is_one_session_whoever_comes_first() {
    let book = with_task();
    let opened = book.ok(&hosted("a", None), RESUME);
    assert_eq!(book.ok(&hosted("a", None), RESUME)["disposition"], "reused");
    let claimed = book.ok(&named("dev", hosted("a", None)), claim(1));
    assert_eq!(claimed["session_id"], opened["session_id"]);
    book.ok(&hosted("a", None), action("tool.call", json!({})));
    assert_eq!(book.last_event()["agent_id"], "dev");
    assert_eq!(book.last_event()["attempt_id"], claimed["attempt_id"]);
    assert_eq!(sessions(&book).len(), 1);
    assert_eq!(book.flaws(None), []);
}

#[test]
fn a_refused_first_write_opens_nothing_and_no_host_is_an_operator() {
    let book = with_task();
    assert_eq!(book.refused(&hosted("a", None), claim(9)), NotFound);
    assert_eq!(book.refused(&hosted("a", None), raw(&book.last_event())), OperatorOnly);
}

#[test]
fn a_key_is_reused_by_the_session_however_it_is_named() {
    let book = with_task();
    let first = book.send(&hosted("a", None), Some("k"), claim(1)).unwrap();
    let by_id = operator().in_session(text(&first["session_id"]));
    assert_eq!(book.send(&by_id, Some("k"), claim(1)).unwrap()["lease_id"], first["lease_id"]);
    let other = book.send(&hosted("b", None), Some("k"), claim(1));
    assert_eq!(other.unwrap_err().code, SubmissionConflict);
}

#[test]
fn a_session_named_in_an_argument_must_be_of_the_same_agent() {
    let (book, dev) = Book::with_claim();
    let borrowing = |origin| Origin { claims_session: dev.session.clone(), ..origin };
    for origin in [hosted("a", None), named("qa", hosted("b", None))] {
        let refusal = book.send(&borrowing(origin), None, progress(1)).unwrap_err();
        assert_eq!(refusal.details["reason"], "session_agent_mismatch");
    }
    book.ok(&borrowing(named("dev", hosted("c", None))), progress(1));
}

#[test]
fn a_subagent_works_in_its_parents_attempt_and_cannot_judge_it() {
    let book = with_task();
    let (parent, child) = (hosted("a", None), hosted("a/1", Some("a")));
    let claimed = book.ok(&parent, claim(1));
    book.pass(29 * MINUTE_MS);
    book.ok(&child, action("tool.call", json!({})));
    let event = book.last_event();
    assert_eq!(event["attempt_id"], claimed["attempt_id"]);
    assert_ne!(event["session_id"], claimed["session_id"]);
    book.pass(29 * MINUTE_MS);
    assert!(book.ready().is_empty());
    assert_eq!(book.refused(&child, release(1)), LeaseNotHeld);

    let report = book.ok(&child, done(1));
    for author in [parent, child, hosted("a/2", Some("a")), hosted("a/1/1", Some("a/1"))] {
        assert_eq!(book.refused(&author, review(&report, Verdict::Approve)), SelfReview);
    }
    book.ok(&hosted("b", None), review(&report, Verdict::Approve));
}

#[test]
fn a_subagent_can_hold_a_task_of_its_own_for_its_parent_to_review() {
    let book = with_task();
    book.ok(&operator(), create("two"));
    let (parent, child) = (hosted("a", None), hosted("a/1", Some("a")));
    book.ok(&child, RESUME);
    book.ok(&parent, claim(1));
    book.ok(&child, claim(2));
    book.ok(&parent, review(&book.ok(&child, done(2)), Verdict::Approve));
    assert_eq!(sessions(&book)[1]["parent_session_id"], sessions(&book)[0]["session_id"]);
}

#[test]
fn a_suspended_holder_resumes_unless_a_claim_named_its_task() {
    let book = with_task();
    let (first, second) = (hosted("a", None), hosted("b", None));
    let claimed = book.ok(&first, claim(1));
    book.ok(&first, SUSPEND);
    assert_eq!(book.ok(&first, SUSPEND)["action_taken"], false);
    assert_eq!(book.refused(&second, claim_next()), NothingReady);
    book.ok(&first, RESUME);
    assert_eq!(book.refused(&second, claim(1)), LeaseHeld);
    assert_eq!(book.task(1)["current_attempt_id"], claimed["attempt_id"]);

    book.ok(&first, SUSPEND);
    book.ok(&second, claim(1));
    assert_eq!(book.send(&first, None, done(1)).unwrap_err().code, LeaseSuperseded);
}

#[test]
fn a_new_name_or_session_in_the_same_shell_is_still_the_author() {
    let book = with_task();
    let shell = hosted("a", None);
    let start = |agent: &str| {
        let start = StartSession { agent: agent.into(), ..StartSession::default() };
        text(&book.ok(&shell, Command::StartSession(start))["session_id"])
    };
    assert_eq!(start("dev"), start("DEV"));
    book.ok(&shell, claim(1));
    let report = book.ok(&shell, done(1));
    let other = operator().in_session(start("qa"));
    assert_eq!(book.refused(&other, review(&report, Verdict::Approve)), SelfReview);

    book.ok(&shell, Command::EndSession {});
    let refusal = book.send(&shell, None, claim_next()).unwrap_err();
    assert_eq!(refusal.details["reason"], "session_not_active");
    start("fresh");
    assert_eq!(book.refused(&shell, review(&report, Verdict::Approve)), SelfReview);
    assert_eq!(book.flaws(None), []);
}

fn stranger(origin: Origin) -> Origin {
    Origin { caller: "token:other".into(), ..origin }
}

#[test]
fn naming_another_callers_session_as_parent_gives_no_part_in_its_attempt() {
    let book = with_task();
    book.ok(&hosted("a", None), claim(1));
    assert_eq!(book.refused(&stranger(hosted("b", Some("a"))), done(1)), LeaseNotHeld);
    assert_eq!(book.task(1)["stage"], "active");
}

#[test]
fn an_ended_sessions_key_stays_its_callers() {
    let book = with_task();
    book.ok(&hosted("a", None), Command::EndSession {});
    let refusal = book.send(&stranger(hosted("a", None)), None, RESUME).unwrap_err();
    assert_eq!(refusal.details["reason"], "session_caller_mismatch");
    book.ok(&hosted("a", None), RESUME);
    book.ok(&hosted("a", None), claim(1));
}

#[test]
fn a_subagents_work_is_judged_only_by_kin_whom_the_host_names() {
    let book = with_task();
    let shell = Origin { host_is_shared: true, ..named("lead", hosted("a", None)) };
    let start = |agent: &str| {
        let start = StartSession { agent: agent.into(), ..StartSession::default() };
        let unnamed = Origin { agent: None, ..shell.clone() };
        text(&book.ok(&unnamed, Command::StartSession(start))["session_id"])
    };
    let (child, sibling) = (hosted("a/1", Some("a")), hosted("a/2", Some("a")));
    book.ok(&shell, RESUME);
    book.ok(&child, claim(1));
    let approve = review(&book.ok(&child, done(1)), Verdict::Approve);
    let unrelated = Origin { agent: None, session: book.session("qa").session, ..shell.clone() };
    let borrowing = Origin { session: unrelated.session.clone(), ..child.clone() };
    for judge in [shell.clone(), operator().in_session(start("own")), unrelated, borrowing] {
        assert_eq!(book.refused(&judge, approve.clone()), SelfReview);
    }
    let other_shell = Origin { host_is_shared: true, ..hosted("b", None) };
    for judge in [sibling, hosted("a", None), other_shell] {
        book.ok(&judge, approve.clone());
    }

    book.ok(&operator(), create("two"));
    let started = operator().in_session(start("dev"));
    book.ok(&started, claim(2));
    let approve = review(&book.ok(&started, done(2)), Verdict::Approve);
    assert_eq!(book.refused(&child, approve), SelfReview);
}
