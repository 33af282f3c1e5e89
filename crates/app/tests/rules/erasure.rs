//! What an erasure takes, and what must never be kept where it cannot reach.

use tallybook_domain::place::Place;

use crate::harness::*;

const SECRET: &str = "hunter2";

fn all_that_is_shown(book: &Book) -> String {
    let skills = book.read().skills(None).unwrap();
    json!([book.events(ActivityFilter::default()), book.task(1), skills]).to_string()
}

#[test]
fn paths_and_the_names_of_branches_tools_and_skills_can_be_erased() {
    let book = Book::new();
    book.ok(&operator(), create_with(|task| task.checks = vec!["make".into()]));
    let place = Place { worktree: format!("/{SECRET}"), branch: Some(SECRET.into()), head: None };
    let dev = Origin { place: Some(place), ..book.session("dev") };
    let (claims, payload) = Default::default();
    let skill = RecordSkill { name: SECRET.into(), level: SkillLevel::Invoked, claims, payload };
    let mut events = [
        claim(1),
        action("file.edit", json!({"tool": SECRET, "path": SECRET, "program": SECRET})),
        Command::RecordSkill(skill),
        Command::StartRun(start("make")),
        done(1),
    ]
    .map(|command| book.ok(&dev, command))
    .to_vec();
    let (report_id, skills) = (text(&events[4]["report_id"]), vec![SECRET.into(), "lint".into()]);
    let review = SubmitReview { report_id, verdict: Verdict::Approve, skills, body: None };
    events.push(book.ok(&operator(), Command::Review(review)));
    assert!(book.records().iter().all(|record| !record.entry.contains(SECRET)));

    for event in &events {
        assert!(all_that_is_shown(&book).contains(SECRET));
        book.ok(&operator(), erase(event));
        assert_eq!(book.flaws(None), []);
    }
    assert!(!all_that_is_shown(&book).contains(SECRET));
    assert!(!format!("{:?}", book.store).contains(SECRET));
    let counts = json!({"skill": "[erased]", "configured": 0, "bound": 0, "invoked": 1, "result_verified": 2});
    assert_eq!(json!(book.read().skills(None).unwrap().skills), json!([counts]));
}

#[test]
fn a_claimed_session_is_kept_only_if_it_is_shaped_like_an_id() {
    let (book, _) = Book::with_claim();
    let unknown = "01ARZ3NDEKTSV4RRFFQ69G5FAV";
    for (claimed, shown) in [(unknown, json!(unknown)), (SECRET, Value::Null)] {
        let refusal = book.send(&operator().in_session(claimed), Some("k"), claim(1)).unwrap_err();
        assert_eq!(refusal.code, InvalidClaim);
        assert_eq!(book.last_event()["claimed_session_id"], shown);
    }
    assert!(!format!("{:?}", book.store).contains(SECRET));
}

#[test]
fn a_long_erasure_by_age_goes_in_steps_and_is_answered_as_one() {
    let (book, dev) = Book::with_claim();
    let record = Request { command: action("tool.call", json!(SECRET)), key: None, origin: dev };
    assert!(wait(book.ledger.execute_batch(vec![record; 2_100])).iter().all(Result::is_ok));
    book.pass(DAY_MS);
    for disposition in ["created", "reused"] {
        let answer = book.send(&operator(), Some("k"), erase_older_than(1)).unwrap();
        assert_eq!(
            (&answer["erased"], &answer["disposition"]),
            (&json!(2_100), &json!(disposition))
        );
    }
    let steps = book.events(ActivityFilter::default()).into_iter();
    assert_eq!(steps.filter(|event| event["event_type"] == "raw.erased").count(), 3);
    assert!(!format!("{:?}", book.store).contains(SECRET));
    assert_eq!(book.ok(&operator(), erase_older_than(1))["erased"], 0);
    assert_eq!(book.flaws(None), []);
}

#[test]
fn a_report_is_erased_along_with_its_late_try_but_not_with_another_under_its_key() {
    let (book, dev) = Book::with_claim();
    let report = |body: &str| {
        Command::Report(SubmitReport {
            task_id: "1".into(),
            body: Some(body.into()),
            ..SubmitReport::default()
        })
    };
    book.pass(30 * MINUTE_MS);
    book.ok(&book.session("rival"), claim(1));
    for body in ["harmless", SECRET] {
        assert_eq!(book.send(&dev, Some("k"), report(body)).unwrap_err().code, LeaseSuperseded);
    }
    book.pass(30 * MINUTE_MS);
    book.ok(&dev, claim(1));
    let accepted = book.send(&dev, Some("k"), report(SECRET)).unwrap();

    book.ok(&operator(), erase(&accepted));
    let stored = format!("{:?}", book.records());
    assert!(!stored.contains(SECRET) && stored.contains("harmless"));
    assert_eq!(book.flaws(None), []);
}
