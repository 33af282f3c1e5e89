//! Renders the details of one task.

use std::fmt::Write;

use tallybook_domain::NextStep;
use tallybook_domain::gate::{CheckStanding, GateFinding};
use tallybook_domain::id::Id;
use tallybook_domain::place::Place;
use tallybook_domain::status::Situation;
use tallybook_domain::text::{printable, printable_block};
use tallybook_domain::view::{
    AttemptView, Handover, ReportedChange, TaskView, Writing, WritingKind,
};

use super::{Paint, counted, joined, moment, sentence};
use crate::wording::{hint, theme};

pub fn task(task: &TaskView, paint: Paint) -> String {
    let card = &task.card;
    let mut out = paint.strong(&format!("{}  {}", card.task_id, printable(&card.title))) + "\n";
    let (sentence, style) = sentence(card);
    let _ = writeln!(out, "  {}", paint.with(style, &printable(&sentence)));
    let stage = card.stage;
    let created = moment(card.created_at);
    let _ = writeln!(
        out,
        "  {stage}, {}, revision {}, created {created}",
        card.priority, card.revision
    );
    let is_held = matches!(card.situation, Situation::Working | Situation::Conflict);
    let lease = card.holder.as_ref().zip(card.expires_at).map(|(holder, expiry)| {
        format!("{holder}, {} {}", if is_held { "until" } else { "lapsed at" }, moment(expiry))
    });
    for (name, value) in [
        ("held by", joined(lease)),
        ("from", joined(&card.from)),
        ("to", joined(&card.to)),
        ("thread", joined(&card.thread_key)),
        ("labels", joined(&card.labels)),
        ("link", joined(&card.link)),
        ("parent", joined(task.parent)),
        ("found in", joined(task.discovered_from)),
        ("after", joined(&task.after)),
        ("waits for", joined(&card.blocked_by)),
        ("refs", joined(&task.refs)),
    ] {
        if !value.is_empty() {
            let _ = writeln!(out, "  {} {}", paint.dim(&format!("{name:9}")), printable(&value));
        }
    }
    if let Some(body) = &task.body {
        out += &format!("\n{}", indented(body, 2));
    }
    let writings = |list: &[Writing]| {
        list.iter().map(|it| writing(it, task.current_final_report_id, paint)).collect()
    };
    out += &sections(
        paint,
        [
            ("Checks", CheckStanding::to_text(&task.check_results, theme(paint.0))),
            ("Changed files", task.change.as_ref().map(|it| change(it, paint)).unwrap_or_default()),
            ("Attempts", task.attempts.iter().map(|it| attempt(it, paint)).collect::<String>()),
            ("Reports", writings(&task.reports)),
            ("Reviews", writings(&task.reviews)),
            ("EVALs", writings(&task.evals)),
            ("Notes and answers", writings(&task.notes)),
        ],
    );
    out += &obstacles(&task.findings, paint);
    let step = card.next_step().filter(|step| !matches!(step, NextStep::ShowTask { .. }));
    if let Some(step) = step.filter(|_| task.findings.is_empty()) {
        let _ = writeln!(out, "\n{}", hint(&step));
    }
    if task.truncated {
        let _ = writeln!(
            out,
            "\nOlder items or texts are left out. `tallybook activity --task {}` lists every item, and `tallybook export` has every text.",
            card.task_id.number
        );
    }
    out
}

/// What others left for a task's new holder.
pub fn handover(earlier: &[AttemptView], handover: &Handover, paint: Paint) -> String {
    let builds_on = handover.builds_on.iter().map(|it| {
        format!("  {}  {}\n{}", it.task_id, printable(&it.title), place(it.place.as_ref(), paint))
    });
    let writing = |it| writing(it, None, paint);
    sections(
        paint,
        [
            ("It builds on", builds_on.collect()),
            ("Earlier attempts", earlier.iter().map(|it| attempt(it, paint)).collect()),
            ("The last report", handover.last_report.iter().map(writing).collect()),
            ("Notes and answers", handover.notes.iter().map(writing).collect()),
        ],
    )
}

/// Each heading that has lines, with those lines.
fn sections<const N: usize>(paint: Paint, sections: [(&str, String); N]) -> String {
    let filled = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
    filled.map(|(heading, lines)| format!("\n{}\n{lines}", paint.strong(heading))).collect()
}

/// What stops the acceptance of a report, if anything does.
pub fn obstacles(findings: &[GateFinding], paint: Paint) -> String {
    let lines: String = findings.iter().map(|it| it.to_text(theme(paint.0), &hint)).collect();
    sections(paint, [("It cannot be accepted yet", lines)])
}

fn change(change: &ReportedChange, paint: Paint) -> String {
    const FILES_MAX: usize = 30;
    if change.change.merge_base.is_none() {
        return String::new();
    }
    let files = change.changed_files.iter().take(FILES_MAX);
    let mut lines: Vec<_> = files.map(|file| printable(&file.to_string()).into_owned()).collect();
    match change.changed_count - lines.len() {
        0 if lines.is_empty() => lines.push("none".into()),
        0 => {}
        more => lines.push(format!("and {more} more")),
    }
    let state = if change.committed { "all committed" } else { "not all committed" };
    let base = change.base.as_ref().map(|base| format!("against {base}, ")).unwrap_or_default();
    lines.push(paint.dim(&printable(&format!("{base}{state}"))));
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

fn attempt(attempt: &AttemptView, paint: Paint) -> String {
    let mut facts = vec![
        attempt.ended.map_or("open", |end| end.as_str()).to_owned(),
        format!("revision {}", attempt.revision),
        counted(attempt.observed_actions, "observed action"),
    ];
    if attempt.self_reported_actions > 0 {
        facts.push(format!("{} self-reported", attempt.self_reported_actions));
    }
    if attempt.unfinished_runs > 0 {
        facts.push(counted(attempt.unfinished_runs, "unfinished run"));
    }
    let who = format!("{}  {}", moment(attempt.started_at), printable(&attempt.agent_id));
    format!("  {}  {who}: {}\n", attempt.attempt_id, facts.join(", "))
        + &place(attempt.place.as_ref(), paint)
        + &indented(attempt.reason.as_deref().unwrap_or_default(), 4)
}

fn writing(writing: &Writing, current_report: Option<Id>, paint: Paint) -> String {
    let (id, what, at) = match &writing.kind {
        WritingKind::Report { report_id, outcome, late, place, .. } => {
            let current = (current_report == Some(*report_id)).then_some("current");
            let outcome = outcome.map_or("progress", |outcome| outcome.as_str());
            let what = [Some(outcome), late.then_some("late"), current].into_iter().flatten();
            (report_id, joined(what), place.as_ref())
        }
        WritingKind::Review { review_id, report_id, verdict, skills } => {
            let skills = skills.iter().map(|skill| format!(", skill {skill}")).collect::<String>();
            (review_id, format!("{verdict} {report_id}{skills}"), None)
        }
        WritingKind::Eval { eval_id, review_id } => {
            (eval_id, review_id.map_or("on the task".into(), |id| format!("on review {id}")), None)
        }
        WritingKind::Note { note_id } => (note_id, "note".into(), None),
        WritingKind::Answer { answer_id, .. } => (answer_id, "answer".into(), None),
    };
    let who = &writing.author();
    format!("  {id}  {}  {}: {}\n", moment(writing.at), printable(who), printable(&what))
        + &place(at, paint)
        + &indented(writing.body.as_deref().unwrap_or_default(), 4)
}

fn place(place: Option<&Place>, paint: Paint) -> String {
    let Some(Place { worktree, branch, head }) = place else { return String::new() };
    let branch = branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    let head = head.as_ref().map(|head| format!(" at {head:.12}")).unwrap_or_default();
    format!("    {}\n", paint.dim(&printable(&format!("in {worktree}{branch}{head}"))))
}

fn indented(text: &str, width: usize) -> String {
    let indent = |line: &str| format!("{:width$}{line}", "").trim_end().to_owned() + "\n";
    printable_block(text).lines().map(indent).collect()
}
