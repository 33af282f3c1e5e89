//! Searching tasks and events.

use tallybook_domain::place::Place;
use tallybook_domain::projection::Consumer;
use tallybook_domain::query::EventSearch;

use crate::harness::*;

#[test]
fn a_search_finds_what_a_person_means() {
    let book = Book::new();
    book.ok(&operator(), create("Fix the login test"));
    book.ok(&operator(), create("Café menu"));
    book.ok(&operator(), create_with(|it| it.link = Some("https://example.org/issues/412".into())));
    book.ok(&operator(), create_with(|it| it.body = Some("Answers 404, in 2027".into())));
    (5..=14).for_each(|_| drop(book.ok(&operator(), create("other"))));
    let mut dev = book.session("dev");
    dev.place =
        Some(Place { worktree: "/w".into(), branch: Some("feat/oauth".into()), head: None });
    book.ok(&dev, claim(5));
    for (words, found) in [
        ("login FIX", &[1][..]),
        ("fix menu", &[]),
        ("cafe", &[2]),
        ("CAFE\u{301}", &[2]),
        ("#14", &[14]),
        ("7", &[7]),
        ("#412", &[3]),
        ("example.org/issues/412", &[3]),
        ("404", &[4]),
        ("oauth", &[5]),
        ("task-20270102-006", &[6]),
    ] {
        let filter = TaskFilter { search: Some(words.into()), ..TaskFilter::default() };
        assert_eq!(book.list(filter), found, "{words}");
    }
}

#[test]
fn older_events_are_reached_by_task_agent_and_failure() {
    let (book, dev) = Book::with_claim();
    let failure = event_id(&book.ok(&dev, action("command.run", json!({"exit_code": 1}))));
    let qa = book.session("qa");
    (0..51).for_each(|_| drop(book.ok(&qa, action("command.run", json!({"exit_code": 0})))));
    let seqs = |task: Option<&str>, agent: Option<&str>, failed| {
        let (task_id, agent, consumer) =
            (task.map(Into::into), agent.map(Into::into), Consumer::ActivityApi);
        let mut search = EventSearch { task_id, agent, failed, before: None, consumer, limit: 2 };
        let mut seqs = Vec::new();
        loop {
            let page = book.read().older_events(search.clone()).unwrap();
            seqs.extend(page.events.iter().map(|event| event.seq));
            search.before = page.next;
            if page.next.is_none() {
                return seqs;
            }
        }
    };
    assert_eq!(seqs(None, None, false), Vec::from_iter((1..=book.read().head()).rev()));
    assert_eq!(seqs(Some("1"), None, false), [4, 3, 1]);
    assert_eq!(seqs(None, Some("DEV"), false), [4, 3]);
    assert_eq!(seqs(None, None, true), [failure.seq()]);
    assert_eq!(seqs(Some("1"), Some("dev"), true), [failure.seq()]);
    assert!(seqs(None, Some("qa"), true).is_empty());
}
