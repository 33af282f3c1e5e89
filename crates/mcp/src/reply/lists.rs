//! Pages of tasks, events and diagnoses.

use std::collections::BTreeSet;

use serde_json::json;
use tallybook_domain::diagnostic::{Diagnosis, Format, Theme};
use tallybook_domain::projection::Event;
use tallybook_domain::text::printable;
use tallybook_domain::view::TaskCard;
use tallybook_wire::Page;

use super::Reply;

pub fn tasks(page: &Page<TaskCard>) -> Reply {
    list("tasks", page, card)
}

pub fn events(page: &Page<Event>) -> Reply {
    list("events", page, |event| {
        let Event { seq, event_id, at, projected_summary, evidence_source, .. } = event;
        let mut line = format!("{seq} {at} {event_id} {}", event.event_type);
        line.extend(event.task_id.map(|id| format!(" {id}")));
        line += &format!(" ({}, {evidence_source}): {projected_summary}", event.session_binding);
        printable(&line).into_owned()
    })
}

pub fn diagnosis(diagnosis: &Diagnosis, next_cursor: Option<&str>) -> Reply {
    let theme = Theme::PLAIN.with_advice(|reason| reason.advice_naming_runner("`tallybook run`"));
    let text = diagnosis.render(Format::Text, theme);
    let mut reply = Reply::new(diagnosis, vec![text.trim_end().into()]);
    let edges = diagnosis.tasks.iter().flat_map(|task| &task.edges);
    let gaps: BTreeSet<_> =
        edges.filter(|it| it.status.is_gap()).map(|it| it.reason_code).collect();
    for gap in gaps {
        let advice = theme.advice(gap).map(|it| format!(" {it}")).unwrap_or_default();
        reply.add_step(format!("{}: {}{advice}", gap.as_str(), gap.explanation().meaning));
    }
    paged(reply, next_cursor)
}

/// The sentence has a line of its own, so that no title can pass for it.
pub fn card(card: &TaskCard) -> String {
    let mut facts = vec![card.stage.to_string(), card.priority.to_string()];
    facts.extend(card.ready.then(|| "ready".into()));
    facts.extend(listed("to", &card.to));
    let lease = card.holder.as_ref().zip(card.expires_at);
    facts.extend(lease.map(|(holder, expiry)| format!("held by {holder} until {expiry}")));
    facts.extend(listed("waits for", &card.blocked_by));
    facts.extend(listed("labels", &card.labels));
    facts.extend(listed("link", &card.link));
    let line = format!("{} [{}] {}", card.task_id, facts.join("; "), card.title);
    format!("{}\n  {}", printable(&line), printable(&card.sentence))
}

/// Formats `name: a, b`, unless there is nothing to list.
pub fn listed(name: &str, items: impl IntoIterator<Item: ToString>) -> Option<String> {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    (!items.is_empty()).then(|| format!("{name}: {}", items.join(", ")))
}

fn list<T: serde::Serialize>(name: &str, page: &Page<T>, line: impl Fn(&T) -> String) -> Reply {
    let mut lines: Vec<_> = page.items.iter().map(line).collect();
    if lines.is_empty() {
        lines.push(format!("No {name}."));
    }
    paged(Reply::new(&json!({name: page.items}), lines), page.next_cursor.as_deref())
}

fn paged(mut reply: Reply, next_cursor: Option<&str>) -> Reply {
    if let Some(cursor) = next_cursor {
        reply.json["next_cursor"] = cursor.into();
    }
    reply.advising(next_cursor.map(|it| format!("There is more: call again with cursor: \"{it}\"")))
}
