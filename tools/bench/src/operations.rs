//! The commands that are timed, and how each interface spells them.

use serde_json::{Map, Value};

use crate::Result;

pub struct Operation {
    pub name: &'static str,
    pub writes: bool,
    /// The command line. A word `{name}`, here and in `http`, stands for the argument of that name.
    pub cli: Option<&'static str>,
    pub mcp: Option<&'static str>,
    pub http: Option<&'static str>,
    pub library: bool,
}

/// An empty spelling means that the interface lacks the command.
/// The library has what the CLI and HTTP share.
const fn row(name: &'static str, writes: bool, [cli, mcp, http]: [&'static str; 3]) -> Operation {
    const fn spelt(text: &'static str) -> Option<&'static str> {
        if text.is_empty() { None } else { Some(text) }
    }
    let library = !cli.is_empty() && !http.is_empty();
    Operation { name, writes, cli: spelt(cli), mcp: spelt(mcp), http: spelt(http), library }
}

const CREATING: [&str; 3] =
    ["task create {title} --body {body} --key {key}", "task_create", "POST /v1/tasks"];

#[rustfmt::skip]
pub static OPERATIONS: [Operation; 18] = [
    row("create", true, CREATING),
    row("retried create", true, CREATING),
    row("edit", true, ["task edit {task_id} --revision {revision} --title {title}", "", "PATCH /v1/tasks/{task_id}"]),
    row("show", false, ["task show {task_id}", "task_show", "GET /v1/tasks/{task_id}"]),
    row("page of a list", false, ["task list --limit {limit}", "task_list", "GET /v1/tasks?limit={limit}"]),
    row("page of activity", false, ["activity --limit {limit}", "activity", "GET /v1/activity?limit={limit}"]),
    row("claim --next", true, ["task claim --next", "task_claim", "POST /v1/tasks/next/claim"]),
    row("release", true, ["task release {task_id}", "task_release", "POST /v1/tasks/{task_id}/release"]),
    row("record", true, ["record skill {name} --level {level}", "record_skill", "POST /v1/skills"]),
    row("run", true, ["run /usr/bin/true", "", ""]),
    row("hook", true, ["hook claude-code", "", ""]),
    row("report", true, ["report {task_id} --outcome {outcome} --body {body}", "report", "POST /v1/tasks/{task_id}/reports"]),
    row("review", true, ["review {report_id} --verdict {verdict}", "review", "POST /v1/reports/{report_id}/reviews"]),
    row("accept", true, ["task accept {task_id}", "task_decide", "POST /v1/tasks/{task_id}/accept"]),
    row("diagnose one", false, ["diagnose {task_id}", "diagnose", "GET /v1/tasks/{task_id}/diagnosis"]),
    row("submission show", false, ["submission show {key}", "", "GET /v1/submissions/{key}"]),
    row("panel board", false, ["", "", "GET /board"]),
    row("panel task page", false, ["", "", "GET /tasks/{task_id}"]),
];

pub fn named(name: &str) -> &'static Operation {
    OPERATIONS.iter().find(|it| it.name == name).expect("an operation of the table")
}

pub fn fill(template: &str, arguments: &Map<String, Value>) -> String {
    arguments.iter().fold(template.to_owned(), |text, (name, value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        text.replace(&format!("{{{name}}}"), &value)
    })
}

pub fn text(reply: &Value, name: &str) -> Result<String> {
    Ok(reply[name].as_str().ok_or_else(|| format!("no {name} in {reply}"))?.to_owned())
}
