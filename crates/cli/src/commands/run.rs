//! `tallybook run` and `tallybook effect resolve`.

use tallybook_app::work_of_run;
use tallybook_domain::Result;
use tallybook_domain::files::Files;
use tallybook_domain::gate::{CheckSpec, Recognition, Work, recognise};
use tallybook_domain::request::{Command, ResolveEffect};
use tallybook_ports::{Repository, Worktrees};

use super::Exit;
use crate::args::{EffectAction, Run};
use crate::context::Context;
use crate::key_lock::LockedKey;
use crate::output::{self, Output};
use crate::recorded_run::{CheckRun, RecordedRun, note_not_counted};

pub async fn run(context: &Context, Run { claims, argv }: Run) -> Result<Exit> {
    let words: Vec<_> = argv.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let repository = &context.checkout()?;
    let checks = known_checks(context, repository).await?;
    let not_counted = |why: String| {
        note_not_counted(&why);
        None
    };
    let spec = match context.folder_in_worktree()?.map(|dir| recognise(&words, &dir, &checks)) {
        Some(Recognition::Check(spec)) => Some(spec),
        Some(Recognition::WrongFolder(spec)) => not_counted(match spec.dir.as_str() {
            "" => "run it at the root of the working tree".into(),
            dir => format!("run it in {dir}"),
        }),
        Some(Recognition::OtherArguments(spec)) => {
            not_counted(format!("that is exactly `{spec}`, which `tallybook check` runs"))
        }
        Some(Recognition::Unrelated) | None => None,
    };
    let trees = context.trees()?;
    let check = spec.map(|spec| {
        let files = repository.files();
        let files =
            files.inspect_err(|error| trees.warn_unreadable(&repository.place().worktree, error));
        // A pass counts for its files even if git cannot say what they are based on.
        let work = |files: Files| {
            work_of_run(repository, files.clone(), None)
                .unwrap_or(Work { files, ..Work::default() })
        };
        CheckRun { spec, repository, work: files.ok().map(work) }
    });
    let key = context.key.clone();
    let run = RecordedRun { argv, claims: claims.into(), key, check, stdout_to_stderr: false };
    Ok(Exit::Like(Box::new(run.run(context).await?.command)))
}

/// The checks in the folder's settings, and those of the task that the session holds. A mistake in
/// the settings must not keep other commands from running.
async fn known_checks(context: &Context, repository: &dyn Repository) -> Result<Vec<CheckSpec>> {
    let attempt = context.service()?.read().await?.open_attempt(None, &context.origin())?;
    let own = attempt.into_iter().flat_map(|attempt| attempt.checks).flat_map(|check| check.spec);
    let policy = repository.policy().inspect_err(|error| {
        output::note(&format!("no check of the project can count: {error}"));
    });
    Ok(policy.ok().flatten().into_iter().flat_map(|policy| policy.checks).chain(own).collect())
}

pub async fn resolve(context: &Context, args: EffectAction, out: &mut Output) -> Result<()> {
    let EffectAction::Resolve { effect, happened, .. } = args;
    let lock = LockedKey::try_take(context.location()?, &effect)?;
    let key_lock = lock.as_ref().map(|lock| lock.state.clone());
    let resolve = ResolveEffect { effect, happened, key_lock };
    let outcome = context.execute(Command::ResolveEffect(resolve), context.key.clone()).await?;
    let next = if happened { "exit 0 without running" } else { "run the command" };
    out.show(&outcome, |_, _| format!("Resolved. A retry under that key will {next}.\n"))
}
