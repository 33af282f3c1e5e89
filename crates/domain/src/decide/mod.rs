//! From a request and the present state to the entries that it adds.

mod actor;
mod author;
mod claim;
mod custody;
mod define;
mod evidence;
mod finish;
mod hosted;
mod once;
mod replay;
mod runs;
mod sessions;
mod tokens;
mod turn;

use self::replay::Prior;
use self::turn::{Draft, Turn};
use crate::access::Permit;
use crate::id::{Chance, Id};
use crate::journal::{Entry, Fact, Hash, Head, Record};
use crate::request::{Command, Origin, Request, RequestDigest};
use crate::stage::Stage;
use crate::state::{State, Task, keys};
use crate::time::Timestamp;
use crate::{Code, Error, Result, limits};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    /// To be committed together. Empty when the request was made before.
    pub append: Vec<(Entry, Record)>,
    /// The entry that answers the request: the last appended, or the one that its first try made.
    pub answer: Entry,
    pub request_digest: Option<Hash>,
}

impl Decision {
    fn appending(append: Vec<(Entry, Record)>, digest: Option<&RequestDigest>) -> Self {
        let answer = append.last().expect("a decision drafts an entry").0.clone();
        Self { append, answer, request_digest: digest.map(|it| it.digest) }
    }

    fn repeat(answer: Entry, digest: Option<&RequestDigest>) -> Self {
        Self { append: Vec::new(), answer, request_digest: digest.map(|it| it.digest) }
    }
}

/// Decides `request` against `state`, whose last entry is `head`. An error adds nothing. An invalid
/// claim and a late report are decisions too: they are kept, and then [answered] with an error.
///
/// [answered]: crate::outcome::Outcome::of
pub fn decide(
    state: State<'_>,
    head: Head,
    request: Request,
    now: Timestamp,
    chance: Chance,
) -> Result<Decision> {
    let Request { mut command, mut key, mut origin } = request;
    if let Some(token) = origin.token {
        Permit::of_token(state, token)?.admit(&mut origin, &command)?;
    }
    key.as_deref().map_or(Ok(()), limits::key)?;
    // Each read of raw is checked and recorded, so none is ever a replay.
    key.take_if(|_| matches!(command, Command::ReadRaw(_)));
    origin.canonicalize()?;
    command.canonicalize(state)?;
    let mut turn = Turn::begin(state, head, now, chance, &origin, &command)?;

    let wants_digest = key.is_some() || matches!(command, Command::CreateTask(_));
    let digest = wants_digest.then(|| replay::digest(&turn, &command)).transpose()?;
    let keyed = key.as_deref().zip(digest.as_ref());
    let prior =
        keyed.map_or(Ok(Prior::None), |(key, it)| replay::find(&turn, key, it, &command))?;
    if let Prior::Answered(decision) = prior {
        if let Command::StartRun(retry) = &command {
            once::require_settled(&turn, &decision.answer, retry)?;
        }
        return Ok(decision);
    }
    if let Some(first) = runs::recorded_before(&turn, &command)? {
        return Ok(Decision::repeat(first, None));
    }

    let name = command.name();
    let own = draft(&mut turn, command)?;
    let drafts: Vec<_> = turn.opening.drain(..).chain(own).collect();
    let Some(last) = drafts.last() else {
        // The session is already as it was asked to be.
        let started = turn.actor.by.session_id.map_or(0, Id::seq);
        return Ok(Decision::repeat(state.entry(started)?, None));
    };
    if let Prior::Late(report) = prior
        && matches!(last.fact, Fact::Reported { late: true, .. })
    {
        return Ok(Decision::repeat(report, digest.as_ref()));
    }
    let append = turn.seal(drafts, keyed.map(|(key, digest)| (key, name, digest)));
    Ok(Decision::appending(append, digest.as_ref()))
}

/// The entry that must precede any other if the clock reads far behind `head`. It is due even if
/// the request that follows is refused, since a lease from the wrong time may be the cause.
pub fn clock_step(state: State<'_>, head: Head, now: Timestamp, chance: Chance) -> Decision {
    let origin = Origin::operator("ledger");
    let turn = Turn::internal(state, head, now, chance, &origin);
    let step = turn.draft(Fact::ClockSteppedBack { from: head.at });
    Decision::appending(turn.seal(vec![step], None), None)
}

/// The row that [`decide`] will read to tell whether `request` is a retry.
pub fn key_row(request: &Request) -> Option<String> {
    request.key.as_deref().filter(|key| limits::key(key).is_ok()).map(keys::submission)
}

fn draft(turn: &mut Turn<'_>, command: Command) -> Result<Vec<Draft>> {
    let one = match command {
        Command::RecordAction(action) => evidence::record_action(turn, action),
        Command::RecordSkill(skill) => evidence::record_skill(turn, skill),
        Command::KeepAlive { run } => runs::keep_alive(turn, run),
        Command::FinishRun(finish) => runs::finish(turn, finish),
        Command::RecordRunFiles { run } => runs::record_files(turn, run),
        command if turn.actor.by.is_invalid_claim() => actor::refuse(turn, &command),
        Command::CreateTask(fields) => define::create(turn, fields),
        Command::EditTask(edit) => define::edit(turn, edit),
        Command::ClaimTask(claim) => claim::claim(turn, claim),
        Command::ReleaseTask(release) => claim::release(turn, release),
        Command::CancelTask(cancel) => claim::cancel(turn, cancel),
        Command::StartSession(start) => return Ok(Vec::from_iter(sessions::start(turn, start))),
        Command::SuspendSession {} => return Ok(Vec::from_iter(sessions::suspend(turn))),
        Command::ResumeSession {} => return Ok(Vec::from_iter(sessions::resume(turn))),
        Command::EndSession {} => Ok(sessions::end(turn)),
        Command::StartRun(run) => runs::start(turn, run),
        Command::ResolveEffect(resolve) => once::resolve(turn, resolve),
        Command::ReadRaw(read) => custody::read_raw(turn, read),
        Command::CreateToken(create) => tokens::create(turn, create),
        Command::RevokeToken { name } => tokens::revoke(turn, name),
        Command::Erase(erase) => custody::erase(turn, erase),
        Command::AcceptLoss { mark } => custody::accept_loss(turn, mark),
        Command::Report(report) => finish::report(turn, report),
        Command::Review(review) => finish::review(turn, review),
        Command::Eval(eval) => finish::eval(turn, eval),
        Command::ArchiveTask(archive) => finish::archive(turn, archive),
        Command::AcceptTask(accept) => return finish::accept(turn, accept),
        Command::RejectTask(reject) => return finish::reject(turn, reject),
    };
    Ok(vec![one?])
}

/// `done` completes "it can be ... only".
fn require_stage(task: &Task, done: &str, stages: &[Stage]) -> Result<()> {
    if stages.contains(&task.stage) {
        return Ok(());
    }
    let (id, stage) = (task.task_id, task.stage);
    let stages = stages.iter().map(|stage| stage.as_str()).collect::<Vec<_>>().join(" or ");
    let message = format!("{id} is in {stage}; it can be {done} only in {stages}");
    let hint = format!("`tallybook task show {}` shows where it stands.", id.number);
    Err(Error::new(Code::WrongStage, message).hint(hint).detail("stage", stage))
}
