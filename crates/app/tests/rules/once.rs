//! Commands that run only once, and whether one is still alive.

use crate::harness::*;

fn free(id: &str) -> Option<KeyLock> {
    Some(KeyLock { id: id.into(), contended: false })
}

fn held() -> Option<KeyLock> {
    Some(KeyLock { id: "any".into(), contended: true })
}

/// Each `process` is another try under the one key.
fn deploy(
    book: &Book,
    who: &Origin,
    process: &str,
    key_lock: Option<KeyLock>,
) -> tallybook_domain::Result<Value> {
    let run = StartRun { key_lock, owner: Some(process.into()), ..start("deploy") };
    book.send(who, Some("k"), Command::StartRun(run))
}

fn resolve(happened: bool, key_lock: Option<KeyLock>) -> Command {
    Command::ResolveEffect(ResolveEffect { effect: "k".into(), happened, key_lock })
}

#[test]
fn a_keyed_run_happens_once() {
    let (book, dev) = Book::with_claim();
    assert_eq!(deploy(&book, &dev, "1", free("here")).unwrap()["exit_code"], Value::Null);
    assert_eq!(deploy(&book, &dev, "2", held()).unwrap_err().code, EffectInProgress);
    assert_eq!(book.refused(&operator(), resolve(false, held())), EffectInProgress);
    assert_eq!(deploy(&book, &dev, "3", free("here")).unwrap_err().code, EffectUnknown);

    book.ok(&operator(), resolve(false, free("here")));
    let again = deploy(&book, &dev, "4", free("here")).unwrap();
    assert_eq!(again["disposition"], "created");
    book.ok(&dev, finish(&again, 7));
    let retry = deploy(&book, &book.session("restarted"), "5", held()).unwrap();
    assert_eq!((&retry["disposition"], &retry["exit_code"]), (&json!("reused"), &json!(7)));
    assert_eq!(book.refused(&operator(), resolve(false, free("here"))), InvalidInput);
    assert_eq!(book.flaws(None), []);
}

#[test]
fn where_its_lock_cannot_be_seen_a_run_is_alive_while_its_heartbeats_come() {
    for elsewhere in [free("elsewhere"), None] {
        let (book, dev) = Book::with_claim();
        let run = event_id(&deploy(&book, &dev, "1", free("here")).unwrap());
        for _ in 0..3 {
            book.pass(MINUTE_MS - 1);
            let retry = deploy(&book, &dev, "2", elsewhere.clone());
            assert_eq!(retry.unwrap_err().code, EffectInProgress);
            assert_eq!(
                book.refused(&operator(), resolve(false, elsewhere.clone())),
                EffectInProgress
            );
            book.ok(&dev, Command::KeepAlive { run });
        }
        book.pass(MINUTE_MS);
        assert_eq!(deploy(&book, &dev, "2", elsewhere).unwrap_err().code, EffectUnknown);
        assert_eq!(deploy(&book, &dev, "2", held()).unwrap_err().code, EffectInProgress);
    }
}

#[test]
fn an_end_that_comes_after_a_resolution_is_recorded_and_answers_retries() {
    for happened in [true, false] {
        let (book, dev) = Book::with_claim();
        let started = deploy(&book, &dev, "1", free("here")).unwrap();
        book.pass(MINUTE_MS);
        book.ok(&operator(), resolve(happened, None));
        assert_eq!(book.ok(&dev, finish(&started, 7))["disposition"], "created");
        assert_eq!(book.ok(&dev, finish(&started, 7))["disposition"], "reused");
        assert_eq!(deploy(&book, &dev, "2", None).unwrap()["exit_code"], 7);
        assert_eq!(book.task(1)["attempts"][0]["unfinished_runs"], 0);
        assert_eq!(book.flaws(None), []);
    }
}

#[test]
fn a_heartbeat_from_a_clock_that_was_ahead_does_not_keep_a_run_alive() {
    let (book, dev) = Book::with_claim();
    book.pass(YEAR_MS);
    deploy(&book, &dev, "1", None).unwrap();
    book.pass(-YEAR_MS);
    assert_eq!(deploy(&book, &dev, "2", None).unwrap_err().code, EffectInProgress);
    book.pass(MINUTE_MS);
    assert_eq!(deploy(&book, &dev, "2", None).unwrap_err().code, EffectUnknown);
}
