use tallybook_domain::Code;
use tallybook_ports::StoreError;

use crate::harness::*;
use crate::wrapper::{Layers, MockGate, wrapped};

/// The refusals of a create, a cancel of no task and a keyed create, and the entries that remain.
fn batch_through(gate: MockGate) -> (Vec<Option<Code>>, usize) {
    let (book, _) =
        wrapped(MemoryStore::default(), Layers { gate: Some(gate), ..Layers::default() });
    let keyed = Request { key: Some("k".into()), ..by_operator(create("b")) };
    let batch = vec![by_operator(create("a")), by_operator(cancel(9)), keyed];
    let answers = wait(book.ledger.execute_batch(batch));
    (answers.into_iter().map(|it| it.err().map(|error| error.code)).collect(), book.records().len())
}

fn broken() -> Result<(), StoreError> {
    Err(StoreError::unavailable("reach the disk", "it is gone"))
}

#[test]
fn a_batch_commits_once_and_a_refusal_concerns_only_its_request() {
    let mut gate = MockGate::new();
    gate.expect_get().returning(|_| Ok(()));
    gate.expect_commit().once().returning(|| Ok(()));
    assert_eq!(batch_through(gate), (vec![None, Some(NotFound), None], 2));
}

#[test]
fn a_failed_commit_answers_the_whole_batch() {
    let mut gate = MockGate::new();
    gate.expect_get().returning(|_| Ok(()));
    gate.expect_commit().once().returning(broken);
    assert_eq!(batch_through(gate), (vec![Some(StoreUnavailable); 3], 0));
}

#[test]
fn a_failed_look_up_answers_the_whole_batch_and_commits_nothing() {
    let mut gate = MockGate::new();
    gate.expect_get().returning(|key| if key == "key/k" { broken() } else { Ok(()) });
    gate.expect_commit().never();
    assert_eq!(batch_through(gate), (vec![Some(StoreUnavailable); 3], 0));
}

#[test]
fn a_damaged_task_fails_only_the_requests_that_read_it() {
    let book = Book::new();
    ["one", "two"].iter().for_each(|title| drop(book.ok(&operator(), create(title))));
    let changes = [("task/000000000001".to_owned(), Some("not JSON".to_owned()))].into();
    plant(&book.store, tallybook_ports::Batch { changes, ..Default::default() });
    let batch = [create("three"), cancel(1), cancel(2)].map(by_operator);
    let answers = wait(book.ledger.execute_batch(batch.into()));
    let codes: Vec<_> = answers.into_iter().map(|it| it.err().map(|error| error.code)).collect();
    assert_eq!((codes, book.records().len()), (vec![None, Some(StoreDamaged), None], 4));
}
