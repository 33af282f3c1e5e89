use crate::harness::*;

#[test]
fn an_invalid_claim_is_kept_with_its_reason_and_moves_nothing() {
    let (book, dev) = Book::with_claim();
    book.ok(&operator(), create("two"));
    let ended = book.session("old");
    book.ok(&ended, Command::EndSession {});
    let threaded =
        book.start(StartSession { agent: "t".into(), role: None, thread: Some("a".into()) });
    let (none, before) = (Claims::default, book.task(1));
    book.pass(MINUTE_MS);
    for (who, claims, reason) in [
        (operator(), none(), "session_missing"),
        (operator().in_session("01ARZ3NDEKTSV4RRFFQ69G5FAV"), none(), "session_not_registered"),
        (Origin { caller: "you".into(), ..dev.clone() }, none(), "session_caller_mismatch"),
        (dev.clone(), Claims { agent: Some("qa".into()), ..none() }, "session_agent_mismatch"),
        (ended, none(), "session_not_active"),
        (dev, Claims { task_id: Some("2".into()), ..none() }, "session_task_mismatch"),
        (threaded, Claims { thread: Some("b".into()), ..none() }, "session_thread_mismatch"),
    ] {
        let record =
            RecordAction { action_type: "tool.call".into(), claims, payload: json!({}).into() };
        let error = book.send(&who, None, Command::RecordAction(record)).unwrap_err();
        assert_eq!((error.code, &error.details["reason"]), (InvalidClaim, &json!(reason)));
        let event = book.last_event();
        assert_eq!(event["binding_reason"], reason);
        assert_eq!(event["session_id"], Value::Null);
        assert_eq!(event["claimed_session_id"], json!(who.session));
    }
    assert_eq!(book.task(1), before);
}

#[test]
fn ending_a_session_releases_its_task() {
    let (book, dev) = Book::with_claim();
    book.ok(&dev, Command::EndSession {});
    assert_eq!(book.task(1)["stage"], "inbox");
    assert_eq!(book.send(&dev, None, claim(1)).unwrap_err().code, InvalidClaim);
}

#[test]
fn sessions_of_one_millisecond_are_listed_oldest_first() {
    let book = Book::new();
    let started: Vec<_> = (0..20).map(|_| book.session("dev").session.unwrap()).collect();
    let listed = gather(|each| book.read().sessions(each));
    assert_eq!(Vec::from_iter(listed.iter().map(|it| it.session_id.to_string())), started);
}

#[test]
fn a_key_gives_another_caller_neither_a_session_nor_its_lease() {
    let (book, dev) = Book::with_claim();
    let start = Command::StartSession(StartSession { agent: "qa".into(), ..Default::default() });
    for (key, who, command) in [("start", operator(), start), ("claim", dev, claim(1))] {
        book.send(&who, Some(key), command.clone()).unwrap();
        let other = Origin { caller: "you".into(), ..who };
        let error = book.send(&other, Some(key), command).unwrap_err();
        assert_eq!(error.details["fields"], json!(["caller"]));
    }
}
