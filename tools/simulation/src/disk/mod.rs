//! A disk that promises no more than [`Disk`] does, and can stop at any change.

mod content;
mod file;
#[cfg(test)]
mod layout_change;
mod names;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;
use tallybook_adapters_fs::{Access, Disk, DiskFile, PinnedFolder};

use self::file::OpenFile;
use self::names::{Names, Node, split};

/// A deliberate breach of the disk's contract, which the simulation must detect.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Defect {
    IgnoresJournalSyncs,
    IgnoresFolderSyncs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// The process dies. What it wrote stays in the cache, unsynced.
    Kill,
    PowerCut,
    /// One change fails.
    IoError,
    /// Until the command ends, only removing and truncating work.
    FullDisk,
}

/// Paths are relative to the ledger's folder, whose own path is empty.
#[derive(Clone)]
pub struct SimulatedDisk(Arc<Mutex<Machine>>);

struct Machine {
    rng: Rng,
    defect: Option<Defect>,
    names: Names,
    /// Some machines have no boot id.
    boot: Option<u64>,
    /// A fault, and how many changes succeed before it.
    planned: Option<(Fault, u32)>,
    /// A fault, and the change that it stopped.
    struck: Option<(Fault, String)>,
}

impl Machine {
    fn attempt(&mut self, change: &str, path: &str) -> io::Result<()> {
        match &mut self.planned {
            Some((fault, 0)) => {
                let kind_of_file = path.replace(|c: char| c.is_ascii_digit(), "");
                self.struck = Some((*fault, format!("{change} /{kind_of_file}")));
                self.planned = None;
                return Err(io::Error::other("simulated fault"));
            }
            Some((_, left)) => *left -= 1,
            None => {}
        }
        match (&self.struck, change) {
            (_, "remove" | "truncate") => Ok(()),
            (Some((Fault::FullDisk, _)), _) => Err(ErrorKind::StorageFull.into()),
            _ => Ok(()),
        }
    }
}

impl SimulatedDisk {
    pub fn new(mut rng: Rng, defect: Option<Defect>) -> Self {
        let (names, boot) = (Names::default(), (rng.u8(..4) > 0).then_some(0));
        let machine = Machine { rng, defect, names, boot, planned: None, struck: None };
        Self(Arc::new(Mutex::new(machine)))
    }

    /// Schedules a fault after the given number of successful changes, and returns the previous
    /// schedule.
    pub fn plan(&self, plan: Option<(Fault, u32)>) -> Option<(Fault, u32)> {
        std::mem::replace(&mut locked(&self.0).planned, plan)
    }

    /// Ends the fault that has struck, if any, and tells where it did. After a kill or a power
    /// cut, nothing can be changed until this is called.
    pub fn resume(&self) -> Option<(Fault, String)> {
        locked(&self.0).struck.take()
    }

    pub fn cut_power(&self) {
        let Machine { rng, names, boot, .. } = &mut *locked(&self.0);
        names.cut_power(rng);
        names.files().for_each(|(_, inode)| locked(inode).content.cut_power(rng));
        *boot = boot.map(|count| count + 1);
    }

    /// A file that holds `text`, or might after a power cut.
    pub fn find(&self, text: &str) -> Option<String> {
        let machine = locked(&self.0);
        let found = machine.names.files().find(|(_, inode)| locked(inode).content.holds(text));
        found.map(|(path, _)| path.into())
    }

    fn running(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let machine = locked(&self.0);
        match machine.struck {
            Some((Fault::Kill | Fault::PowerCut, _)) => {
                Err(io::Error::other("the process is dead"))
            }
            _ => Ok(machine),
        }
    }
}

impl Disk for SimulatedDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn DiskFile>> {
        let (mut machine, path) = (self.running()?, text(path));
        if access == Access::Create {
            machine.names.require_folder(split(&path).0)?;
            if machine.names.get(&path).is_ok() {
                return Err(ErrorKind::AlreadyExists.into());
            }
            machine.attempt("create", &path)?;
            machine.names.set(&path, Some(Node::File(Arc::default())));
        }
        let Node::File(inode) = machine.names.get(&path)? else {
            return Err(ErrorKind::IsADirectory.into());
        };
        Ok(Box::new(OpenFile { disk: self.clone(), path, inode, lock: Mutex::default() }))
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        Ok(self.running()?.names.get(&text(path)).is_ok())
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        if self.exists(path)? {
            return Ok(());
        }
        let (mut machine, path) = (self.running()?, text(path));
        machine.names.require_folder(split(&path).0)?;
        machine.attempt("create", &path)?;
        machine.names.set(&path, Some(Node::Folder));
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let (mut machine, path) = (self.running()?, text(path));
        machine.names.require_folder(&path)?;
        let mut names = machine.names.list(&path);
        machine.rng.shuffle(&mut names);
        Ok(names)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (mut machine, from, to) = (self.running()?, text(from), text(to));
        let node = machine.names.get(&from)?;
        machine.names.require_folder(split(&to).0)?;
        machine.attempt("rename", &to)?;
        machine.names.set(&to, Some(node));
        machine.names.set(&from, None);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let (mut machine, path) = (self.running()?, text(path));
        machine.names.get(&path)?;
        machine.attempt("remove", &path)?;
        machine.names.set(&path, None);
        Ok(())
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        if !self.list(path)?.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.remove(path)
    }

    fn pin(&self, _path: &Path) -> io::Result<Box<dyn PinnedFolder>> {
        Ok(Box::new(NeverMoved))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let (mut machine, path) = (self.running()?, text(path));
        machine.names.get(&path)?;
        machine.attempt("sync", &path)?;
        // The root folder is exempt, or the whole store would vanish and the run would prove
        // little.
        if machine.defect != Some(Defect::IgnoresFolderSyncs) || path.is_empty() {
            machine.names.sync(|folder| folder == path);
        }
        Ok(())
    }

    fn sync_tree(&self, _root: &Path) -> io::Result<()> {
        let mut machine = self.running()?;
        machine.attempt("sync", "**")?;
        machine.names.sync(|_| true);
        machine.names.files().for_each(|(_, inode)| locked(inode).content.sync());
        Ok(())
    }

    fn boot_id(&self) -> Option<String> {
        locked(&self.0).boot.map(|count| count.to_string())
    }
}

struct NeverMoved;

impl PinnedFolder for NeverMoved {
    fn is_in_place(&self) -> io::Result<bool> {
        Ok(true)
    }

    fn identity(&self) -> &str {
        "simulated"
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
