//! Finds how the working files stand to the repository's index, and starts git only as needed.

use std::collections::HashSet;
use std::io;

use bstr::ByteSlice;

use crate::git::{self, both, input_of, records};
use crate::index_file::{IndexFile, Staged};
use crate::left_out::LeftOut;
use crate::scratch::{LazyScratch, Scratch};
use crate::worktree::Worktree;

const TOUCHED: [&str; 4] = ["diff-files", "-z", "--name-only", "--ignore-submodules"];
const UNTRACKED: [&str; 6] =
    ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--"];
/// Git compares each name that it meets with each path that it is given. With more paths than
/// this, it is faster to let it list everything.
const NAMED_MAX: usize = 64;

pub(crate) struct Listing {
    /// The entries of the index, in order of path.
    pub staged: Vec<Staged>,
    /// The entries whose files may have changed. It need not name submodules or flagged entries.
    pub touched: Vec<Vec<u8>>,
    /// The paths that are neither in the index nor ignored.
    pub untracked: Vec<Vec<u8>>,
}

pub(crate) fn list(scratch: &LazyScratch, left_out: &LeftOut) -> io::Result<Listing> {
    let worktree = scratch.worktree;
    // All the lists must describe one index, even if someone stages a file meanwhile.
    let index = IndexFile::of(worktree)?;
    let with_index = || {
        let scratch = scratch.get()?;
        index.iter().try_for_each(|index| scratch.put_index(index)).map(|()| scratch)
    };
    let Some((mut listing, mut unknown)) = index.as_ref().and_then(|it| surveyed(worktree, it))
    else {
        return by_git(with_index()?);
    };
    unknown.retain(|path| !left_out.is_in_ledger(path));
    drop_ignored(worktree, &mut unknown)?;
    if !unknown.is_empty() {
        let named: Option<Vec<_>> = unknown.iter().map(|path| path.to_str().ok()).collect();
        let named = named.filter(|named| named.len() <= NAMED_MAX).unwrap_or_default();
        listing.untracked = paths(with_index()?, &[&UNTRACKED[..], &named].concat())?;
    }
    Ok(listing)
}

fn by_git(scratch: &Scratch) -> io::Result<Listing> {
    let tracked = || both(|| scratch.staged(), || paths(scratch, &TOUCHED));
    let ((staged, touched), untracked) = both(tracked, || paths(scratch, &UNTRACKED));
    Ok(Listing { staged: staged?, touched: touched?, untracked: untracked? })
}

/// A listing without its untracked files, and the paths at or below which all of those must lie.
#[cfg(unix)]
fn surveyed(worktree: &Worktree, index: &IndexFile) -> Option<(Listing, Vec<Vec<u8>>)> {
    // In a sparse checkout, git also reads rules of what to ignore from the index. In a conflict,
    // one name may be both a file and a folder.
    let is_plain = |it: &Staged| !it.is_skipped && it.stage == 0;
    let staged = index.entries(worktree).filter(|staged| staged.iter().all(is_plain))?;
    let found = crate::survey::survey(worktree.root(), &staged, index.written)?;
    Some((Listing { staged, touched: found.touched, untracked: Vec::new() }, found.unknown))
}

#[cfg(not(unix))]
fn surveyed(_: &Worktree, _: &IndexFile) -> Option<(Listing, Vec<Vec<u8>>)> {
    None
}

/// Keeps those of `paths` that git does not say it ignores. Git needs no index for this.
fn drop_ignored(worktree: &Worktree, paths: &mut Vec<Vec<u8>>) -> io::Result<()> {
    if paths.is_empty() {
        return Ok(());
    }
    // A path that began with a colon would be read as a pattern.
    let spelt: Vec<_> = paths.iter().map(|path| [b"./", &path[..]].concat()).collect();
    let args = ["check-ignore", "--no-index", "-z", "--stdin"];
    let input = input_of(spelt.iter().map(Vec::as_slice));
    let output = git::output_when_fed(worktree.root(), &args, &input)?;
    if output.status.success() {
        let ignored: HashSet<_> =
            records(&output.stdout).filter_map(|it| it.strip_prefix(b"./")).collect();
        paths.retain(|path| !ignored.contains(&path[..]));
    }
    Ok(())
}

fn paths(scratch: &Scratch, args: &[&str]) -> io::Result<Vec<Vec<u8>>> {
    Ok(records(&scratch.ask(args)?).map(<[u8]>::to_vec).collect())
}
