use proptest::prelude::*;
use tallybook_domain::projection::{ACTION_TYPES, Consumer};

use crate::harness::*;

const MARKER: &str = "s3cretMarker";

#[test]
fn only_an_operator_reads_raw_and_the_read_is_recorded() {
    let (book, dev) = Book::with_claim();
    let event = book.ok(&dev, action("my.type", json!({"exit_code": 1})));
    assert_eq!(book.last_event()["payload"], json!({}));
    assert_eq!(book.refused(&dev, raw(&event)), OperatorOnly);
    assert_eq!(book.ok(&operator(), raw(&event))["raw"], json!({"exit_code": 1}));
    assert_eq!(book.last_event()["event_type"], "raw.read");
    assert_eq!(book.refused(&dev, action("Task.created", json!({}))), InvalidInput);
}

#[test]
fn a_run_keeps_its_lease_and_ends_in_the_attempt_where_it_began() {
    let (book, dev) = Book::with_claim();
    let argv = vec!["/bin/make".to_owned()];
    let start = Command::StartRun(StartRun {
        argv: argv.clone(),
        names_a_program: true,
        ..StartRun::default()
    });
    let run = text(&book.ok(&dev, start)["event_id"]).parse().unwrap();
    for _ in 0..4 {
        book.pass(25 * MINUTE_MS);
        assert!(book.ready().is_empty());
        book.ok(&dev, Command::KeepAlive { run });
    }
    book.ok(&operator(), release(1));
    book.ok(&dev, claim(1));
    assert_eq!(book.refused(&dev, Command::KeepAlive { run }), LeaseNotHeld);
    let end = FinishRun { argv, ..end_of(run, 2) };
    book.ok(&dev, Command::FinishRun(end.clone()));
    assert_eq!(book.refused(&Origin::operator("you"), Command::FinishRun(end.clone())), NotFound);
    assert_eq!(book.ok(&dev, Command::FinishRun(end))["disposition"], "reused");
    assert_eq!(book.last_event()["projected_summary"], "command run: make, failed, exit 2");
    assert_eq!(book.task(1)["attempts"][0]["observed_actions"], 1);
    assert_eq!(book.task(1)["attempts"][1]["observed_actions"], 0);
}

/// A field name, registered or not.
const NAME: &str = "ok|code|model|tool|program|path|usage|input_tokens|[a-z]{1,4}";

/// The marker, as a key or a value, at least one level down.
fn buried_marker() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!([MARKER])),
        Just(json!({MARKER: 1})),
        NAME.prop_map(|name| json!({name: MARKER}))
    ];
    leaf.prop_recursive(4, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..3).prop_map(Value::from),
            prop::collection::vec((NAME, inner), 1..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_marker_outside_the_registered_fields_is_only_in_raw(
        name in NAME,
        buried in buried_marker(),
        action_type in prop::option::of(prop::sample::select(ACTION_TYPES.to_vec())),
    ) {
        let (book, dev) = Book::with_claim();
        let payload = json!({name: buried, "stderr": MARKER, "exit_code": 3});
        let event = book.ok(&dev, match action_type {
            Some(known) => action(known, payload.clone()),
            None => skill(SkillLevel::Invoked, payload.clone()),
        });
        for &consumer in Consumer::ALL {
            let shown = json!(book.events(ActivityFilter { consumer, ..Default::default() })).to_string();
            prop_assert!(!shown.contains(MARKER) && shown.contains("failed, exit 3"));
        }
        prop_assert!(book.records().iter().all(|record| !record.entry.contains(MARKER)));
        prop_assert_eq!(&book.ok(&operator(), raw(&event))["raw"], &payload);
    }
}
