//! What a token may do, and as whom.

use tallybook_domain::access::hash_of;
use tallybook_domain::request::Scope;
use tallybook_domain::session::EvidenceSource;

use crate::harness::*;

/// A client that asks for all the trust there is.
fn bearer(book: &Book, name: &str, scope: Scope) -> Origin {
    let hash = hash_of(name);
    book.ok(
        &operator(),
        Command::CreateToken(CreateToken { name: name.into(), scopes: vec![scope], hash }),
    );
    Origin { token: Some(hash), records_as: EvidenceSource::WrappedRun, ..operator() }
}

fn session_of(book: &Book, client: &Origin, agent: &str) -> Origin {
    let start = StartSession { agent: agent.into(), ..StartSession::default() };
    client.clone().in_session(text(&book.ok(client, Command::StartSession(start))["session_id"]))
}

#[test]
fn a_token_does_only_what_its_scope_allows_until_it_is_revoked() {
    let book = Book::new();
    let [read, write, raws, boss] = [Scope::Read, Scope::Write, Scope::Raw, Scope::Operator]
        .map(|scope| bearer(&book, scope.as_str(), scope));
    assert_eq!(book.refused(&read, create("a")), InsufficientScope);
    assert_eq!(book.refused(&raws, create("a")), InsufficientScope);
    let created = book.ok(&write, create("a"));
    assert_eq!(book.last_event()["binding_reason"], "api_client");
    assert_eq!(book.refused(&boss, raw(&created)), InsufficientScope);
    book.ok(&raws, raw(&created));
    let revoke = Command::RevokeToken { name: "write".into() };
    assert_eq!(book.refused(&boss, revoke.clone()), InsufficientScope);
    book.ok(&operator(), revoke);
    assert_eq!(book.refused(&write, create("a")), Unauthorized);
    assert_eq!(book.flaws(None), []);
}

#[test]
fn the_token_is_the_caller_and_the_author() {
    let book = Book::new();
    let (ours, theirs) = (bearer(&book, "a", Scope::Operator), bearer(&book, "b", Scope::Write));
    book.ok(&ours, create("one"));
    let dev = session_of(&book, &ours, "dev");
    let stolen = Origin { session: dev.session.clone(), ..theirs.clone() };
    assert_eq!(
        book.send(&stolen, None, claim(1)).unwrap_err().details["reason"],
        "session_caller_mismatch"
    );
    book.ok(&dev, claim(1));
    let approve = review(&book.ok(&dev, done(1)), Verdict::Approve);
    assert_eq!(book.refused(&session_of(&book, &ours, "qa"), approve.clone()), SelfReview);
    assert_eq!(book.refused(&ours, approve.clone()), SelfReview);
    assert_eq!(book.refused(&theirs, approve.clone()), OperatorOnly);
    book.ok(&session_of(&book, &theirs, "qa"), approve);
}

#[test]
fn only_the_host_scope_makes_evidence_observed() {
    let book = Book::new();
    for (scope, record, run) in [
        (Scope::Write, "self_reported", "self_reported"),
        (Scope::Host, "sdk_tool_call", "wrapped_run"),
    ] {
        let dev = session_of(&book, &bearer(&book, scope.as_str(), scope), "dev");
        assert_eq!(book.ok(&dev, action("tool.call", json!({})))["evidence_source"], record);
        book.ok(
            &dev,
            Command::StartRun(StartRun { argv: vec!["ls".into()], ..StartRun::default() }),
        );
        assert_eq!(book.last_event()["evidence_source"], run);
    }
}

#[test]
fn a_remote_run_is_alive_while_it_keeps_saying_so() {
    let (book, dev) = Book::with_claim();
    let deploy = |owner: &str| {
        let start = StartRun {
            argv: vec!["deploy".into()],
            owner: Some(owner.into()),
            ..StartRun::default()
        };
        book.send(&dev, Some("k"), Command::StartRun(start))
    };
    let run = text(&deploy("first").unwrap()["event_id"]).parse().unwrap();
    assert_eq!(deploy("first").unwrap()["exit_code"], Value::Null, "a lost reply");
    book.pass(50_000);
    book.ok(&dev, Command::KeepAlive { run });
    book.pass(50_000);
    assert_eq!(deploy("second").unwrap_err().code, EffectInProgress);
    book.pass(MINUTE_MS);
    assert_eq!(deploy("second").unwrap_err().code, EffectUnknown);
}

#[test]
fn requests_and_answers_survive_the_wire() {
    let (book, dev) = Book::with_claim();
    for command in [
        edit(1, 1, |it| it.body = Some("b".into())),
        claim(1),
        action("tool.call", json!({"ok": true})),
        done(1),
    ] {
        let request = Request { command, key: None, origin: dev.clone() };
        let sent: Request = serde_json::from_value(json!(request)).unwrap();
        assert_eq!(sent.command, request.command);
        let outcome = wait(book.ledger.execute(request)).unwrap();
        assert_eq!(serde_json::from_value(json!(outcome)).ok(), Some(outcome));
    }
    book.ok(&operator(), accept(1));
    let task = book.read().task("1").unwrap();
    assert_eq!(serde_json::from_value(json!(task)).ok(), Some(task));
}
