//! Each command has one function, which takes its arguments to the service and prints the answer.

mod admin;
mod check;
mod demo;
mod diagnose;
mod doctor;
mod erase;
mod explain;
mod gate;
pub mod hook;
mod mcp;
mod project;
mod read;
mod receipt;
mod receipt_texts;
mod run;
pub mod serve;
pub mod setup;
mod status;
pub mod token;
mod write;

use std::path::Path;

use clap::CommandFactory;
use tallybook_adapters_process::Finished;
use tallybook_domain::outcome::Detail;
use tallybook_domain::{Error, Result};

use crate::args::{Action, Cli, SessionAction, SubmissionAction, TaskAction};
use crate::context::Context;
use crate::output::{self, Output};
use crate::render;

pub enum Exit {
    Fine,
    Findings,
    /// Exit as the wrapped command did.
    Like(Box<Finished>),
}

pub async fn dispatch(cli: Cli, out: &mut Output) -> Result<Exit> {
    let context = Context::new(cli.global);
    let exit = act(cli.action, &context, out).await;
    context.tell_notices();
    exit
}

async fn act(action: Action, context: &Context, out: &mut Output) -> Result<Exit> {
    let fine = |done: Result<()>| done.map(|()| Exit::Fine);
    let command = match action {
        Action::Demo => return fine(demo::demo(out)),
        Action::Init { store, checks } => return fine(admin::init(context, store, &checks, out)),
        Action::Status => return fine(status::status(context, out).await),
        Action::Check(args) => return check::check(context, args, out).await,
        Action::Gate(args) => return gate::gate(context, args, out).await,
        Action::Receipt(args) => return fine(receipt::receipt(context, args, out).await),
        Action::Approve(args) => return fine(gate::approve(context, args, out).await),
        Action::Setup(args) => return fine(setup::setup(context, &args, out)),
        Action::Doctor(args) => return doctor::doctor(context, args, out).await,
        Action::Verify { anchor } => return admin::verify(context, anchor, out).await,
        Action::Repair { accept_loss } => return admin::repair(context, accept_loss, out).await,
        Action::Export(args) => return fine(admin::export(context, args, out).await),
        Action::Import { file } => return fine(admin::import(context, &file, out).await),
        Action::Explain { code } => return fine(explain::explain(code.as_deref(), out)),
        Action::Completions { shell } => return fine(completions(shell, out)),
        Action::Man { dir } => return fine(man_pages(&dir)),
        Action::Mcp(args) => return fine(mcp::mcp(context, args, out).await),
        Action::Diagnose(args) => return diagnose::diagnose(context, args, out).await,
        Action::Reconcile(args) => return diagnose::reconcile(context, args, out).await,
        Action::Run(args) => return run::run(context, args).await,
        Action::Effect(args) => return fine(run::resolve(context, args, out).await),
        Action::Hook(args) => return fine(hook::hook(context, args, out).await),
        Action::Serve(args) => return fine(serve::serve(context, args, out).await),
        Action::Token(action) => return fine(token::token(context, action, out).await),
        Action::Activity(args) => return fine(read::activity(context, args, out).await),
        Action::Skills { task, project } => {
            return fine(read::skills(context, task, project, out).await);
        }
        Action::Submission(SubmissionAction::Show { submission_key }) => {
            return fine(read::submission(context, &submission_key, out).await);
        }
        Action::Task(task) => match task {
            TaskAction::List(args) => return fine(read::tasks(context, args, out).await),
            TaskAction::Show { id } => return fine(read::task(context, &id, out).await),
            TaskAction::Create { title, fields } => write::create(title, fields)?,
            TaskAction::Edit { id, revision, title, fields, clear } => {
                write::edit(id, revision, title, fields, clear)?
            }
            TaskAction::Claim { id, ttl, .. } => write::claim(id, ttl),
            TaskAction::Release(args) => write::Command::ReleaseTask(args.into()),
            TaskAction::Cancel(args) => write::Command::CancelTask(args.into()),
            TaskAction::Archive(args) => write::Command::ArchiveTask(args.into()),
            TaskAction::Reopen(args) => write::Command::ReopenTask(args.into()),
            TaskAction::Answer { id, text, report } => write::answer(id, text, report),
            TaskAction::Note { id, text } => write::note(id, text),
            TaskAction::Diff { id } => return fine(gate::diff(context, &id, out).await),
            TaskAction::Accept { decision, despite } => write::accept(decision, despite),
            TaskAction::Reject(args) => write::Command::RejectTask(args.into()),
        },
        Action::Session(SessionAction::List) => return fine(read::sessions(context, out).await),
        Action::Session(SessionAction::End) => write::Command::EndSession {},
        Action::Session(SessionAction::Start { agent, role, thread }) => {
            write::start_session(agent, role, thread)
        }
        Action::Record(kind) => write::record(kind)?,
        Action::Report(args) => write::report(args)?,
        Action::Review(args) => write::review(args)?,
        Action::Eval(args) => write::eval(args)?,
        Action::Raw(args) => write::raw(args),
        Action::Erase(args) => return fine(erase::erase(context, args, out).await),
    };
    let outcome = context.execute(command, context.key.clone()).await?;
    out.show(&outcome, render::outcome)?;
    if let (Detail::Creation { same_title_as: Some(older), .. }, Some(new), false) =
        (&outcome.detail, outcome.task_id, out.json)
    {
        out.flush()?;
        output::note(&format!(
            "{older} is open and has the same title. If it is the same work, run `tallybook task cancel {}`",
            new.number
        ));
    }
    if let (Detail::Claim { session_id, .. }, false) = (&outcome.detail, out.json)
        && context.trees()?.has_project_checks(&context.place()?.worktree)
    {
        out.text(&format!("\nThe project has checks. Before you report, run: tallybook check --session {session_id}\n"))?;
    }
    Ok(Exit::Fine)
}

fn completions(shell: clap_complete::Shell, out: &mut Output) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tallybook", &mut script);
    out.text(&String::from_utf8_lossy(&script))
}

fn man_pages(dir: &Path) -> Result<()> {
    std::fs::create_dir_all(dir)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), dir))
        .map_err(|cause| {
            Error::invalid(format!("could not write to {}: {cause}", dir.display()))
                .caused_by(cause)
        })
}
