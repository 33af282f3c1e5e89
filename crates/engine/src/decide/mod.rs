//! From a request and the present state to the entries that it adds.

mod actor;
mod approve;
mod author;
mod claim;
mod context;
mod define;
mod erasure;
mod evidence;
mod finish;
mod hosted;
mod identify;
mod notes;
mod once;
mod retry;
mod runs;
mod seen_check;
mod sessions;
mod tokens;

use tallybook_domain::id::Id;
use tallybook_domain::journal::{Hash, Record};
use tallybook_domain::request::{Command, Origin, Request, RequestDigest};
use tallybook_domain::stage::Stage;
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Code, Error, NextStep, Result, creation};

use self::context::{DecisionContext, Draft};
use self::retry::Prior;
use crate::canonical::Canonicalize;
use crate::journal::{Entry, Fact};
use crate::state::{Head, State, TaskState, keys};
use crate::{Config, Rng};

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
/// [answered]: crate::outcome::of_decision
pub fn decide(
    state: State<'_>,
    config: &Config,
    head: Head,
    request: Request,
    now: Timestamp,
    rng: Rng,
) -> Result<Decision> {
    let Request { mut command, mut key, mut origin } = request;
    if let Some(token) = origin.token {
        state.permit(token)?.admit(&mut origin, &command)?;
    }
    key.as_deref().map_or(Ok(()), creation::check_key)?;
    // Each read of raw is checked and recorded, so none is ever taken for a retry.
    key.take_if(|_| matches!(command, Command::ReadRaw(_)));
    origin.canonicalize(state)?;
    command.canonicalize(state)?;
    let mut context = DecisionContext::new(state, config, head, now, rng, &origin);
    context.actor = identify::identify(&mut context, &command)?;

    let wants_digest = key.is_some() || matches!(command, Command::CreateTask(_));
    let digest = wants_digest.then(|| retry::digest(&context, &command)).transpose()?;
    let keyed = key.as_deref().zip(digest.as_ref());
    let prior =
        keyed.map_or(Ok(Prior::None), |(key, it)| retry::find(&context, key, it, &command))?;
    if let Prior::Answered(decision) = prior {
        if let Command::StartRun(retry) = &command {
            once::require_settled(&context, &decision.answer, retry)?;
        }
        return Ok(decision);
    }
    if let Some(first) = runs::recorded_before(&context, &command)? {
        return Ok(Decision::repeat(first, None));
    }

    let name = command.name();
    let own = draft(&mut context, command)?;
    let drafts: Vec<_> = context.opening.drain(..).chain(own).collect();
    let Some(last) = drafts.last() else {
        // The session is already as it was asked to be.
        let started = context.actor.by.session_id.map_or(0, Id::seq);
        return Ok(Decision::repeat(state.entry(started)?, None));
    };
    if let Prior::Late(report) = prior
        && matches!(last.fact, Fact::Reported { late: true, .. })
    {
        return Ok(Decision::repeat(report, digest.as_ref()));
    }
    let append = context.seal(drafts, keyed.map(|(key, digest)| (key, name, digest)));
    Ok(Decision::appending(append, digest.as_ref()))
}

/// The entry that must precede any other if the clock reads far behind `head`. It is due even if
/// the request that follows is refused, since a lease from the wrong time may be the cause.
pub fn clock_step(
    state: State<'_>,
    config: &Config,
    head: Head,
    now: Timestamp,
    rng: Rng,
) -> Decision {
    let origin = Origin::operator("ledger");
    let context = DecisionContext::new(state, config, head, now, rng, &origin);
    let step = context.draft(Fact::ClockSteppedBack { from: head.at });
    Decision::appending(context.seal(vec![step], None), None)
}

/// The row that [`decide`] will read to tell whether `request` is a retry.
pub fn idempotency_row_key(request: &Request) -> Option<String> {
    request.key.as_deref().filter(|key| creation::check_key(key).is_ok()).map(keys::submission)
}

fn draft(context: &mut DecisionContext<'_>, command: Command) -> Result<Vec<Draft>> {
    let one = match command {
        Command::RecordAction(action) => evidence::record_action(context, action),
        Command::RecordSkill(skill) => evidence::record_skill(context, skill),
        Command::RecordCheck(run) => return seen_check::record(context, run),
        Command::KeepAlive { run } => runs::keep_alive(context, run),
        Command::FinishRun(finish) => runs::finish(context, finish),
        Command::RecordRunFiles { run, tree, changed } => {
            runs::record_files(context, run, tree, changed)
        }
        command if context.actor.by.is_invalid_claim() => identify::refuse(context, &command),
        Command::CreateTask(fields) => define::create(context, fields),
        Command::EditTask(edit) => define::edit(context, edit),
        Command::ClaimTask(claim) => claim::claim(context, claim),
        Command::ReleaseTask(release) => claim::release(context, release),
        Command::CancelTask(cancel) => claim::cancel(context, cancel),
        Command::StartSession(start) => return Ok(Vec::from_iter(sessions::start(context, start))),
        Command::SuspendSession {} => return Ok(Vec::from_iter(sessions::suspend(context))),
        Command::ResumeSession {} => return Ok(Vec::from_iter(sessions::resume(context))),
        Command::EndSession {} => Ok(sessions::end(context)),
        Command::StartRun(run) => runs::start(context, run),
        Command::ResolveEffect(resolve) => once::resolve(context, resolve),
        Command::ReadRaw(read) => erasure::read_raw(context, read),
        Command::CreateToken(create) => tokens::create(context, create),
        Command::RevokeToken { name } => tokens::revoke(context, name),
        Command::Erase(erase) => erasure::erase(context, erase),
        Command::AcceptLoss { mark } => erasure::accept_loss(context, mark),
        Command::Report(report) => finish::report(context, report),
        Command::Review(review) => finish::review(context, review),
        Command::Eval(eval) => finish::eval(context, eval),
        Command::ArchiveTask(archive) => finish::archive(context, archive),
        Command::ReopenTask(reopen) => finish::reopen(context, reopen),
        Command::AnswerTask(answer) => notes::answer(context, answer),
        Command::NoteTask(note) => notes::note(context, note),
        Command::Approve(approval) => approve::commit(context, approval),
        Command::AcceptTask(accept) => return finish::accept(context, accept),
        Command::RejectTask(reject) => return finish::reject(context, reject),
    };
    Ok(vec![one?])
}

/// `done` completes "it can be ... only".
fn require_stage(task: &TaskState, done: &str, stages: &[Stage]) -> Result<()> {
    if stages.contains(&task.stage) {
        return Ok(());
    }
    let (id, stage) = (task.task_id, task.stage);
    let stages = stages.iter().map(|stage| stage.as_str()).collect::<Vec<_>>().join(" or ");
    Err(wrong_stage(task, format!("{id} is in {stage}; it can be {done} only in {stages}")))
}

fn wrong_stage(task: &TaskState, message: String) -> Error {
    let show = NextStep::ShowTask { task_id: Some(task.task_id.number.to_string()) };
    Error::new(Code::WrongStage, message).next(show).detail("stage", task.stage)
}
