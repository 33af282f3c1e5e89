//! How an entry changes the rows. This is the only writer of state, for a new entry and for a
//! replayed one alike, so the rows can always be rebuilt from the journal.

mod attempts;
mod branches;
mod check_runs;
mod clock;
mod dependencies;
mod erasure;
mod runs;
mod sessions;
mod skills;
mod tasks;
mod tokens;

use tallybook_domain::Result;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Changes;

use super::draft::Draft;
use super::{ROWS_VERSION, State, keys};
use crate::journal::{Entry, Fact, Text};

/// The changes that `entry`, just decided on `state`, makes to it. `record` is its stored form.
pub fn evolve(state: State<'_>, entry: &Entry, record: &Record) -> Result<Changes> {
    let mut draft = Draft::new(state);
    index(&mut draft, entry);
    if !entry.by.is_invalid_claim() {
        attempts::renew_lease(&mut draft, entry)?;
        sessions::wake(&mut draft, entry)?;
        apply(&mut draft, entry, record)?;
        branches::index(&mut draft, entry)?;
    }
    draft.finish()
}

/// As [`evolve`], for an entry that was read from somewhere and may not fit `state`. `record` has
/// its text unless that was erased later.
pub fn replay(state: State<'_>, entry: &Entry, record: &Record) -> Result<Changes> {
    if matches!(entry.fact, Fact::TaskCreated(_)) {
        tasks::require_in_turn(state, entry)?;
    }
    evolve(state, entry, record)
}

fn index(draft: &mut Draft<'_>, entry: &Entry) {
    if entry.seq == 1 {
        draft.put(keys::VERSION.into(), &ROWS_VERSION);
    }
    if let Some(submission) = &entry.submission {
        draft.put(keys::submission(&submission.key), &entry.seq);
    }
    if entry.fact.has_failed() {
        for list in [None, entry.task_id].map(keys::failures_of) {
            draft.mark(keys::item(&list, entry.seq));
        }
    }
    let Some(task) = entry.task_id else { return };
    match entry.fact {
        Fact::TaskCreated(_) => return,
        Fact::TaskEdited { .. } => {
            draft.put(keys::item(&keys::edits_of(task), entry.seq), &entry.id)
        }
        Fact::Reported { .. }
        | Fact::Reviewed { .. }
        | Fact::Evaluated { .. }
        | Fact::TaskNoted {}
        | Fact::TaskAnswered { .. } => draft.mark(keys::item(&keys::writings_of(task), entry.seq)),
        _ => {}
    }
    draft.mark(keys::item(&keys::events_of(task), entry.seq));
}

fn apply(draft: &mut Draft<'_>, entry: &Entry, record: &Record) -> Result<()> {
    let text =
        || Ok::<Text, tallybook_domain::Error>(entry.open(record, Part::Text)?.unwrap_or_default());
    match &entry.fact {
        Fact::TaskCreated(spec) => tasks::create(draft, entry, spec, text()?),
        &Fact::TaskEdited { revision, ref spec, new_title, new_body, new_checks, new_link } => {
            if !(new_title || new_body || new_checks) {
                attempts::carry_over(draft, entry, revision, spec)?;
            }
            tasks::redefine(draft, entry, revision, spec)?;
            let replaced = tasks::Replaced {
                title: new_title,
                body: new_body,
                checks: new_checks,
                link: new_link,
            };
            tasks::rewrite(draft.task(entry.task()?)?, entry.seq, text()?, replaced);
            Ok(())
        }
        Fact::TaskClaimed { revision, lease, .. } => {
            attempts::open(draft, entry, *revision, *lease)
        }
        Fact::LeaseRenewed(grant) => {
            draft
                .task(entry.task()?)?
                .lease
                .iter_mut()
                .for_each(|lease| clock::resize_fallback_term(lease, *grant));
            Ok(())
        }
        Fact::TaskReleased {} => attempts::release(draft, entry),
        Fact::TaskCancelled {} => {
            attempts::cancel(draft, entry)?;
            dependencies::refresh_followers(draft, entry.task()?)
        }
        Fact::TaskArchived {} => draft.task(entry.task()?).map(|task| task.stage = Stage::Archive),
        Fact::TaskAccepted { over_objection, .. } => {
            attempts::accept(draft, entry, *over_objection)?;
            dependencies::refresh_followers(draft, entry.task()?)
        }
        Fact::TaskReopened {} => {
            attempts::reopen(draft, entry)?;
            dependencies::refresh(draft, entry.task()?)?;
            dependencies::refresh_followers(draft, entry.task()?)
        }
        Fact::TaskAnswered { .. } => attempts::answer(draft, entry),
        Fact::TaskRejected { .. } => attempts::reject(draft, entry),
        Fact::SessionStarted(opening) => sessions::start(draft, entry, opening),
        Fact::SessionNamed { session_id, agent_id, role } => {
            draft.session(*session_id, |session| {
                session.take_name(agent_id.clone(), role.clone(), entry.thread_key.clone());
            })
        }
        Fact::SessionSuspended {} => sessions::suspend(draft, entry),
        Fact::SessionEnded {} => sessions::end(draft, entry),
        Fact::Action { .. } => attempts::count_action(draft, entry),
        Fact::Skill { .. } => skills::record(draft, entry, record),
        Fact::RunStarted { check, .. } => runs::start(draft, entry, check.as_ref()),
        Fact::RunFinished { run, .. } => runs::finish(draft, entry, *run),
        Fact::EffectResolved { run, happened } => runs::resolve(draft, entry, *run, *happened),
        Fact::Reported { outcome: Some(_), late: false, .. } => attempts::submit(draft, entry),
        Fact::Reviewed { verdict, has_no_body, .. } => {
            attempts::review(draft, entry, *verdict, entry.beside.text.is_some() && !has_no_body)?;
            skills::count(draft, entry, record)
        }
        Fact::Evaluated { review_id } => attempts::evaluate(draft, entry, *review_id),
        Fact::Erased { events, redefines } => erasure::erase(draft, entry, events, *redefines),
        Fact::RunAlive { run } => {
            draft.put(keys::run_alive(*run), &entry.at);
            Ok(())
        }
        Fact::TokenCreated { name, scopes, hash } => {
            tokens::create(draft, entry, name, scopes, *hash);
            Ok(())
        }
        Fact::TokenRevoked { name } => tokens::revoke(draft, entry, name),
        Fact::RawErased { through, payloads, unfinished, .. } => {
            erasure::erase_raw(draft, *through, payloads.filter(|_| *unfinished))
        }
        Fact::RunFilesSeen { run, .. } => {
            draft.put(keys::run_files(*run), &entry.id);
            let end = draft.before.run_end(*run)?;
            end.map_or(Ok(()), |end| check_runs::settle(draft, *run, &end, entry))
        }
        Fact::ClockSteppedBack { from } => clock::step_back(draft, entry, *from),
        Fact::LossAccepted { mark } => erasure::accept_loss(draft, entry, *mark),
        Fact::Reported { late: false, .. } => attempts::note_work(draft, entry),
        Fact::Reported { .. }
        | Fact::TaskNoted {}
        | Fact::CommitApproved(_)
        | Fact::SessionResumed {}
        | Fact::ClaimRefused { .. }
        | Fact::RawRead { .. }
        | Fact::RawExported {} => Ok(()),
    }
}
