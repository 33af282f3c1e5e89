//! Skill counts, for the whole ledger and for each task.
//!
//! A skill whose name is erased is counted under [`ERASED`]. A replay that finds the name gone
//! counts it there from the start, and so arrives at the same rows.

use tallybook_domain::Result;
use tallybook_domain::id::TaskId;
use tallybook_domain::journal::Record;
use tallybook_domain::request::{SkillLevel, Verdict};
use tallybook_domain::view::{FieldProfile, PresentFields, SkillCounts};

use crate::journal::{ERASED, Entry, Fact};
use crate::state::draft::Draft;
use crate::state::keys;

pub fn record(draft: &mut Draft<'_>, entry: &Entry, record: &Record) -> Result<()> {
    count(draft, entry, record)?;
    let present = PresentFields {
        task_id: entry.task_id.is_some().into(),
        session_id: entry.by.session_id.is_some().into(),
        thread_key: entry.thread_key.is_some().into(),
        agent_id: entry.by.agent_id.is_some().into(),
        // Every entry is in the hash chain.
        integrity: 1,
    };
    scopes(entry).try_for_each(|scope| {
        draft.count(keys::skill_profile_of(scope), |it: &mut FieldProfile| it.add(present))
    })
}

/// Counts the skill that an entry records, or the skills that an approving review vouches for.
pub fn count(draft: &mut Draft<'_>, entry: &Entry, record: &Record) -> Result<()> {
    let mut named = entry.clone();
    named.restore_names(record)?;
    let names = match named.fact {
        Fact::Skill { name, .. } => vec![name],
        Fact::Reviewed { verdict: Verdict::Approve, skills, .. } if !skills.is_empty() => skills,
        _ => return Ok(()),
    };
    draft.put(keys::counted_skills(entry.seq), &names);
    names.iter().try_for_each(|name| adjust(draft, entry, name, 1))
}

/// Moves what the entry at `seq` was counted for, if anything, to [`ERASED`].
pub fn erase(draft: &mut Draft<'_>, seq: u64) -> Result<()> {
    let key = keys::counted_skills(seq);
    let Some(names) = draft.before.get::<Vec<String>>(&key)? else { return Ok(()) };
    draft.remove(key);
    let entry = draft.before.entry(seq)?;
    names.iter().filter(|name| *name != ERASED).try_for_each(|name| {
        adjust(draft, &entry, name, -1)?;
        adjust(draft, &entry, ERASED, 1)
    })
}

fn adjust(draft: &mut Draft<'_>, entry: &Entry, name: &str, by: i64) -> Result<()> {
    for scope in scopes(entry) {
        let key = keys::skill(scope, name);
        let is_unused = draft.count(key.clone(), |counts: &mut SkillCounts| {
            let count = match entry.fact {
                Fact::Skill { level: SkillLevel::Configured, .. } => &mut counts.configured,
                Fact::Skill { level: SkillLevel::Bound, .. } => &mut counts.bound,
                Fact::Skill { level: SkillLevel::Invoked, .. } => &mut counts.invoked,
                _ => &mut counts.result_verified,
            };
            *count = count.saturating_add_signed(by);
            name.clone_into(&mut counts.skill);
            *counts == SkillCounts { skill: name.into(), ..SkillCounts::default() }
        })?;
        if is_unused {
            draft.remove(key);
        }
    }
    Ok(())
}

fn scopes(entry: &Entry) -> impl Iterator<Item = Option<TaskId>> {
    [None].into_iter().chain(entry.task_id.map(Some))
}
