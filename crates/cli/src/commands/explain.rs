//! `tallybook explain`.

use serde_json::json;
use tallybook_domain::{Error, Result};

use crate::catalogue::{self, Meaning};
use crate::output::Output;
use crate::render::Table;

pub fn explain(code: Option<&str>, out: &mut Output) -> Result<()> {
    let Some(code) = code else {
        let all: Vec<_> = catalogue::all().collect();
        return out.show(&json!({"codes": all}), |_, paint| Table::new(paint).page(&all));
    };
    let unknown = || {
        Error::not_found(format!("there is no code `{code}`"))
            .hint("`tallybook explain` lists every code.")
    };
    out.show(&catalogue::find(code).ok_or_else(unknown)?, |it: &Meaning, paint| {
        let in_gate = it.in_gate.as_ref().map(|text| format!("\nIn the gate: {text}\n"));
        format!(
            "{} ({})\n\n{}\n\nWhat to do: {}\n{}",
            paint.strong(it.code),
            it.status,
            it.meaning,
            it.advice,
            in_gate.unwrap_or_default()
        )
    })
}
