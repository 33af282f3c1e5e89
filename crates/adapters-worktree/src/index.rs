//! Reads a scratch folder's index, and has git hash working files into it.
//!
//! Git does the hashing, so line-end conversion and filters treat a file just as staging would.

use std::{fs, io};

use bstr::ByteSlice;

use crate::git::{input_of, records};
use crate::index_file::{self, IndexFile, Staged};
use crate::scratch::Scratch;
use crate::tree::{Entry, Format};

const STAGED: [&str; 4] = ["ls-files", "-z", "--stage", "-v"];

/// Whether hashing a file also copies its content into the scratch folder.
#[derive(PartialEq)]
pub(crate) enum Content {
    Keep,
    Discard,
}

impl Scratch<'_> {
    /// The entries of the index, in order of path.
    pub fn staged(&self) -> io::Result<Vec<Staged>> {
        let read = IndexFile::read(&self.index_path())?.and_then(|it| it.entries(self.worktree));
        read.map_or_else(|| parse_staged(records(&self.ask(&STAGED)?)), Ok)
    }

    /// Replaces the index with the few entries that git needs to hash `paths`, which are in order.
    /// A file's staged version can decide its mode and its line ends.
    ///
    /// The new entries have no flags and no times, so git reads each file. A small index is also
    /// much faster to write than the repository's.
    pub fn narrow_index(&self, staged: &[Staged], paths: &[&[u8]]) -> io::Result<()> {
        // Git reads attributes from the index if a sparse checkout has left out their file.
        let is_skipped_attributes = |it: &&Staged| {
            it.is_skipped && it.path.rsplit_str("/").next() == Some(b".gitattributes")
        };
        let mut needed: Vec<_> = staged.iter().filter(is_skipped_attributes).collect();
        for &path in paths {
            let from_path = &staged[staged.partition_point(|it| &it.path[..] < path)..];
            needed.extend(from_path.iter().take_while(|it| it.path == path));
        }
        needed.sort_by_key(|&it| (&it.path, it.stage));
        needed.dedup_by_key(|&mut it| (&it.path, it.stage));
        self.remove_index()?;
        let Some(first) = needed.first() else { return Ok(()) };
        fs::write(self.index_path(), index_file::bytes_of(&needed, Format::of(&first.entry.id)))
    }

    /// Stages working files in the narrowed index. A file that has just vanished is dropped.
    pub fn hash(&self, paths: &[&[u8]], content: Content) -> io::Result<()> {
        // Git reads a file above this size piece by piece, unless a filter needs all of it.
        let mut args = vec!["-c", "core.bigFileThreshold=8m"];
        args.extend(["update-index", "-z", "--add", "--remove", "--replace"]);
        args.extend((content == Content::Discard).then_some("--info-only"));
        args.push("--stdin");
        self.feed(&args, &input_of(paths.iter().copied())).map(drop)
    }
}

/// Each record is `TAG MODE ID STAGE\tPATH`. The tag is `S` for skip-worktree, and in lower case for
/// assume-unchanged.
fn parse_staged<'a>(records: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<Staged>> {
    let parse = |record: &[u8]| {
        let (about, path) = record.split_at(record.find_byte(b'\t')?);
        let [tag, b' ', mode_and_id @ .., b' ', stage @ b'0'..=b'3'] = about else { return None };
        let entry = Entry::parse(mode_and_id.get(..6)?, mode_and_id.get(7..)?)?;
        Some(Staged {
            path: path[1..].to_vec(),
            entry,
            stage: stage - b'0',
            is_skipped: tag.eq_ignore_ascii_case(&b'S'),
            is_assumed_unchanged: tag.is_ascii_lowercase(),
            seen: None,
        })
    };
    let staged: Option<Vec<_>> = records.map(parse).collect();
    // Git lists a damaged index without complaint.
    staged.filter(|it| index_file::is_in_order(it)).ok_or_else(|| {
        io::Error::other("git's index is damaged; `git read-tree HEAD` makes it anew")
    })
}

/// The entry that `staged`, which is in order of path, has for `path`.
pub(crate) fn find<'a>(staged: &'a [Staged], path: &[u8]) -> Option<&'a Entry> {
    staged.binary_search_by(|it| it.path[..].cmp(path)).ok().map(|index| &staged[index].entry)
}
