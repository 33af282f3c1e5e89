//! The columns of each list.

use std::fmt::Write;

use tallybook_domain::access::Token;
use tallybook_domain::projection::Event;
use tallybook_domain::session::Binding;
use tallybook_domain::verification::{Finding, Verification};
use tallybook_domain::view::{SessionView, SkillCounts, Skills, TaskCard};
use tallybook_engine::journal::export::ExportTotals;

use super::table::{Cell, Table, Tabular, optional, plain};
use super::{BAD, DIM, GOOD, Paint, WARN, counted, moment, sentence};
use crate::catalogue::Meaning;

impl Tabular for TaskCard {
    const HEADINGS: &[&str] = &["TASK", "STAGE", "PRI", "TO", "TITLE", "STATUS"];

    fn cells(&self) -> Vec<Cell> {
        let (to, title) = (optional(self.to.as_ref()), plain(&self.title));
        vec![
            plain(self.task_id),
            plain(self.stage),
            plain(self.priority),
            to,
            title,
            sentence(self),
        ]
    }
}

impl Tabular for SessionView {
    const HEADINGS: &[&str] = &["SESSION", "AGENT", "ROLE", "STATE", "TASK", "THREAD", "STARTED"];

    fn cells(&self) -> Vec<Cell> {
        vec![
            plain(self.session_id),
            plain(&self.agent_id),
            optional(self.role.as_ref()),
            plain(self.state),
            optional(self.task_id),
            optional(self.thread_key.as_ref()),
            plain(moment(self.started_at)),
        ]
    }
}

impl Tabular for Event {
    const HEADINGS: &[&str] = &["SEQ", "EVENT", "AT", "TASK", "BY", "WHAT"];

    fn cells(&self) -> Vec<Cell> {
        let invalid = self.session_binding == Binding::InvalidClaim;
        let by = match (&self.agent_id, &self.claimed_session_id) {
            (Some(agent), _) => plain(agent),
            (None, claimed) if invalid => (format!("{}?", claimed.as_deref().unwrap_or("")), BAD),
            (None, _) => plain(self.binding_reason.as_str().trim_end_matches("_command")),
        };
        let mut what = plain(&self.projected_summary);
        if invalid || self.payload.fields.succeeded() == Some(false) {
            what.1 = WARN;
        }
        let (id, at) = ((self.event_id.to_string(), DIM), (moment(self.at), DIM));
        vec![plain(self.seq), id, at, optional(self.task_id.map(|id| id.number)), by, what]
    }
}

impl Tabular for SkillCounts {
    const HEADINGS: &[&str] = &["SKILL", "CONFIGURED", "BOUND", "INVOKED", "RESULT VERIFIED"];

    fn cells(&self) -> Vec<Cell> {
        let counts = [self.configured, self.bound, self.invoked, self.result_verified];
        [plain(&self.skill)].into_iter().chain(counts.map(plain)).collect()
    }
}

impl Tabular for Token {
    const HEADINGS: &[&str] = &["NAME", "SCOPES", "CREATED", "REVOKED"];

    fn cells(&self) -> Vec<Cell> {
        let scopes = plain(super::joined(&self.scopes));
        vec![
            plain(&self.name),
            scopes,
            plain(moment(self.created_at)),
            optional(self.revoked_at.map(moment)),
        ]
    }
}

impl Tabular for Meaning {
    const HEADINGS: &[&str] = &["CODE", "STATUS", "MEANING"];

    fn cells(&self) -> Vec<Cell> {
        [self.code, self.status, self.meaning].map(plain).into()
    }
}

impl Tabular for Finding {
    const HEADINGS: &[&str] = &["SEQ", "CODE", "PROBLEM"];

    fn cells(&self) -> Vec<Cell> {
        vec![optional(self.seq), (self.code.to_string(), BAD), plain(&self.message)]
    }
}

pub fn skills(skills: &Skills, paint: Paint) -> String {
    if skills.skills.is_empty() && skills.field_profile.records == 0 {
        return "No skills.\n".into();
    }
    let (records, has) = (skills.field_profile.records, skills.field_profile.present);
    format!(
        "{}\nOf {}: task {}, session {}, thread {}, agent {}, integrity {}.\n",
        Table::new(paint).page(&skills.skills),
        counted(records, "record"),
        has.task_id,
        has.session_id,
        has.thread_key,
        has.agent_id,
        has.integrity,
    )
}

pub fn transfer(done: &str, totals: &ExportTotals) -> String {
    let (entries, raws) =
        (counted(totals.entries, "entry"), counted(totals.raw_left_out, "raw payload"));
    format!("{done} {entries}, with {raws} left out. Anchor {}", totals.anchor)
}

pub fn verification(verification: &Verification, paint: Paint) -> String {
    let Verification { ok, entries, anchor, problems } = verification;
    if *ok {
        let entries = counted(*entries, "entry");
        return format!("{}: {entries} verified.\nanchor {anchor}\n", paint.with(GOOD, "ok"));
    }
    let mut out = Table::new(paint).page(problems);
    let _ = writeln!(out, "\n{}.", paint.bad(&counted(problems.len() as u64, "problem")));
    let mut hints: Vec<_> =
        problems.iter().map(|problem| crate::wording::hint(&problem.code.next_step())).collect();
    hints.sort_unstable();
    hints.dedup();
    out + &hints.join("\n") + "\n"
}
