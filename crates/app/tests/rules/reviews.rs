use tallybook_domain::session::Sessionless;

use crate::harness::*;

#[test]
fn no_session_of_the_author_may_judge() {
    let (book, dev) = Book::with_claim();
    let report = book.ok(&dev, done(1));
    for author in [dev, book.session("DEV")] {
        for command in [review(&report, Verdict::Approve), accept(1), reject(1)] {
            assert_eq!(book.refused(&author, command), SelfReview);
        }
    }
}

/// A new session of `agent`, by the way in that `door` names.
fn enter(book: &Book, door: &str, agent: &str) -> Origin {
    let shell = Origin { sessionless: Sessionless::ApiClient, ..operator() };
    let start = |shell: Origin| {
        let start = StartSession { agent: agent.into(), ..StartSession::default() };
        let session = text(&book.ok(&shell, Command::StartSession(start))["session_id"]);
        shell.in_session(session)
    };
    match door {
        "operator" => book.session(agent),
        "keyless" => start(shell),
        "another user" => start(Origin { caller: "user:other".into(), ..shell }),
        host => {
            let host = HostSession { host: host.into(), id: agent.into(), parent: None };
            Origin { host: Some(host), ..shell }
        }
    }
}

#[test]
fn a_session_that_could_be_the_authors_may_not_judge() {
    let doors = ["operator", "keyless", "another user", "mcp", "cursor", "gemini", "codex"];
    for (author, judge) in doors.iter().flat_map(|&author| doors.map(|judge| (author, judge))) {
        let book = Book::new();
        book.ok(&operator(), create("Work"));
        let dev = enter(&book, author, "dev");
        book.ok(&dev, claim(1));
        let approve = review(&book.ok(&dev, done(1)), Verdict::Approve);
        let refusal = book.send(&enter(&book, judge, "qa"), None, approve).err().map(|it| it.code);
        let may_be_one = match (author, judge) {
            ("another user", judge) => judge == "another user",
            (_, "keyless") | ("keyless", "gemini") | ("mcp", "cursor") | ("cursor", "mcp") => true,
            _ => false,
        };
        assert_eq!(refusal, may_be_one.then_some(SelfReview), "{judge} judging {author}");
    }
}

#[test]
fn a_session_accepts_only_when_the_latest_review_approves() {
    let (book, dev) = Book::with_claim();
    let (report, qa) = (book.ok(&dev, done(1)), book.session("qa"));
    assert_eq!(book.refused(&qa, accept(1)), ReviewRequired);
    book.ok(&qa, review(&report, Verdict::Approve));
    book.ok(&qa, review(&report, Verdict::Reject));
    book.ok(&qa, Command::Eval(SubmitEval { subject: "1".into(), body: None }));
    assert_eq!(book.refused(&qa, accept(1)), ReviewRequired);
    book.ok(&qa, review(&report, Verdict::Approve));
    assert_eq!(book.ok(&qa, accept(1))["stage"], "done");
}

#[test]
fn a_rejection_tells_the_next_attempt_why_and_retires_the_report() {
    let (book, dev) = Book::with_claim();
    let report = book.ok(&dev, done(1));
    book.ok(&book.session("qa"), review(&report, Verdict::Reject));
    book.ok(&operator(), reject(1));
    assert_eq!(book.task(1)["reviews"][1]["verdict"], "reject");
    assert_eq!(book.ok(&dev, claim(1))["earlier_attempts"][0]["reason"], "see line 3");
    book.ok(&dev, done(1));
    assert_eq!(book.refused(&operator(), review(&report, Verdict::Approve)), ReportNotCurrent);
}
