//! Compares sets of files, even those that were never committed.
//!
//! The repository has no tree for uncommitted files. Such a tree is rebuilt in a scratch folder
//! from its commit and its list of differences. That needs the ids of the files, not their content.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::process::Stdio;
use std::sync::Arc;

use bstr::ByteSlice;
use tallybook_domain::files::{ChangedFile, FileStatus, Files};

use crate::git::{self, records};
use crate::head::is_object_id;
use crate::index::Content;
use crate::objects::Objects;
use crate::scratch::{LazyScratch, Scratch};
use crate::snapshot::{Snapshot, format_of};
use crate::tree::{EXECUTABLE, Edit, Entry, FILE, FOLDER, Format, LINK, SUBMODULE, Tree, digest};
use crate::worktree::Worktree;

/// The lines of a larger uncommitted file are not counted, since that means copying it.
const COUNTED_BYTES_MAX: u64 = 8 << 20;
const LOST_NOTE: &str = "These files are part of the change, but cannot be shown. Their content was never committed, and this folder no longer has it:";
const DIFF_TREE: [&str; 6] = [
    "diff-tree",
    "-r",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=none",
];

/// One path that differs between two trees.
pub(crate) struct Difference {
    pub path: Vec<u8>,
    old: Option<Entry>,
    pub new: Option<Entry>,
}

/// The state of one comparison.
pub(crate) struct Comparison<'a> {
    pub worktree: &'a Worktree,
    pub objects: &'a Objects,
    /// The working files as last seen, whose list is complete where a stored one is cut short.
    latest: Option<Arc<Snapshot>>,
    scratch: LazyScratch<'a>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        worktree: &'a Worktree,
        objects: &'a Objects,
        latest: Option<Arc<Snapshot>>,
    ) -> Self {
        Self { worktree, objects, latest, scratch: LazyScratch::new(worktree) }
    }

    pub fn scratch(&self) -> io::Result<&Scratch<'a>> {
        self.scratch.get()
    }

    /// The id of a tree that holds `files` and that git can read here. It is `None` if the files
    /// cannot be reconstructed, or if the result is not the tree that was recorded.
    pub fn tree_of(&self, files: &Files) -> io::Result<Option<String>> {
        if let Some(tree) = self.objects.tree_id(&files.tree)? {
            return Ok(Some(tree));
        }
        let (head, edits) = match self.latest.as_ref().filter(|it| it.tree == files.tree) {
            Some(latest) => (&latest.head, Some(latest.edits.clone())),
            None => (&files.head, listed_edits(files)),
        };
        let start = match head {
            Some(head) => self.objects.tree_id(head)?,
            None => Some(format_of(self.worktree.root())?.empty_tree()),
        };
        let Some((start, edits)) = start.zip(edits) else { return Ok(None) };
        let tree = self.edited(&start, &edits)?;
        Ok((tree == files.tree || digest(tree.as_bytes()) == files.tree).then_some(tree))
    }

    /// Applies edits to a tree of the repository, and stores the result in the scratch folder.
    fn edited(&self, tree: &str, edits: &[Edit]) -> io::Result<String> {
        let (format, mut input) = (Format::of(tree), Vec::new());
        let edits = edits.iter().map(|(path, entry)| (&path[..], entry.as_ref())).collect();
        let result = self.edit_folder(format, self.objects.tree(tree)?, edits, &mut input)?;
        if !input.is_empty() {
            self.scratch()?.feed(&["mktree", "-z", "--missing", "--batch"], &input)?;
        }
        Ok(result.map_or_else(|| format.empty_tree(), |entry| entry.id))
    }

    /// Returns the edited folder, unless it is empty, and adds it to the `input` of `git mktree`.
    fn edit_folder(
        &self,
        format: Format,
        mut tree: Tree,
        edits: Vec<(&[u8], Option<&Entry>)>,
        input: &mut Vec<u8>,
    ) -> io::Result<Option<Entry>> {
        let (mut own, mut deeper) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (path, entry) in edits {
            match path.split_once_str("/") {
                Some((folder, rest)) => deeper.entry(folder).or_default().push((rest, entry)),
                None => own.push((path, entry)),
            }
        }
        let is_folder =
            |tree: &Tree, name: &[u8]| tree.get(name).is_some_and(|it| it.mode == FOLDER);
        for (name, edits) in deeper {
            let inner = match is_folder(&tree, name) {
                true => self.objects.tree(&tree[name].id)?,
                false => Tree::new(),
            };
            match self.edit_folder(format, inner, edits, input)? {
                Some(folder) => drop(tree.insert(name.to_vec(), folder)),
                None if is_folder(&tree, name) => drop(tree.remove(name)),
                None => {}
            }
        }
        for (name, entry) in own {
            match entry {
                Some(entry) => drop(tree.insert(name.to_vec(), entry.clone())),
                // A folder has taken the place of the deleted file.
                None if is_folder(&tree, name) => {}
                None => drop(tree.remove(name)),
            }
        }
        if tree.is_empty() {
            return Ok(None);
        }
        for (name, entry) in &tree {
            let kind = match entry.mode {
                FOLDER => "tree",
                SUBMODULE => "commit",
                _ => "blob",
            };
            write!(input, "{:o} {kind} {}\t", entry.mode, format.padded(&entry.id))?;
            input.extend(name.iter().chain(b"\0"));
        }
        input.push(0);
        Ok(Some(Entry { mode: FOLDER, id: format.id_of_tree(&tree) }))
    }

    fn diff_tree(&self, option: &str, from: &str, to: &str) -> io::Result<Vec<u8>> {
        let args = [&DIFF_TREE[..], &["-z", option, from, to, "--"]].concat();
        match self.scratch.if_made() {
            _ if from == to => Ok(Vec::new()),
            Some(scratch) => scratch.ask(&args),
            None => {
                // Git would load the whole index, which a comparison of trees has no use for.
                let mut git = git::command(self.worktree.root());
                git.env("GIT_INDEX_FILE", self.worktree.git_dir.join("no-index")).args(&args);
                let printed = git::stdout_of(git.output().map_err(git::not_started)?);
                // Only a partial clone needs a scratch folder here, to fetch what it lacks.
                printed.or_else(|_| self.scratch()?.ask(&args))
            }
        }
    }

    /// The paths that differ between two trees, in order. It reads no file's content.
    pub fn differences(&self, from: &str, to: &str) -> io::Result<Vec<Difference>> {
        let output = self.objects.raw_diff(from, to, || self.diff_tree("--raw", from, to))?;
        let (mut fields, mut found) = (records(&output), Vec::new());
        while let Some((about, path)) = fields.next().zip(fields.next()) {
            let [old_mode, new_mode, old, new, _status] =
                about[1..].split_str(" ").collect::<Vec<_>>()[..]
            else {
                return Err(git::failure(b"diff-tree printed something unexpected"));
            };
            let (old, new) = (Entry::parse(old_mode, old), Entry::parse(new_mode, new));
            found.push(Difference { path: path.to_vec(), old, new });
        }
        found.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(found)
    }

    /// What turns the tree `from` into `to`, with the numbers of lines if `count_lines` is set.
    pub fn changed_files(
        &self,
        from: &str,
        to: &str,
        count_lines: bool,
    ) -> io::Result<Vec<ChangedFile>> {
        let differences = self.differences(from, to)?;
        let mut numbers = Vec::new();
        if count_lines {
            let (readable, _) = self.readable_part(from, to, &differences, COUNTED_BYTES_MAX)?;
            numbers = self.diff_tree("--numstat", from, &readable)?;
        }
        // Each record is `ADDED\tREMOVED\tPATH`, with dashes for the numbers of a binary file.
        let counts = records(&numbers).filter_map(|record| {
            let mut fields = record.splitn_str(3, "\t");
            let mut number = || fields.next()?.to_str().ok()?.parse::<u64>().ok();
            let lines = (number(), number());
            Some((fields.next()?, lines))
        });
        let counts: BTreeMap<_, _> = counts.collect();
        let describe = |it: &Difference| {
            let status = match (&it.old, &it.new) {
                (None, _) => FileStatus::Added,
                (_, None) => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            let (added, removed) = counts.get(&it.path[..]).copied().unwrap_or_default();
            ChangedFile { path: git::text(&it.path), status, added, removed }
        };
        Ok(differences.iter().map(describe).collect())
    }

    /// Writes the patch from one tree to another, after a note on the paths that it leaves out.
    pub fn write_patch(&self, from: &str, to: &str, out: &mut dyn Write) -> io::Result<()> {
        let (readable, lost) =
            self.readable_part(from, to, &self.differences(from, to)?, u64::MAX)?;
        if !lost.is_empty() {
            writeln!(out, "{LOST_NOTE}")?;
            lost.iter().try_for_each(|path| writeln!(out, "  {path:?}"))?;
            writeln!(out)?;
        }
        let scratch = self.scratch()?;
        let messages = scratch.path().join("messages");
        let mut git = scratch.command();
        git.args(DIFF_TREE).args([
            "--patch",
            "--find-renames",
            "--no-color",
            from,
            &readable,
            "--",
        ]);
        git.stdout(Stdio::piped()).stderr(fs::File::create(&messages)?);
        let mut child = git.spawn().map_err(git::not_started)?;
        let copied = io::copy(&mut child.stdout.take().expect("the output is piped"), out);
        let status = child.wait()?;
        copied?;
        if status.success() { Ok(()) } else { Err(git::failure(&fs::read(messages)?)) }
    }

    /// The tree `to` without the changes whose content is lost, and the paths of those changes.
    fn readable_part(
        &self,
        from: &str,
        to: &str,
        differences: &[Difference],
        bytes_max: u64,
    ) -> io::Result<(String, Vec<String>)> {
        let lost = self.recover(to, differences, bytes_max)?;
        if lost.is_empty() {
            return Ok((to.into(), Vec::new()));
        }
        let kept = differences.iter().filter(|it| lost.binary_search(&it.path).is_err());
        let edits: Vec<Edit> = kept.map(|it| (it.path.clone(), it.new.clone())).collect();
        Ok((self.edited(from, &edits)?, lost.iter().map(|path| git::text(path)).collect()))
    }

    /// Copies into the scratch folder the new content that the repository lacks, from the working
    /// files of up to `bytes_max`. It returns, in order, the paths whose content is still missing.
    pub fn recover(
        &self,
        tree: &str,
        differences: &[Difference],
        bytes_max: u64,
    ) -> io::Result<Vec<Vec<u8>>> {
        if self.objects.tree_id(tree)?.is_some() {
            return Ok(Vec::new());
        }
        let scratch = self.scratch()?;
        let blobs = differences.iter().filter_map(|it| Some((&it.path[..], it.new.as_ref()?)));
        let mut missing =
            self.missing(blobs.filter(|(_, entry)| entry.mode != SUBMODULE).collect())?;
        let is_readable = |path: &&[u8]| {
            self.worktree.look_at(path).ok().flatten().is_some_and(|(full, it)| {
                it.is_symlink()
                    || (it.is_file() && it.len() <= bytes_max && fs::File::open(full).is_ok())
            })
        };
        let paths: Vec<_> = missing.iter().map(|(path, _)| *path).filter(is_readable).collect();
        if !paths.is_empty() {
            scratch.copy_index()?;
            scratch.narrow_index(&scratch.staged()?, &paths)?;
            scratch.hash(&paths, Content::Keep)?;
            missing = self.missing(missing)?;
        }
        Ok(missing.into_iter().map(|(path, _)| path.to_vec()).collect())
    }

    /// Those of `blobs` that are neither in the repository nor in the scratch folder.
    fn missing<'b>(
        &self,
        blobs: Vec<(&'b [u8], &'b Entry)>,
    ) -> io::Result<Vec<(&'b [u8], &'b Entry)>> {
        let ids: String = blobs.iter().map(|(_, entry)| format!("{}\n", entry.id)).collect();
        let scratch = self.scratch()?;
        // A partial clone must not ask its remote for content that was never committed.
        let mut git = scratch.command();
        git.env("GIT_NO_LAZY_FETCH", "1").args(["cat-file", "--batch-check"]);
        let output = scratch.run(&mut git, ids.as_bytes())?;
        let mut answers = output.stdout.lines();
        Ok(blobs
            .into_iter()
            .filter(|_| answers.next().is_none_or(|it| it.ends_with(b" missing")))
            .collect())
    }
}

/// The edits that a stored list states. It is `None` if the list is cut short or is malformed, as
/// one that came from another machine might be.
fn listed_edits(files: &Files) -> Option<Vec<Edit>> {
    let edits = files.uncommitted.iter().map(|file| {
        let is_plain =
            |name: &str| !matches!(name, "" | "." | ".." | ".git") && !name.contains('\0');
        let entry = match &file.blob {
            Some(id) => {
                Some(Entry::parse(file.mode.as_bytes(), id.as_bytes()).filter(
                    |it| match it.mode {
                        FILE | EXECUTABLE | LINK => is_object_id(id),
                        SUBMODULE => const_hex::check_raw(id) && id.len() <= 64,
                        _ => false,
                    },
                )?)
            }
            None => None,
        };
        let is_valid = file.path.len() <= 4096 && file.path.split('/').all(is_plain);
        is_valid.then(|| (file.path.clone().into_bytes(), entry))
    });
    if files.truncated { None } else { edits.collect() }
}
