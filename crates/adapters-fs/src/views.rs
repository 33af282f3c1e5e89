//! Views: the files for people to read, such as a task's Markdown. An ordinary commit does not sync
//! them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use tallybook_ports::{StoreError, View, ViewState};

use crate::disk::Access;
use crate::folder::{ASIDE, DERIVED, Folder, JOURNAL, LOCKS, STATE, Source, parent};
use crate::stream::{LINE_BYTES_MAX, Lines, SpillBuffer};
use crate::{Result, checksum, json, refused};

/// A write within one page of memory is not cut short by a kill.
const ATOMIC_WRITE_BYTES: usize = 4096;
/// All views are synced at once after this many entries, which bounds the work after a reboot.
const UNSYNCED_ENTRIES_MAX: u64 = 10_000;
/// With no boot id, each process checks the unsynced views, so far fewer may stay unsynced.
const UNSYNCED_FILES_MAX: u64 = 16;
const TEMPORARY: &str = "derived/view.tmp";

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct ViewProgress {
    written: u64,
    synced: u64,
    /// The boot id at the time when the views were written.
    boot: Option<String>,
    /// The views written since the last sync. They are listed only on a disk that has no boot id.
    #[serde(skip_serializing_if = "Option::is_none")]
    unsynced: Option<Unsynced>,
}

/// The path and the checksum of each view that was written since the last sync.
type Unsynced = BTreeMap<String, String>;

impl ViewProgress {
    pub fn trusted(&self, folder: &Folder) -> u64 {
        let survived = match folder.boot_id() {
            None => self.unsynced.as_ref().is_some_and(|files| are_intact(folder, files)),
            boot => self.boot == boot,
        };
        if survived { self.written } else { self.synced }
    }

    pub fn synced(&self) -> u64 {
        self.synced
    }

    /// The list to which a commit adds its views, if this disk needs one. It starts afresh when the
    /// views are not all `trusted`, because those that it named will be staged again.
    pub fn still_unsynced(&self, folder: &Folder, trusted: u64) -> Option<Unsynced> {
        let kept = || self.unsynced.clone().filter(|_| trusted > self.synced).unwrap_or_default();
        folder.boot_id().is_none().then(kept)
    }

    /// The progress once views are in place up to `written`, syncing them if that is due.
    pub fn advanced(&self, folder: &Folder, written: u64, mut unsynced: Option<Unsynced>) -> Self {
        let boot = folder.boot_id();
        let synced = self.synced.min(written);
        // If a sync fails, the next commit tries again.
        let all_synced = if let Some(files) = &mut unsynced {
            files.len() as u64 > folder.threshold(UNSYNCED_FILES_MAX)
                && sync_each(folder, files).is_ok()
        } else {
            let rebooted = self.boot.is_some() && self.boot != boot;
            let due = if rebooted { 1 } else { folder.threshold(UNSYNCED_ENTRIES_MAX) };
            written - synced >= due && folder.sync_everything().is_ok()
        };
        Self { written, synced: if all_synced { written } else { synced }, boot, unsynced }
    }
}

/// A process needs to pass this check only once, because a power cut would end the process too.
fn are_intact(folder: &Folder, files: &Unsynced) -> bool {
    let is_intact = |(path, sum): (&String, &String)| {
        read(folder, path).is_ok_and(|found| found.is_some_and(|it| checksum::of(&[&it]) == *sum))
    };
    let intact = folder.views_checked.load(Relaxed) || files.iter().all(is_intact);
    folder.views_checked.fetch_or(intact, Relaxed);
    intact
}

/// Makes the files durable, and then empties the list.
fn sync_each(folder: &Folder, files: &mut Unsynced) -> Result<()> {
    for path in files.keys() {
        folder.open(path, Access::Write)?.map_or(Ok(()), |file| file.sync_with_folder())?;
    }
    for dir in files.keys().map(|path| parent(path)).collect::<BTreeSet<_>>() {
        folder.sync_dir(dir)?;
        folder.sync_name(dir)?;
    }
    files.clear();
    Ok(())
}

/// The views of a transaction, one to a line.
pub struct StagedViews<'a>(SpillBuffer<'a>);

impl<'a> StagedViews<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self(SpillBuffer::new(folder, "derived/views.tmp"))
    }

    pub fn push(&mut self, view: View) -> Result<()> {
        check_path(&view.path)?;
        let line = json(&(view.path, view.content, view.purge)) + "\n";
        if line.len() > LINE_BYTES_MAX {
            return Err(refused("a view is larger than 64 MiB"));
        }
        self.0.push(line.as_bytes())
    }

    /// Writes as many views as possible, and returns the first failure.
    pub fn put_all(&self, folder: &Folder, unsynced: &mut Option<Unsynced>) -> Result<()> {
        let mut outcome = Ok(());
        let mut lines = Lines::new(&self.0, 0..self.0.size());
        while let Some((_, line)) = lines.next()? {
            let (path, content, purge) = serde_json::from_slice(line).map_err(|_| {
                StoreError::unavailable("read back a staged view", "it has changed")
            })?;
            let view = View { path, content, purge };
            let result = put(folder, &view);
            if let (Ok(()), Some(files)) = (&result, &mut *unsynced) {
                files.insert(view.path.clone(), checksum::of(&[&render(&view)]));
            }
            outcome = outcome.and(result);
        }
        outcome
    }
}

pub fn state(folder: &Folder, view: &View) -> Result<ViewState> {
    check_path(&view.path)?;
    Ok(match read(folder, &view.path)? {
        None => ViewState::Missing,
        Some(found) if found == render(view) => ViewState::Current,
        Some(_) => ViewState::Differs,
    })
}

fn put(folder: &Folder, view: &View) -> Result<()> {
    if !view.purge {
        return replace(folder, view);
    }
    delete_copies(folder, &view.path)?;
    replace(folder, view)?;
    // Without this sync, a power cut could bring back the file with the erased text.
    folder.sync_dir(parent(&view.path))
}

fn replace(folder: &Folder, view: &View) -> Result<()> {
    let View { path, purge, .. } = view;
    let bytes = render(view);
    if bytes.len() <= ATOMIC_WRITE_BYTES
        && let Some(file) = folder.open(path, Access::Create)?
    {
        return file.write(&bytes, 0).inspect_err(|_| drop(folder.remove(path)));
    }
    let found = read(folder, path)?.unwrap_or_default();
    if found == bytes {
        return Ok(());
    }
    folder.create(TEMPORARY)?.write(&bytes, 0)?;
    // After a power cut, a file can have its full length but contain only zeroes.
    let edited = found.iter().any(|&byte| byte != 0) && !is_untouched(path, &found);
    if edited && *purge {
        let message = format!("{path} had been edited, and was deleted as it may hold erased text");
        folder.notify("task_file_deleted", message);
    } else if edited {
        let name = folder.aside_name(path)?;
        folder.rename(path, &name)?;
        let message = format!(
            "{path} was not as Tallybook wrote it, and was moved to {}",
            folder.path(&name).display()
        );
        folder.notify("task_file_set_aside", message);
        folder.sync_name(&name)?;
    }
    folder.rename(TEMPORARY, path)
}

fn delete_copies(folder: &Folder, path: &str) -> Result<()> {
    let stem = format!("{ASIDE}/{path}");
    let dir = parent(&stem);
    let prefix = format!("{}.", &stem[dir.len() + 1..]);
    let count = folder.sweep(dir, |name| name.starts_with(&prefix))?;
    if count > 0 {
        let message = format!(
            "the copies of {path} under {ASIDE}/ were deleted as they may hold erased text"
        );
        folder.notify("task_file_deleted", message);
    }
    Ok(())
}

/// Reads a file, or only its start if the file is longer than any view.
fn read(folder: &Folder, path: &str) -> Result<Option<Vec<u8>>> {
    let Some(file) = folder.open(path, Access::Read)? else { return Ok(None) };
    file.read(0, file.size()?.min(2 * LINE_BYTES_MAX as u64)).map(Some)
}

fn render(view: &View) -> Vec<u8> {
    [view.content.as_bytes(), trailer(&view.path, view.content.as_bytes()).as_bytes()].concat()
}

fn is_untouched(path: &str, file: &[u8]) -> bool {
    let (content, end) = file.split_at(file.len().saturating_sub(trailer("", b"").len()));
    end == trailer(path, content).as_bytes()
}

fn trailer(path: &str, content: &[u8]) -> String {
    let sum = checksum::of(&[path.as_bytes(), b"\n", content]);
    format!(
        "\n<!-- Written by Tallybook from its journal; an edited copy is moved aside. {sum} -->\n"
    )
}

fn check_path(path: &str) -> Result<()> {
    let plain = |name: &str| {
        !name.is_empty() && !name.ends_with(['.', ' ']) && !name.contains(['\\', ':', '\0'])
    };
    let top = path.split('/').next().unwrap_or_default();
    let reserved =
        [JOURNAL, DERIVED, STATE, LOCKS, ASIDE].iter().any(|own| top.eq_ignore_ascii_case(own));
    if reserved || !path.split('/').all(plain) {
        return Err(refused(
            "a view's path leaves the ledger's folder or names the store's own files",
        ));
    }
    Ok(())
}
