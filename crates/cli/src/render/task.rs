//! Renders the details of one task.

use std::fmt::Write;

use tallybook_domain::gate::{CheckStanding, GateFinding};
use tallybook_domain::place::Place;
use tallybook_domain::text::{printable, printable_block};
use tallybook_domain::view::{AttemptView, ReportedChange, TaskView, Writing, WritingKind};

use super::{Paint, counted, joined, moment, stage_style};
use crate::wording::{hint, theme};

pub fn task(task: &TaskView, paint: Paint) -> String {
    let card = &task.card;
    let mut out = paint.strong(&format!("{}  {}", card.task_id, printable(&card.title))) + "\n";
    let stage = paint.with(stage_style(card.stage), card.stage.as_str());
    let created = moment(card.created_at);
    let _ = writeln!(
        out,
        "  {stage}, {}, revision {}, created {created}",
        card.priority, card.revision
    );
    let lease = card.holder.as_ref().zip(card.expires_at).map(|(holder, expiry)| {
        format!("{holder}, {} {}", if card.ready { "lapsed at" } else { "until" }, moment(expiry))
    });
    for (name, value) in [
        ("held by", joined(lease)),
        ("from", joined(&card.from)),
        ("to", joined(&card.to)),
        ("thread", joined(&card.thread_key)),
        ("labels", joined(&card.labels)),
        ("parent", joined(task.parent)),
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
    let writings = |list: &[Writing]| list.iter().map(|it| writing(it, task, paint)).collect();
    for (heading, lines) in [
        ("Checks", CheckStanding::to_text(&task.check_results, theme(paint.0))),
        ("Changed files", task.change.as_ref().map(|it| change(it, paint)).unwrap_or_default()),
        ("Attempts", task.attempts.iter().map(|it| attempt(it, paint)).collect::<String>()),
        ("Reports", writings(&task.reports)),
        ("Reviews", writings(&task.reviews)),
        ("EVALs", writings(&task.evals)),
    ] {
        if !lines.is_empty() {
            let _ = write!(out, "\n{}\n{lines}", paint.strong(heading));
        }
    }
    out += &obstacles(&task.findings, paint);
    if task.truncated {
        let _ = writeln!(
            out,
            "\nOlder items or texts are left out. `tallybook activity --task {}` lists every item, and `tallybook export` has every text.",
            card.task_id.number
        );
    }
    out
}

/// What stops the acceptance of a report, if anything does.
pub fn obstacles(findings: &[GateFinding], paint: Paint) -> String {
    let lines: String = findings.iter().map(|it| it.to_text(theme(paint.0), &hint)).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n{}\n{lines}", paint.strong("It cannot be accepted yet"))
    }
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

pub fn attempt(attempt: &AttemptView, paint: Paint) -> String {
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

fn writing(writing: &Writing, task: &TaskView, paint: Paint) -> String {
    let (id, what, at) = match &writing.kind {
        WritingKind::Report { report_id, outcome, late, place, .. } => {
            let current = (task.current_final_report_id == Some(*report_id)).then_some("current");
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
    };
    let who = writing.agent_id.as_deref().unwrap_or("operator");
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
