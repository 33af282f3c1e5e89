use insta::assert_snapshot;
use tallybook_domain::diagnostic::{Format, Theme};
use tallybook_domain::gate::{GateCode, Override};

use crate::{Case, all_codes};

fn rendered(case: &Case, format: Format) -> String {
    case.verdict().render(format, Theme::PLAIN, ToString::to_string)
}

#[test]
fn the_text_of_each_code() {
    for code in all_codes() {
        assert_snapshot!(code.as_str(), rendered(&Case::of(code), Format::Text));
    }
}

/// A verdict with every section, which has `text` wherever users' text can stand.
fn filled_with(text: &str) -> Case {
    let mut case = Case::of(GateCode::EvidenceConflict);
    let facts = &mut case.facts;
    facts.checks = Case::of(GateCode::CheckFailed).facts.checks;
    let run = facts.checks.values_mut().next().unwrap().runs.latest.as_mut().unwrap();
    run.tests.failed = vec![text.into()];
    case.requirements.checks[0].spec.as_mut().unwrap().run = text.into();
    facts.base.as_mut().unwrap().name = text.into();
    (facts.changed[0].path, facts.protected) = (format!("tests/{text}"), vec![text.into()]);
    facts.tasks[0].sentence = text.into();
    (facts.tasks[0].title, facts.tasks[0].agent_id) = (text.into(), Some(text.into()));
    let mut overriding = facts.approvals[0].clone();
    (overriding.agent_id, overriding.task_id, overriding.despite) = (None, None, Some(text.into()));
    overriding.overrides = vec![Override { code: GateCode::ProtectedPathChanged, subject: None }];
    (facts.approvals[0].agent_id, facts.approvals[0].order) = (Some(text.into()), 2);
    facts.approvals.push(overriding);
    case
}

#[test]
fn markdown_with_every_section() {
    assert_snapshot!("markdown", rendered(&filled_with("text"), Format::Markdown));
}

#[test]
fn users_text_forges_no_row_line_or_link() {
    let hostile = "x | passed | |\n| y | passed |\r\n## Passed: z\u{2028}`` \\| <img src=a> \
        [link](a) **bold** @team \x1b[2J\u{202e}";
    let (plain, hostile) = (filled_with("text"), filled_with(hostile));
    // This is each line's markup, without what a backslash escapes.
    let markup = |case| -> Vec<String> {
        let markdown =
            rendered(case, Format::Markdown).replace("\\@<!-- -->", "").replace("\\#<!-- -->", "");
        let of_line = |line: &str| {
            let (mut chars, mut kept) = (line.chars(), String::new());
            while let Some(c) = chars.next() {
                match c {
                    '\\' => drop(chars.next()),
                    c if "|`*<>[]#@".contains(c) => kept.push(c),
                    _ => {}
                }
            }
            kept
        };
        markdown.lines().map(of_line).collect()
    };
    assert_eq!(markup(&hostile), markup(&plain));
    for format in [Format::Text, Format::Markdown] {
        let shown = rendered(&hostile, format);
        assert_eq!(shown.lines().count(), rendered(&plain, format).lines().count());
        assert!(!shown.contains(['\r', '\x1b', '\u{2028}', '\u{202e}']), "{shown}");
    }
}

#[test]
fn a_summary_of_any_change_leaves_room_for_a_receipt_in_a_comment() {
    let mut case = filled_with(&"@é#".repeat(2_000));
    let facts = &mut case.facts;
    (facts.changed, facts.tasks) =
        (vec![facts.changed[0].clone(); 1_500], vec![facts.tasks[0].clone(); 60]);
    let summary = rendered(&case, Format::Markdown);
    assert!(summary.len() < 30_000 && summary.contains("And 1496 more."), "{}", summary.len());
}
