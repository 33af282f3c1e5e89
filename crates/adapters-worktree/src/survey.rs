//! Looks through the folders that the index knows, for files that it does not describe.
//!
//! A tracked file is tested as git tests it, at git's strictest settings. That is faster here, since
//! each folder is opened once, both to list it and to look at its files, and threads share the folders.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{panic, thread};

use bstr::ByteSlice;

use crate::index_file::{Staged, Stat};
use crate::tree::{EXECUTABLE, FILE, Format, LINK, SUBMODULE};

const FILES_PER_THREAD_MIN: usize = 500;
const THREADS_MAX: usize = 8;

/// Both lists are in no particular order.
#[derive(Default)]
pub(crate) struct Found {
    /// The entries whose files may have changed.
    pub touched: Vec<Vec<u8>>,
    /// The files and folders that the index lacks, ignored or not. Such a folder is not entered.
    pub unknown: Vec<Vec<u8>>,
}

/// Compares the working files with `staged`, an index that was `written` at that time.
///
/// It is `None` where git must decide: if a folder cannot be read, if a file and a folder have
/// changed places, or if a file differs only in its mode, which some file systems do not keep.
pub(crate) fn survey(root: &Path, staged: &[Staged], written: SystemTime) -> Option<Found> {
    let survey = Survey {
        root,
        written: written.duration_since(UNIX_EPOCH).ok()?.as_secs().try_into().ok()?,
        empty_blob: Format::of(&staged.first()?.entry.id).id_of("blob", b""),
    };
    let (mut folders, next) = (Vec::new(), AtomicUsize::new(0));
    add_folders(b"", staged, &mut folders);
    let work = || {
        let mut found = Found::default();
        while let Some(folder) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            survey.look_through(folder, &mut found)?;
        }
        Some(found)
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = (staged.len() / FILES_PER_THREAD_MIN).min(cores).min(THREADS_MAX);
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut found = work()?;
        for other in others {
            let more = other.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            found.touched.extend(more.touched);
            found.unknown.extend(more.unknown);
        }
        Some(found)
    })
}

/// A folder as the index has it.
struct TrackedFolder<'a> {
    /// It is empty, or ends with a slash.
    path: &'a [u8],
    /// The names in order, each with its entry. A folder has none.
    children: Vec<(&'a [u8], Option<&'a Staged>)>,
}

/// Adds the folder at `path`, which holds all of `staged`, and the folders below it.
fn add_folders<'a>(path: &'a [u8], mut staged: &'a [Staged], all: &mut Vec<TrackedFolder<'a>>) {
    let mut children = Vec::new();
    while let [first, others @ ..] = staged {
        let name = &first.path[path.len()..];
        let Some(length) = name.find_byte(b'/') else {
            children.push((name, Some(first)));
            staged = others;
            continue;
        };
        let (inner, inside);
        inner = &first.path[..=path.len() + length];
        (inside, staged) = staged.split_at(staged.partition_point(|it| it.path.starts_with(inner)));
        children.push((&name[..length], None));
        add_folders(inner, inside, all);
    }
    children.sort_by_key(|child| child.0);
    all.push(TrackedFolder { path, children });
}

struct Survey<'a> {
    root: &'a Path,
    /// The second in which the index was written.
    written: u32,
    empty_blob: String,
}

impl Survey<'_> {
    fn look_through(&self, folder: &TrackedFolder, found: &mut Found) -> Option<()> {
        let (full, children) = (self.root.join(folder.path.to_path().ok()?), &folder.children);
        let listing = match fs::read_dir(&full) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            listing => Some(listing.ok()?),
        };
        let mut is_settled = vec![false; children.len()];
        for listed in listing.into_iter().flatten() {
            let listed = listed.ok()?;
            let name = listed.file_name().into_vec();
            let Ok(index) = children.binary_search_by_key(&&name[..], |child| child.0) else {
                found.unknown.extend((name != b".git").then(|| [folder.path, &name].concat()));
                continue;
            };
            is_settled[index] = match children[index].1 {
                Some(staged) => self.is_unchanged(staged, &listed.metadata().ok()?)?,
                None => listed.file_type().ok()?.is_dir(),
            };
        }
        let unsettled = children.iter().zip(is_settled).filter(|(_, is_settled)| !is_settled);
        for (&(name, staged), _) in unsettled {
            match staged {
                Some(staged) => found.touched.push(staged.path.clone()),
                // The folder must be gone. Through a link in its place, its files would seem present.
                None => {
                    let error = fs::symlink_metadata(full.join(name.to_path().ok()?)).err()?;
                    (error.kind() == ErrorKind::NotFound).then_some(())?;
                }
            }
        }
        Some(())
    }

    /// It is `None` if git must decide. What a submodule holds is no concern of the survey.
    fn is_unchanged(&self, staged: &Staged, file: &Metadata) -> Option<bool> {
        if file.is_dir() {
            return (staged.entry.mode == SUBMODULE).then_some(true);
        }
        let (Some(seen), mut now) = (staged.seen, stat_of(file)) else { return Some(false) };
        // Some programs that write an index keep only whole seconds.
        if (seen.changed[1], seen.modified[1]) == (0, 0) {
            (now.changed[1], now.modified[1]) = (0, 0);
        }
        // A file as young as the index may have been edited again within one tick of the clock.
        let is_too_young = seen.modified[0] >= self.written;
        // Git sets the size to zero when it finds that this has happened.
        let is_marked = seen.size == 0 && staged.entry.id != self.empty_blob;
        if now != seen || is_too_young || is_marked {
            return Some(false);
        }
        (mode_of(file)? == staged.entry.mode).then_some(true)
    }
}

fn stat_of(file: &Metadata) -> Stat {
    Stat {
        changed: [file.ctime() as u32, file.ctime_nsec() as u32],
        modified: [file.mtime() as u32, file.mtime_nsec() as u32],
        inode: file.ino() as u32,
        owner: [file.uid(), file.gid()],
        size: file.size() as u32,
    }
}

fn mode_of(file: &Metadata) -> Option<u32> {
    let plain = if file.mode() & 0o100 == 0 { FILE } else { EXECUTABLE };
    file.is_file().then_some(plain).or(file.is_symlink().then_some(LINK))
}
