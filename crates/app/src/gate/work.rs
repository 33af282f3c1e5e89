//! Looking at the working files for a write that records them.

use tallybook_domain::files::{ChangedFile, Files};
use tallybook_domain::gate::{
    ChangeKey, Range, RequiredCheck, Requirements, Work, protected_paths,
};
use tallybook_domain::request::{FilesOf, Request};
use tallybook_domain::view::OpenAttempt;
use tallybook_domain::{Error, Result};
use tallybook_ports::{Repository, Worktrees};

use super::comparisons::nearest_differences;
use crate::service::Service;

/// How sure an entry point is of the working tree in a report's [`place`].
///
/// [`place`]: tallybook_domain::request::Origin::place
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReporterPlace {
    /// The reporter ran the command there.
    Known,
    /// It is only where a server was started, so the working tree of the last check comes first.
    Guessed,
}

/// Returns `request` with the files that it must record, if it is a report or gives up a task.
///
/// It blocks its thread for about as long as `git status` takes, and holds no lock meanwhile.
pub async fn with_files(
    mut request: Request,
    service: &dyn Service,
    worktrees: &dyn Worktrees,
    place: ReporterPlace,
) -> Result<Request> {
    let Some(whose) = request.command.records_files_of() else { return Ok(request) };
    let attempt = service.read().await?.open_attempt(request.command.task_id(), &request.origin)?;
    let Some(attempt) = attempt else { return Ok(request) };
    let origin = &mut request.origin;
    if whose == FilesOf::Holder {
        let root =
            attempt.last_checked_in.or(attempt.claimed_in).filter(|it| worktrees.is_of_project(it));
        origin.work = root.and_then(|root| left_behind(&*worktrees.open(&root))).map(Box::new);
        return Ok(request);
    }
    let better = attempt.last_checked_in.clone().filter(|_| place == ReporterPlace::Guessed);
    if let Some(root) = better.or_else(|| Some(origin.place.as_ref()?.worktree.clone())) {
        let repository = worktrees.open(&root);
        let warn = |error: &_| worktrees.warn_unreadable(&root, error);
        origin.work = reported(service, &*repository, &attempt, warn).await?.map(Box::new);
        origin.place = Some(repository.place());
        if origin.work.as_ref().is_none_or(|work| work.checks.is_empty()) {
            let checks = checks_of_home_project(worktrees, &attempt, &root);
            if !checks.is_empty() {
                origin.work = Some(Box::new(Work { checks, ..Work::default() }));
            }
        }
    }
    Ok(request)
}

/// The checks of the project in which `attempt` worked, if `root` lies outside that project. A report
/// from there describes none of the project's files, but those checks are still required of it.
fn checks_of_home_project(
    worktrees: &dyn Worktrees,
    attempt: &OpenAttempt,
    root: &str,
) -> Vec<RequiredCheck> {
    let is_elsewhere = |home: &&String| {
        *home != root && !(worktrees.is_of_project(home) && worktrees.is_of_project(root))
    };
    let homes = attempt.last_checked_in.iter().chain(&attempt.claimed_in).filter(is_elsewhere);
    let mut policies = homes.filter_map(|home| worktrees.open(home).policy().ok().flatten());
    policies.next().as_ref().map(Requirements::from).unwrap_or_default().checks
}

/// What a run of a check records of `files`, which were just taken from `repository`.
pub fn work_of_run(repository: &dyn Repository, files: Files, base: Option<&str>) -> Result<Work> {
    let range = repository.working_range(files, base)?;
    let checks = Requirements::of(&range, &repository.changed_files(&range, false)?).checks;
    Ok(Work { checks, ..Work::of_range(&range) })
}

async fn reported(
    service: &dyn Service,
    repository: &dyn Repository,
    attempt: &OpenAttempt,
    warn: impl Fn(&Error),
) -> Result<Option<Work>> {
    let of_folder = repository.policy()?.as_ref().map(Requirements::from).unwrap_or_default();
    if !repository.place().is_in_git() && of_folder.checks.is_empty() && attempt.checks.is_empty() {
        return Ok(None);
    }
    let Ok(files) = repository.files().inspect_err(warn) else {
        // The project's checks are still required, and none can count as run.
        return Ok(Some(Work { checks: of_folder.checks, ..Work::default() }));
    };
    let range = repository.working_range(files, None)?;
    let range = since_the_claim(repository, &range, attempt).unwrap_or(range);
    let changed = repository.changed_files(&range, true)?;
    let requirements = Requirements::of(&range, &changed);
    let protected = protected_among(repository, &range, &requirements, &attempt.checks, &changed)?;
    let mut work = Work { checks: requirements.checks, ..Work::of_range(&range) };
    if !(work.checks.is_empty() && attempt.checks.is_empty()) {
        let records =
            service.read().await?.gate_records(vec![attempt.task_id.to_string()], &work)?;
        for (check, nearby) in records.passed_nearby {
            let differing = nearest_differences(repository, &range.files, &nearby)?;
            work.differing.extend(differing.map(|paths| (check, paths)));
        }
    }
    Ok(Some(work.with_changes(&changed, &protected)))
}

/// On the base branch a range holds only the last commit, and a reviewer must see all that the
/// attempt did. This gives the range from the claim's commit, if this clone has it and it is wider.
fn since_the_claim(
    repository: &dyn Repository,
    range: &Range,
    attempt: &OpenAttempt,
) -> Option<Range> {
    // A remote's branch is a true base, and what was pulled from it is no part of the attempt.
    let has_own_base = range.stand_in.is_some();
    let claimed_at =
        attempt.claimed_at.as_deref().filter(|_| has_own_base && range.is_on_base_branch())?;
    let wider = repository.working_range(range.files.clone(), Some(claimed_at)).ok()?;
    let is_wider = wider.commits.iter().any(|commit| commit.head == range.merge_base);
    is_wider.then(|| Range { base_branch: range.base_branch.clone(), ..wider })
}

/// A working tree that is gone or unreadable must not keep anyone from giving up a task. The gate
/// then assumes that the task changed something.
fn left_behind(repository: &dyn Repository) -> Option<Work> {
    let files = repository.place().is_in_git().then(|| repository.files())?.ok()?;
    let range = repository.working_range(files, None).ok()?;
    let changed = repository.changed_files(&range, false).ok()?;
    let branches = ChangeKey::of_place(&repository.place());
    Some(
        Work { branches: Vec::from_iter(branches), ..Work::of_range(&range) }
            .with_changes(&changed, &[]),
    )
}

/// The protected paths among `changed`, where the tasks' `own` checks are required too.
pub(super) fn protected_among<'a>(
    repository: &dyn Repository,
    range: &Range,
    requirements: &'a Requirements,
    own: impl IntoIterator<Item = &'a RequiredCheck>,
    changed: &[ChangedFile],
) -> Result<Vec<String>> {
    let paths: Vec<_> = changed.iter().map(|file| file.path.as_str()).collect();
    let matched = repository.matching(&requirements.protected, &paths)?;
    let checks: Vec<_> = requirements.checks.iter().chain(own).cloned().collect();
    protected_paths(range, &checks, changed, &matched, |path| repository.versions(range, path))
}
