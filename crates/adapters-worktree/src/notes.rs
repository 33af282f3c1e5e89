//! Carries receipts as git notes on trees. Unlike the rest of this crate, it talks to a remote, and
//! writes objects and references below `refs/notes` to the repository.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use tallybook_domain::{Code, Error, Result, limits};

use crate::git;

const NOTES: &str = "refs/notes/tallybook";
/// The notes as they were last fetched. Keeping them makes the next fetch small.
const FETCHED: &str = "refs/notes/tallybook-fetched";
/// A push loses only to another that wins, so this many writers can push at once.
const PUSHES_MAX: u32 = 20;

/// The note on `tree`, as `remote` has it now. A clone without that remote gives its own note. The
/// result is empty if there is none.
pub fn fetch(root: &Path, remote: &str, tree: &str, bytes_max: usize) -> Result<String> {
    let scratch = ScratchRef::new(root);
    let has_remote = git::ask(root, &["remote", "get-url", "--", remote]).is_ok();
    if has_remote {
        scratch.fetch(remote).map_err(|error| failed("fetched from", remote, error))?;
    }
    let note = read(root, if has_remote { &scratch.name } else { NOTES }, tree, bytes_max + 1);
    match note.map_err(|error| failed("fetched from", remote, error))? {
        note if note.len() > bytes_max => {
            Err(limits::too_large("the note on this tree", bytes_max))
        }
        note => Ok(git::text(&note)),
    }
}

/// Adds `lines` to the note on `tree` at `remote`, and keeps whatever others have written there.
pub fn push(root: &Path, remote: &str, tree: &str, lines: &str) -> Result<()> {
    let scratch = ScratchRef::new(root);
    let add_and_push = || -> io::Result<()> {
        let mut tip = scratch.fetch(remote)?;
        for round in 1.. {
            scratch.append(tree, lines)?;
            // A pre-push hook may be what runs this, and must not be started again.
            let refspec = format!("{}:{NOTES}", scratch.name);
            let Err(refusal) = ask_remote(
                root,
                &["push", "--quiet", "--no-verify", "--no-follow-tags", "--", remote, &refspec],
            ) else {
                break;
            };
            std::thread::sleep(Duration::from_millis(u64::from(
                std::process::id() % 50 + 10 * round,
            )));
            let before = std::mem::replace(&mut tip, scratch.fetch(remote)?);
            let lost_a_race = before != tip || refusal.to_string().contains("lock");
            if !lost_a_race || round == PUSHES_MAX {
                return Err(refusal);
            }
        }
        Ok(())
    };
    add_and_push().map_err(|error| failed("pushed to", remote, error))
}

/// A reference of this process alone, so that two commands in one clone do not disturb each other.
struct ScratchRef<'a> {
    root: &'a Path,
    name: String,
}

impl<'a> ScratchRef<'a> {
    fn new(root: &'a Path) -> Self {
        Self { root, name: format!("{NOTES}-{}", std::process::id()) }
    }

    /// Makes it the remote's notes, and returns their commit, or `None` if the remote has none.
    fn fetch(&self, remote: &str) -> io::Result<Option<Vec<u8>>> {
        let refspec = format!("+{NOTES}:{}", self.name);
        let quietly = [
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-maintenance",
            "--refmap=",
        ];
        match ask_remote(self.root, &[&quietly[..], &["--", remote, &refspec]].concat()) {
            Err(error) if error.to_string().contains("couldn't find remote ref") => {
                git::ask(self.root, &["update-ref", "-d", &self.name]).map(|_| None)
            }
            Err(error) => Err(error),
            Ok(_) => {
                _ = git::ask(self.root, &["update-ref", FETCHED, &self.name]);
                git::ask(self.root, &["rev-parse", &self.name]).map(Some)
            }
        }
    }

    fn append(&self, tree: &str, lines: &str) -> io::Result<()> {
        let mut note = read(self.root, &self.name, tree, usize::MAX)?;
        if !note.is_empty() && !note.ends_with(b"\n") {
            note.push(b'\n');
        }
        let mut content = tempfile::tempfile()?;
        content.write_all(&[&note, lines.as_bytes()].concat()).and_then(|()| content.rewind())?;
        let mut hash = git::command(self.root);
        let blob =
            git::stdout_of(hash.args(["hash-object", "-w", "--stdin"]).stdin(content).output()?)?;
        // A machine that only signs may have no identity set up, and a note's author proves nothing.
        let is_known = git::ask(self.root, &["var", "GIT_COMMITTER_IDENT"]).is_ok();
        let identity = ["-c", "user.name=tallybook", "-c", "user.email=tallybook@localhost"];
        let blob = git::text(blob.trim_ascii());
        let add = ["notes", "--ref", &self.name, "add", "--force", "-C", &blob, tree];
        git::ask(self.root, &[&identity[..if is_known { 0 } else { 4 }], &add].concat()).map(drop)
    }
}

impl Drop for ScratchRef<'_> {
    fn drop(&mut self) {
        _ = git::ask(self.root, &["update-ref", "-d", &self.name]);
    }
}

/// At most `bytes_max` bytes of the note on `tree` among the notes at `reference`.
fn read(root: &Path, reference: &str, tree: &str, bytes_max: usize) -> io::Result<Vec<u8>> {
    let Some(blob) = git::ask_if_any(root, &["notes", "--ref", reference, "list", tree])? else {
        return Ok(Vec::new());
    };
    // A partial clone has to fetch the note's content.
    let mut show = remote_command(root);
    show.args(["cat-file", "blob", &git::text(blob.trim_ascii())])
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let (mut child, mut note) = (show.spawn()?, Vec::new());
    let read =
        child.stdout.take().expect("stdout is piped").take(bytes_max as u64).read_to_end(&mut note);
    let is_whole = child.wait()?.success() || read? == bytes_max;
    is_whole.then_some(note).ok_or_else(|| io::Error::other("git could not read the note"))
}

/// A git command that keeps the variables by which git reaches and signs in to a remote.
fn remote_command(root: &Path) -> Command {
    let mut git = Command::new("git");
    for name in
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"]
    {
        git.env_remove(name);
    }
    git.current_dir(root)
        .env("LC_ALL", "C")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .stdin(Stdio::null());
    git
}

fn ask_remote(root: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    git::stdout_of(remote_command(root).args(args).output().map_err(git::not_started)?)
}

fn failed(how: &str, remote: &str, cause: io::Error) -> Error {
    // A remote may be given as a URL with a password.
    let remote = if remote.contains('@') { "the remote" } else { remote };
    Error::new(Code::StoreUnavailable, format!("the receipts could not be {how} {remote}: {cause}"))
        .hint("Check that git can reach the remote. Where notes are not allowed, paste the output of `tallybook receipt --format markdown` into the pull request.")
        .caused_by(cause)
}
