//! `tallybook setup`.

use std::env;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tallybook_app::store_error;
use tallybook_domain::text::printable;
use tallybook_domain::{Error, Result};
use tallybook_hosts::Host;
use tallybook_hosts::setup::{self, Change, Direction, PROGRAM, Setup};
use tallybook_ports::StoreError;

use crate::args;
use crate::context::Context;
use crate::folder::{self, Folder};
use crate::location::LedgerLocation;
use crate::output::Output;
use crate::render::Paint;

#[derive(Serialize)]
struct Answer {
    host: &'static str,
    dry_run: bool,
    action_taken: bool,
    files: Vec<File>,
    next_steps: Vec<String>,
}

#[derive(Serialize)]
struct File {
    path: String,
    change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

/// The project that a setup is for.
pub(super) struct Site {
    pub trees: Vec<PathBuf>,
    /// The folder of the project's own ledger, which may not exist.
    ledger: PathBuf,
    is_in_git: bool,
    is_remote: bool,
}

impl Site {
    pub fn find(context: &Context) -> Result<Self> {
        let here = env::current_dir().map_err(unavailable("read the current folder"))?;
        let ledger = Folder::home(&here)?;
        let git = folder::worktree(&here)?.filter(|tree| ledger.starts_with(tree.common_dir()));
        let trees = match &git {
            Some(tree) => tree.all_roots().map_err(unavailable("list the worktrees"))?,
            None => Vec::from_iter(ledger.parent().map(Path::to_owned)),
        };
        let is_remote = !matches!(context.server(), Ok(None));
        Ok(Self { trees, ledger, is_in_git: git.is_some(), is_remote })
    }

    pub fn setup<'a>(&'a self, host: Host, program: &'a Path) -> Result<Setup<'a>> {
        let ledger = (self.is_in_git && !self.is_remote).then(|| utf8(&self.ledger)).transpose()?;
        Ok(Setup { host, program: utf8(program)?, ledger })
    }
}

pub fn setup(context: &Context, args: &args::Setup, out: &mut Output) -> Result<()> {
    let host: Host = args.host.to_lowercase().parse()?;
    if args.remove && !args.dry_run {
        context.require_operator("take Tallybook out of a host's settings")?;
    }
    let direction = if args.remove { Direction::Remove } else { Direction::Add };
    let site = Site::find(context)?;
    if !args.remove {
        require_own_ledger(context, &site.ledger)?;
    }
    let program = program()?;
    let setup = site.setup(host, &program)?;
    let edits = setup.plan(&site.trees, direction)?;
    if !args.dry_run {
        setup::write(&edits)?;
    }
    let files = edits.iter().map(|edit| File {
        path: edit.path.to_string_lossy().into_owned(),
        change: edit.change(),
        diff: args.dry_run.then(|| edit.diff()),
    });
    let action_taken = !args.dry_run && edits.iter().any(|it| it.change() != Change::Unchanged);
    let next_steps = if args.remove || args.dry_run {
        Vec::new()
    } else {
        next_steps(&setup, site.is_in_git.then_some(site.trees.len()))
    };
    let (host, dry_run, files) = (host.name(), args.dry_run, files.collect());
    out.show(&Answer { host, dry_run, action_taken, files, next_steps }, render)
}

/// Hosts and their agents' shells find the ledger from the project, and by nothing else.
fn require_own_ledger(context: &Context, own: &Path) -> Result<()> {
    let LedgerLocation::Folder(Folder { path: named, .. }) = context.location()? else {
        return Ok(());
    };
    if named.canonicalize().ok() == own.canonicalize().ok() {
        return Ok(());
    }
    Err(Error::invalid(format!("{} is not this project's own ledger", named.display())).hint(
        "Agents use the one that `tallybook init` makes here, without `--ledger` or TALLYBOOK_DIR.",
    ))
}

/// Returns the bare program name if it is on `PATH`, which suits every machine, or else this
/// executable's path.
fn program() -> Result<PathBuf> {
    let file = format!("{PROGRAM}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&path).any(|it| it.is_absolute() && it.join(&file).is_file()) {
        return Ok(PROGRAM.into());
    }
    env::current_exe().map_err(unavailable("find this program"))
}

fn next_steps(setup: &Setup, worktrees: Option<usize>) -> Vec<String> {
    let install = (setup.program != PROGRAM).then(|| {
        format!(
            "Put `tallybook` on PATH, and run this again. Until then the settings name {}, and \
             agents' shells will not find `tallybook run`.",
            setup.program
        )
    });
    let commit = worktrees.map(|count| {
        let place = if count > 1 { " in each worktree" } else { "" };
        format!("Commit these files{place}, so that new worktrees have them too.")
    });
    install.into_iter().chain(commit).chain([setup.consent().to_owned()]).collect()
}

fn render(answer: &Answer, paint: Paint) -> String {
    let mut text = String::new();
    for file in &answer.files {
        let verb = match (file.change, answer.dry_run) {
            (Change::Unchanged, _) => "unchanged",
            (Change::Created, false) => "created",
            (Change::Updated, false) => "updated",
            (Change::Deleted, false) => "deleted",
            (Change::Created, true) => "would create",
            (Change::Updated, true) => "would update",
            (Change::Deleted, true) => "would delete",
        };
        text += &format!("{} {}\n", paint.strong(&format!("{verb:<9}")), printable(&file.path));
        for line in file.diff.iter().flat_map(|diff| diff.lines()) {
            text += &format!("  {}\n", printable(&line.replace('\t', "    ")));
        }
    }
    if !answer.next_steps.is_empty() {
        text += "\nNext:\n";
    }
    for (number, step) in (1..).zip(&answer.next_steps) {
        text += &format!("  {number}. {}\n", printable(step));
    }
    text
}

fn utf8(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::invalid(format!("{} is not UTF-8, so settings cannot name it", path.display()))
    })
}

fn unavailable(doing: &'static str) -> impl Fn(std::io::Error) -> Error {
    move |error| store_error(StoreError::unavailable(doing, error))
}
