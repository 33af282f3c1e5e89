//! Reads commits, trees and small blobs through one long-lived `git cat-file --batch`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bstr::ByteSlice;

use crate::git;
use crate::head::is_object_id;
use crate::scratch::Scratch;
use crate::tree::{Entry, FOLDER, Format, Tree};
use crate::worktree::Worktree;

/// The content of a larger blob is passed over. Only settings and manifests are read this way.
pub(crate) const BLOB_BYTES_MAX: u64 = 1 << 20;

/// Reading this many commits one by one takes about as long as starting git to walk them.
const LINE_COMMITS_MAX: usize = 16;

pub(crate) struct Object {
    pub id: String,
    pub kind: String,
    /// This is `None` for a blob of more than [`BLOB_BYTES_MAX`].
    pub content: Option<Vec<u8>>,
}

#[derive(Clone)]
pub(crate) struct Commit {
    pub id: String,
    pub tree: String,
    /// The parents as the commit states them, even those that a shallow clone lacks.
    pub parents: Vec<String>,
}

/// A repository's objects. Git is started at the first request.
pub(crate) struct Objects {
    root: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    batch: Option<Batch>,
    /// Objects by id. An id always names the same content, unlike a branch.
    known: HashMap<String, Arc<Object>>,
    /// What git printed as the differences between two trees, by their ids.
    diffs: HashMap<(String, String), Arc<[u8]>>,
}

impl Objects {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), state: Mutex::default() }
    }

    /// The object that `name` stands for. Git reads the name as data, so it is never an option.
    pub fn get(&self, name: &str) -> io::Result<Option<Arc<Object>>> {
        if name.is_empty() || name.contains(char::is_control) {
            return Ok(None);
        }
        let mut state = self.state();
        if let Some(object) = state.known.get(name) {
            return Ok(Some(object.clone()));
        }
        let mut batch = state.batch.take().map_or_else(|| Batch::start(&self.root), Ok)?;
        let object = match batch.request(name).map_err(|_| batch.failure()) {
            // Git 2.39 exits at an object that a partial clone has yet to fetch.
            Err(error) if error.to_string().contains("from promisor remote") => return Ok(None),
            answer => answer?.map(Arc::new),
        };
        state.batch = Some(batch);
        state.known.extend(object.iter().map(|object| (object.id.clone(), object.clone())));
        Ok(object)
    }

    /// The commit that `revision` names, directly or through a tag.
    pub fn commit(&self, revision: &str) -> io::Result<Option<Commit>> {
        let object = match self.get(revision)? {
            Some(tag) if tag.kind == "tag" => self.get(&format!("{}^{{commit}}", tag.id))?,
            other => other,
        };
        Ok(object.filter(|object| object.kind == "commit").and_then(|object| {
            let mut lines = object.content.as_ref()?.split_str("\n");
            let tree = git::text(lines.next()?.strip_prefix(b"tree ")?);
            let parents = lines.map_while(|line| line.strip_prefix(b"parent ")).map(git::text);
            Some(Commit { id: object.id.clone(), tree, parents: parents.collect() })
        }))
    }

    /// The tree of a stored id, which is a commit's or a tree's. It is `None` if this clone lacks
    /// the object, or if `id` is anything but a whole id.
    pub fn tree_id(&self, id: &str) -> io::Result<Option<String>> {
        if !is_object_id(id) {
            return Ok(None);
        }
        Ok(match self.get(id)? {
            Some(object) if object.kind == "tree" => Some(object.id.clone()),
            Some(_) => self.commit(id)?.map(|commit| commit.tree),
            None => None,
        })
    }

    /// An object that a commit of the repository refers to. If a partial clone has yet to fetch it,
    /// it is fetched into a scratch folder.
    pub fn referred_to(&self, id: &str) -> io::Result<Arc<Object>> {
        if let Some(object) = self.get(id)? {
            return Ok(object);
        }
        let lacking = || io::Error::other(format!("this clone lacks the object {id}"));
        let worktree = Worktree::at(&self.root)?.ok_or_else(lacking)?;
        let answer = Scratch::new(&worktree)?.feed(&["cat-file", "--batch"], id.as_bytes())?;
        let object = Arc::new(read_answer(&mut &answer[..])?.ok_or_else(lacking)?);
        self.state().known.insert(object.id.clone(), object.clone());
        Ok(object)
    }

    /// The entries of a tree that a commit of the repository refers to.
    pub fn tree(&self, id: &str) -> io::Result<Tree> {
        let object = self.referred_to(id)?;
        let tree = object.content.as_ref().and_then(|content| Format::of(id).parse_tree(content));
        tree.ok_or_else(|| io::Error::other(format!("git cannot read the tree {id}")))
    }

    /// What the tree with the id `tree` has at `path`.
    pub fn entry_at(&self, tree: &str, path: &[u8]) -> io::Result<Option<Entry>> {
        let mut entry = Some(Entry { mode: FOLDER, id: tree.into() });
        for name in path.split_str("/") {
            let Some(folder) = entry.filter(|it| it.mode == FOLDER) else { return Ok(None) };
            entry = self.tree(&folder.id)?.remove(name);
        }
        Ok(entry)
    }

    /// Reads the folders that lead to `paths`, so that later requests for them need not wait. The
    /// paths are in order, and their first `prefix` bytes name `tree`. A failure is left to those
    /// requests to report.
    pub fn read_folders_around(&self, tree: &str, paths: &[&[u8]], prefix: usize) {
        let Ok(Some(object)) = self.get(tree) else { return };
        let content = object.content.as_deref().unwrap_or_default();
        let mut entries = None;
        let folder_of = |path: &[u8]| path[prefix..].find_byte(b'/').map(|at| prefix + at + 1);
        let mut rest = paths;
        while let [path, ..] = rest {
            let Some(end) = folder_of(path) else {
                rest = &rest[1..];
                continue;
            };
            let inside;
            (inside, rest) = rest.split_at(rest.partition_point(|it| it.starts_with(&path[..end])));
            let entries = entries
                .get_or_insert_with(|| Format::of(tree).parse_tree(content).unwrap_or_default());
            if let Some(folder) = entries.get(&path[prefix..end - 1]).filter(|it| it.mode == FOLDER)
            {
                self.read_folders_around(&folder.id, inside, end);
            }
        }
    }

    /// The commits from `tip` back to `ancestor`, without the latter, if a short line with no merge
    /// leads there. `None` leaves open whether one descends from the other.
    pub fn line_between(&self, tip: &str, ancestor: &str) -> io::Result<Option<Vec<Commit>>> {
        let (mut line, mut next) = (Vec::new(), tip.to_owned());
        while next != ancestor {
            let commit = if line.len() < LINE_COMMITS_MAX { self.commit(&next)? } else { None };
            let Some(commit) = commit.filter(|it| it.parents.len() == 1) else { return Ok(None) };
            next = commit.parents[0].clone();
            line.push(commit);
        }
        Ok(Some(line))
    }

    /// The raw differences between the trees with these ids. Git is asked only the first time.
    pub fn raw_diff(
        &self,
        from: &str,
        to: &str,
        ask: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<Arc<[u8]>> {
        let key = (from.to_owned(), to.to_owned());
        if let Some(known) = self.state().diffs.get(&key) {
            return Ok(known.clone());
        }
        let printed = Arc::<[u8]>::from(ask()?);
        self.state().diffs.insert(key, printed.clone());
        Ok(printed)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Batch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(root: &Path) -> io::Result<Self> {
        let mut git = git::command(root);
        git.args(["-c", "core.warnAmbiguousRefs=false", "cat-file", "--batch"]);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git.spawn().map_err(git::not_started)?;
        let answers = BufReader::new(child.stdout.take().expect("the output is piped"));
        Ok(Self { child, answers })
    }

    fn request(&mut self, name: &str) -> io::Result<Option<Object>> {
        let requests = self.child.stdin.as_mut().expect("the input is piped");
        requests.write_all(format!("{name}\n").as_bytes())?;
        read_answer(&mut self.answers)
    }

    /// Stops git after a failed request, and returns git's own account of the failure.
    fn failure(&mut self) -> io::Error {
        let _ = self.child.kill();
        let mut said = Vec::new();
        let _ = self.child.stderr.take().map(|mut stderr| stderr.read_to_end(&mut said));
        git::failure(&said)
    }
}

/// Git answers `ID KIND SIZE` and the content, or the name and a word such as `missing`.
fn read_answer(answers: &mut impl BufRead) -> io::Result<Option<Object>> {
    let mut header = String::new();
    if answers.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let [id, kind, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
        return Ok(None);
    };
    let Ok(size) = size.parse::<u64>() else { return Ok(None) };
    let mut content = None;
    if kind == "blob" && size > BLOB_BYTES_MAX {
        io::copy(&mut answers.take(size), &mut io::sink())?;
    } else {
        answers.read_exact(content.insert(vec![0; size as usize]))?;
    }
    answers.read_exact(&mut [0])?;
    Ok(Some(Object { id: id.into(), kind: kind.into(), content }))
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
