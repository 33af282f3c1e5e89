//! The skill journal of another runtime.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use tallybook_adapters_fcop::JournalSkills;
use tallybook_domain::text::printable;

use super::{Paint, counted, joined, skills};

pub fn skill_journal(journal: &JournalSkills, paint: Paint) -> String {
    let mut out = skills(&journal.counts, paint);
    if journal.counts.field_profile.records > 0 {
        out += &breakdown("Evidence sources", &journal.evidence_sources);
        out += &breakdown("Session bindings", &journal.session_bindings);
        out += &breakdown("Integrity", &journal.integrity);
    }
    if !journal.problems.is_empty() {
        let _ =
            writeln!(out, "\n{}", paint.bad(&counted(journal.problems.len() as u64, "problem")));
    }
    for problem in &journal.problems {
        let (path, message) = (printable(&problem.path), printable(&problem.message));
        let _ = writeln!(out, "  {path}: {message} ({})", problem.code);
    }
    out
}

fn breakdown(title: &str, counts: &BTreeMap<impl Display, u64>) -> String {
    let each = counts.iter().map(|(name, count)| format!("{name} {count}").replace('_', " "));
    format!("{title}: {}.\n", printable(&joined(each)))
}
