//! Reads a scratch folder's index, and has git hash working files into it.
//!
//! Git does the hashing, so line-end conversion and filters treat a file just as staging would.

use std::io;

use bstr::ByteSlice;

use crate::git::{input_of, records};
use crate::scratch::Scratch;
use crate::tree::Entry;

const STAGED: [&str; 4] = ["ls-files", "-z", "--stage", "-v"];

/// One entry of the index.
pub(crate) struct Staged {
    /// The letter of `git ls-files -v`: `S` for skip-worktree, lower case for assume-unchanged.
    tag: u8,
    /// The digit that tells the sides of a conflict apart.
    stage: u8,
    pub path: Vec<u8>,
    pub entry: Entry,
}

impl Staged {
    /// Whether a flag tells git not to look at the file.
    pub fn is_flagged(&self) -> bool {
        self.tag == b'S' || self.tag.is_ascii_lowercase()
    }

    pub fn is_skipped(&self) -> bool {
        self.tag.eq_ignore_ascii_case(&b'S')
    }

    /// Whether a sparse checkout may have left out this file of attributes, which git then reads
    /// from the index.
    fn is_skipped_attributes(&self) -> bool {
        self.is_skipped() && self.path.rsplit_str("/").next() == Some(b".gitattributes")
    }
}

/// Whether hashing a file also copies its content into the scratch folder.
#[derive(PartialEq)]
pub(crate) enum Content {
    Keep,
    Discard,
}

impl Scratch<'_> {
    /// The entries of the index, in order of path.
    pub fn staged(&self) -> io::Result<Vec<Staged>> {
        parse_staged(records(&self.ask(&STAGED)?))
    }

    /// The entries of the index, and the paths that are neither in it nor ignored. One process lists
    /// both, since reading the index is much of the cost of each.
    pub fn staged_and_untracked(&self) -> io::Result<(Vec<Staged>, Vec<Vec<u8>>)> {
        let listing = self.ask(&[&STAGED[..], &["--others", "--exclude-standard"]].concat())?;
        let mut untracked = Vec::new();
        let staged = parse_staged(records(&listing).filter(|record| {
            record.strip_prefix(b"? ").map(|path| untracked.push(path.to_vec())).is_none()
        }))?;
        Ok((staged, untracked))
    }

    /// Replaces the index with the few entries that git needs to hash `paths`, which are in order.
    /// A file's staged version can decide its mode and its line ends.
    ///
    /// The new entries have no flags and no times, so git reads each file. A small index is also
    /// much faster to write than the repository's.
    pub fn narrow_index(&self, staged: &[Staged], paths: &[&[u8]]) -> io::Result<()> {
        let is_needed =
            |it: &&Staged| paths.binary_search(&&it.path[..]).is_ok() || it.is_skipped_attributes();
        let record = |it: &Staged| {
            let about = format!("{:o} {} {}\t", it.entry.mode, it.entry.id, char::from(it.stage));
            [about.as_bytes(), &it.path, b"\0"].concat()
        };
        let input: Vec<u8> = staged.iter().filter(is_needed).flat_map(record).collect();
        self.remove_index()?;
        if !input.is_empty() {
            self.feed(&["update-index", "-z", "--index-info"], &input)?;
        }
        Ok(())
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

/// Each record is `TAG MODE ID STAGE\tPATH`.
fn parse_staged<'a>(records: impl Iterator<Item = &'a [u8]>) -> io::Result<Vec<Staged>> {
    let parse = |record: &[u8]| {
        let (about, path) = record.split_at(record.find_byte(b'\t')?);
        let [tag, b' ', mode_and_id @ .., b' ', stage] = about else { return None };
        let entry = Entry::parse(mode_and_id.get(..6)?, mode_and_id.get(7..)?)?;
        Some(Staged { tag: *tag, stage: *stage, path: path[1..].to_vec(), entry })
    };
    let staged: Option<Vec<_>> = records.map(parse).collect();
    // Git lists a damaged index without complaint, and no true tree could be made from that.
    let is_sound = |all: &Vec<Staged>| {
        all.is_sorted_by(|one, next| (&one.path, one.stage) < (&next.path, next.stage))
    };
    staged.filter(is_sound).ok_or_else(|| {
        io::Error::other("git's index is damaged; `git read-tree HEAD` makes it anew")
    })
}

/// The entry that `staged`, which is in order of path, has for `path`.
pub(crate) fn find<'a>(staged: &'a [Staged], path: &[u8]) -> Option<&'a Entry> {
    staged.binary_search_by(|it| it.path[..].cmp(path)).ok().map(|index| &staged[index].entry)
}
