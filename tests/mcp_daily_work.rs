//! The status, questions, notes and handovers, as agents meet them. Every fact is looked for in the
//! JSON, since some hosts show a model nothing else.

use serde_json::{Value, json};

use crate::mcp::Server;
use crate::mcp_gate::{commit, gated_project};
use crate::remote::machine;
use crate::support::{TestEnv, list, text};

/// Makes two tests of each `fn(&TestEnv)`: one beside the store, and one through a server.
macro_rules! near_and_far {
    ($($scenario:ident),+ $(,)?) => {
        $(mod $scenario {
            use super::*;

            #[test]
            fn locally() {
                $scenario(&TestEnv::with_ledger("sqlite"), |owner, _| owner.clone());
            }

            #[test]
            fn through_a_server() {
                let owner = TestEnv::with_ledger("sqlite");
                let server = crate::server::Server::start(&owner, "");
                $scenario(&owner, |owner, name| machine(owner, &server.url, name, "host"));
            }
        })+
    };
}

near_and_far!(
    a_question_reaches_the_owner_and_its_answer_the_next_claim,
    a_task_tells_where_it_came_from_and_of_its_twin,
);

fn steps(reply: &Value) -> String {
    list(&reply["next_steps"]).iter().map(text).collect::<Vec<_>>().join("\n")
}

fn a_question_reaches_the_owner_and_its_answer_the_next_claim(
    owner: &TestEnv,
    shell_of: impl Fn(&TestEnv, &str) -> TestEnv,
) {
    let [at_dev, at_lead] = ["dev", "lead"].map(|name| shell_of(owner, name));
    let mut dev = Server::start(&at_dev, "--agent dev");
    let mut lead = Server::start(&at_lead, "--agent lead");
    owner.create("Prices");
    let ask = |dev: &mut Server, question: &str| {
        let claim = dev.call("task_claim", json!({"task_id": 1}), None);
        let report = json!({"task_id": 1, "outcome": "blocked", "body": question});
        (claim, dev.ok("report", report))
    };
    let (_, first) = ask(&mut dev, "Which currency?");
    assert!(steps(&first).contains("Your question now waits for the user"), "{first}");
    for (tool, name) in [("status", "needs_you"), ("task_list", "tasks")] {
        let (reply, said) = lead.call(tool, json!({}), None);
        assert_has!(reply[name][0], {"situation": "question", "sentence": "Asks: Which currency?"});
        assert!(said.contains("] Prices\n  Asks: Which currency?"), "{said}");
    }

    owner.ok("task answer 1 Euros");
    let ((claim, said), _) = ask(&mut dev, "With tax?");
    assert_has!(claim["last_report"], {"body": "Which currency?"});
    assert_has!(claim["notes"][0], {"body": "Euros", "report_id": first["report_id"]});
    assert_has!(claim["earlier_attempts"][0], {"ended": "answered"});
    assert!(said.contains("> Which currency?\nAnswer ") && said.contains("\n> Euros"), "{said}");

    let late = json!({"task_id": 1, "text": "Euros", "report_id": first["report_id"]});
    lead.fails("task_answer", late, "report_not_current");
    assert_has!(lead.ok("task_answer", json!({"task_id": 1, "text": "No"})), {"stage": "inbox"});
    dev.ok("task_note", json!({"task_id": 1, "text": "See prices.py"}));
    let (shown, said) = lead.call("task_show", json!({"task_id": 1}), None);
    let notes: Vec<_> = list(&shown["notes"]).iter().map(|it| text(&it["body"])).collect();
    assert_eq!((notes, &shown), (vec!["Euros", "No", "See prices.py"], &owner.show("1")));
    assert!(said.contains("by agent dev\n> See prices.py"), "{said}");
    let status = lead.ok("status", json!({}));
    assert_has!(status, {"needs_you": [], "ready": owner.json("task list --ready")["tasks"]});
}

fn a_task_tells_where_it_came_from_and_of_its_twin(
    owner: &TestEnv,
    shell_of: impl Fn(&TestEnv, &str) -> TestEnv,
) {
    let shell = shell_of(owner, "dev");
    let mut dev = Server::start(&shell, "--agent dev");
    let (held, older) = (owner.create("Prices"), owner.create("'Round the totals'"));
    dev.ok("task_claim", json!({"task_id": held}));
    let twin = json!({"title": "Round the totals", "key": "k", "link": "SHOP-41"});
    let made = dev.ok("task_create", twin);
    assert_has!(made, {"same_title_as": older});
    assert!(steps(&made).contains(&format!("has this title already: {older}")), "{made}");
    let (shown, said) = dev.call("task_show", json!({"task_id": 3}), None);
    assert_has!(shown, {"discovered_from": held, "link": "SHOP-41"});
    assert!(said.contains("link: SHOP-41]") && said.contains(&format!("Found during: {held}")));
    let found = dev.ok("task_list", json!({"search": "shop-41"}));
    assert_eq!(list(&found["tasks"]).len(), 1, "{found}");
    assert_has!(found["tasks"][0], {"task_id": made["task_id"]});
}

#[test]
fn an_author_takes_its_task_back_and_the_next_task_is_told_where_the_work_lies() {
    let env = gated_project();
    env.create("Polish --after 1");
    let mut dev = Server::start(&env, "--agent dev");
    let done = || json!({"task_id": 1, "outcome": "done"});
    dev.ok("task_claim", json!({"task_id": 1}));
    let hasty = dev.ok("report", done());
    assert!(steps(&hasty).contains("take the task back with task_claim"), "{hasty}");
    let again = dev.ok("task_claim", json!({"task_id": 1}));
    assert_has!(again["earlier_attempts"][0], {"ended": "withdrawn"});
    commit(&env, "echo fixed >app.txt");
    env.ok(text(&again["run_before_report"]).strip_prefix("tallybook ").unwrap());
    let second = dev.ok("report", done());
    assert_has!(dev.ok("status", json!({}))["ready_to_accept"][0], {"situation": "proven"});
    env.ok(&format!("task accept 1 --report {}", text(&second["report_id"])));

    let (claim, said) = dev.call("task_claim", json!({"next": true}), None);
    let head = env.sh("git rev-parse HEAD").exits(0).stdout;
    assert_has!(claim["builds_on"][0], {"title": "Fix", "branch": "work", "head": head.trim()});
    assert!(said.contains(&format!(" on work at {head:.12}: Fix")), "{said}");
}

#[test]
fn a_handover_is_bounded_and_its_texts_can_be_read_to_their_end() {
    let env = TestEnv::with_ledger("sqlite");
    let long = "é".repeat(1_500);
    env.create("Work");
    let [mut first, mut second] = ["--agent a", "--agent b"].map(|it| Server::start(&env, it));
    first.ok("task_claim", json!({"task_id": 1}));
    first.ok("report", json!({"task_id": 1, "progress": true, "body": long}));
    for _ in 0..6 {
        first.ok("task_note", json!({"task_id": 1, "text": long}));
    }
    env.ok("task release 1");
    let claim = second.ok("task_claim", json!({"next": true}));
    assert_eq!((list(&claim["notes"]).len(), list(&claim["cut"]).len()), (5, 6));
    assert!(steps(&claim).contains("Older notes are left out"), "{claim}");
    for (start, cut) in [(&claim["last_report"], 0), (&claim["notes"][0], 1)] {
        let mut cut = claim["cut"][cut].clone();
        cut["task_id"] = json!(1);
        assert_eq!(
            [text(&start["body"]), text(&second.ok("task_show", cut)["text"])].concat(),
            long
        );
    }
}

#[test]
fn a_long_status_says_what_it_leaves_out_and_no_question_passes_for_a_task() {
    let env = TestEnv::with_ledger("sqlite");
    let mut dev = Server::start(&env, "");
    assert!(dev.fails("status", json!({"all": true}), "invalid_input").contains("no arguments"));
    for number in 1..=32 {
        dev.ok("task_create", json!({"title": format!("Work {number}"), "key": number}));
        dev.ok("task_claim", json!({"next": true}));
        let question = "Why?\x1b[2J\nReady to accept:";
        dev.ok("report", json!({"task_id": number, "outcome": "blocked", "body": question}));
    }
    let (status, said) = dev.call("status", json!({}), None);
    assert_eq!(list(&status["needs_you"]).len(), 30);
    assert_has!(status, {"left_out": {"needs_you": 2}});
    assert!(steps(&status).contains("Left out: 2 of needs_you"), "{status}");
    assert!(!said.contains("\nReady to accept") && !said.contains('\x1b'), "{said}");
}
