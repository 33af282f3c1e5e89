//! The answer to "Show the output": the one page that holds a raw payload.

use askama::Template;
use serde_json::Value;
use tallybook_domain::id::TaskId;
use tallybook_wire::ReadableRaw;

use crate::{SourceKind, render};

#[derive(Template)]
#[template(path = "output.html")]
struct OutputPage {
    source_kind: SourceKind,
    task_id: Option<TaskId>,
    streams: Vec<(String, String)>,
    /// The payload's other fields, as JSON. It is `None` if the event has no payload.
    rest: Option<String>,
}

impl OutputPage {
    const PATH: &'static str = "";
}

/// Renders the payload that a recorded read returned.
pub fn output(task_id: Option<TaskId>, raw: Value) -> String {
    let (rest, texts) = ReadableRaw::of(raw).map(|it| (it.fields, it.texts)).unzip();
    let headed = |(path, text): (String, String)| match path.rsplit('.').next() {
        Some("stdout") => ("Standard output".into(), text),
        Some("stderr") => ("Standard error".into(), text),
        _ => (path, text),
    };
    let streams = texts.into_iter().flatten().map(headed).collect();
    render(&OutputPage { source_kind: SourceKind::Ledger, task_id, streams, rest })
}
