//! The journal of skill invocations, and the HMAC on each of its records.

use std::path::Path;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tallybook_domain::diagnostic::bare_id;
use tallybook_domain::skill_journal::{Integrity, Invocation};

use super::files::StorePath;
use super::row::Row;
use crate::error::{Error, FileError};
use crate::names::short_id;
use crate::runtime::skill_counts::{JournalSkills, SkillCounter};

type Signer = Hmac<Sha256>;

/// Counts the records of a project's skill journal: all of them, or those of one task.
///
/// The project needs no documents. A missing signing key is never created.
pub fn read_skills(dir: &Path, task: Option<&str>) -> Result<JournalSkills, Error> {
    let (_, runtime) = StorePath::roots(&crate::folder(dir)?);
    let journal = runtime.join("skill-invocations.jsonl");
    if !journal.exists() {
        return Err(Error::NoSkillJournal(dir.into()));
    }
    let mut problems = Vec::new();
    let key = Some(runtime.join("runtime/skill-journal.key")).filter(StorePath::exists);
    let signer =
        key.and_then(|key| signer(&key).map_err(|flaw| problems.push(flaw.at(&key.path))).ok());
    let (mut tally, mut legible) = (SkillCounter::new(task.map(task_key)), false);
    journal.rows(&mut problems, |row, line| {
        let invocation =
            invocation(row, signer.as_ref()).map_err(|cause| FileError::Syntax { line, cause })?;
        legible = true;
        let altered = invocation.integrity == Integrity::Invalid;
        if tally.add(invocation) && altered { Err(FileError::Altered(line)) } else { Ok(()) }
    });
    match problems.iter().find(|problem| !legible && problem.path == journal.path) {
        Some(it) => Err(Error::Unreadable { path: dir.join(&it.path), cause: it.message.clone() }),
        None => Ok(tally.finish(problems)),
    }
}

/// The runtime compares tasks by their short ids.
fn task_key(reference: &str) -> String {
    let id = bare_id(reference);
    short_id(id).unwrap_or(id).into()
}

/// The signing key is the file's text. The text looks like hex, but the runtime does not decode it.
fn signer(key: &StorePath) -> Result<Signer, FileError> {
    let text = key.text()?;
    let signer = Signer::new_from_slice(text.trim().as_bytes()).ok();
    let empty = || FileError::Syntax { line: 1, cause: "the key is empty".into() };
    signer.filter(|_| !text.trim().is_empty()).ok_or_else(empty)
}

fn invocation(row: &Row, signer: Option<&Signer>) -> Result<Invocation, String> {
    Ok(Invocation {
        skill: row.required("skill_id")?,
        skipped: row.is("outcome", "skipped"),
        task_id: row.task().as_deref().map(task_key),
        has_session: row.text("session_id").is_some(),
        has_thread: row.text("thread_key").is_some(),
        has_agent: row.text("agent_id").is_some(),
        evidence_source: row.string("evidence_source"),
        stated_binding: row.string("session_binding"),
        integrity: match (row.text("integrity"), signer) {
            (None, _) => Integrity::Absent,
            (Some(_), None) => Integrity::NotChecked,
            (Some(stated), Some(signer)) => {
                let signed = signer.clone().chain_update(signed_message(row));
                match const_hex::decode(&*stated).is_ok_and(|tag| signed.verify_slice(&tag).is_ok())
                {
                    true => Integrity::Valid,
                    false => Integrity::Invalid,
                }
            }
        },
    })
}

/// The record without `integrity`, as `JSON.stringify` writes it: compact, in the order written,
/// and with no more escapes than JSON needs. Numbers and nested values stay as they were written.
fn signed_message(row: &Row) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let entries = row.0.iter().filter(|(key, _)| !key.eq_ignore_ascii_case("integrity"));
    let entries = entries.map(|(key, value)| match serde_json::from_str::<String>(value.get()) {
        Ok(text) => format!("{}:{}", quoted(key), quoted(&text)),
        Err(_) => format!("{}:{}", quoted(key), value.get()),
    });
    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
}
