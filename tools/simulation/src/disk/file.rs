//! An open file.

use std::io;
use std::sync::{Arc, Mutex};

use tallybook_adapters_fs::{DiskFile, Lock};

use super::names::Inode;
use super::{Defect, SimulatedDisk, locked};

/// A write is cut short only between pages of memory.
const PAGE: usize = 4096;

pub struct OpenFile {
    pub disk: SimulatedDisk,
    pub path: String,
    pub inode: Arc<Mutex<Inode>>,
    pub lock: Mutex<Option<Lock>>,
}

impl DiskFile for OpenFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let inode = locked(&self.inode);
        let rest = inode.content.cached.get(offset as usize..).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let (mut machine, offset) = (self.disk.running()?, offset as usize);
        let outcome = machine.attempt("write", &self.path);
        let mut count = bytes.len();
        if outcome.is_err() {
            let end = offset + machine.rng.usize(..=count);
            count = (end - end % PAGE).saturating_sub(offset);
        }
        if count > 0 {
            locked(&self.inode).content.write(&bytes[..count], offset);
        }
        outcome
    }

    fn size(&self) -> io::Result<u64> {
        Ok(locked(&self.inode).content.cached.len() as u64)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.disk.running()?.attempt("truncate", &self.path)?;
        locked(&self.inode).content.resize(size as usize);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut machine = self.disk.running()?;
        machine.attempt("sync", &self.path)?;
        if machine.defect != Some(Defect::IgnoresJournalSyncs) || !self.path.ends_with(".jsonl") {
            locked(&self.inode).content.sync();
        }
        Ok(())
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let mut inode = locked(&self.inode);
        match lock {
            _ if inode.exclusive_lock => return Ok(false),
            Lock::Exclusive if inode.shared_locks > 0 => return Ok(false),
            Lock::Exclusive => inode.exclusive_lock = true,
            Lock::Shared => inode.shared_locks += 1,
        }
        *locked(&self.lock) = Some(lock);
        Ok(true)
    }
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        match *locked(&self.lock) {
            Some(Lock::Exclusive) => locked(&self.inode).exclusive_lock = false,
            Some(Lock::Shared) => locked(&self.inode).shared_locks -= 1,
            None => {}
        }
    }
}
