//! What holds after any sequence of commands, refused ones included.

use proptest::prelude::*;
use tallybook_domain::Class;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Situation;

use crate::harness::*;

fn command(book: &Book, kind: u8, task: u64, other: u64) -> Command {
    let revision = book.task(task)["revision"].as_u64().unwrap() as u32;
    match kind {
        0 => create_with(|new| new.after = vec![task.to_string()]),
        1 => edit(task, revision, |set| set.after = vec![other.to_string()]),
        2 => edit(task, revision, |set| {
            (set.priority, set.to) = (Some(Priority::ALL[other as usize]), Some(other.to_string()));
        }),
        3 => release(task),
        4 => reject(task),
        5 if other == 1 => cancel(task),
        5 if other == 2 => Command::EndSession {},
        5 => archive(task),
        6 => action("tool.call", json!({})),
        7 | 8 => accept(task),
        9 => claim_next(),
        10..=12 => claim(task),
        13 => ask(task, "Why?"),
        14 => answer(task, "Because"),
        15 => reopen(task),
        _ => done(task),
    }
}

fn check_lists_and_holders(book: &Book) {
    let (now, cards) = (book.read().now(), book.cards(TaskFilter::default(), usize::MAX));
    let is_ready = |card: &&TaskCard| {
        let after = book.read().task(&card.task_id.to_string()).unwrap().after;
        let lapsed = card.stage == Stage::Active
            && card.expires_at.unwrap() <= now
            && card.situation != Situation::Stuck;
        (card.stage == Stage::Inbox || lapsed)
            && after.iter().all(|id| cards[id.number as usize - 1].stage.is_finished())
    };
    let mut ready: Vec<_> = cards.iter().filter(is_ready).collect();
    ready.sort_by_key(|card| card.priority);
    assert_eq!(book.ready(), Vec::from_iter(ready.iter().map(|card| card.task_id.number)));

    let listed = gather(|each| book.read().listed_tasks(&TaskFilter::default(), usize::MAX, each));
    let as_json = cards.iter().map(|card| serde_json::to_string(card).unwrap());
    assert_eq!(Vec::from_iter(listed.iter().map(|it| it.card.clone())), Vec::from_iter(as_json));

    let status = book.read().status().unwrap();
    let mut needy: Vec<_> = cards.iter().filter(|it| it.situation.needs_owner()).cloned().collect();
    needy.sort_by_key(|card| (card.situation, card.priority));
    assert_eq!(status.needs_you, needy);
    for (&stage, &count) in &status.counts {
        assert_eq!(cards.iter().filter(|card| card.stage == stage).count() as u64, count);
    }

    let sessions = gather(|each| book.read().sessions(each));
    for card in &cards {
        let holders = sessions.iter().filter(|it| it.task_id == Some(card.task_id));
        assert_eq!(Vec::from_iter(holders.map(|it| it.session_id)), card.session_id.as_slice());
        assert_eq!(card.session_id.is_some(), card.stage == Stage::Active);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn derived_state_agrees_with_the_rules_and_the_journal(
        steps in prop::collection::vec((0..4_usize, 0..19_u8, 1..4_u64, 1..4_u64, -2..12_i64), 20..70),
    ) {
        let book = Book::new();
        let actors = [operator(), book.session("a"), book.session("b"), book.session("c")];
        for _ in 0..3 {
            book.ok(&operator(), create("task"));
        }
        for (actor, kind, task, other, minutes) in steps {
            book.pass(minutes * MINUTE_MS);
            if let Err(error) = book.send(&actors[actor], None, command(&book, kind, task, other)) {
                prop_assert_ne!(error.code.class(), Class::Store, "{}", error);
            }
            check_lists_and_holders(&book);
        }
        prop_assert_eq!(book.flaws(None), []);
    }
}
