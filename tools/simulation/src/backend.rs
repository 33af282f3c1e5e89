//! One ledger's storage, on which any number of handles can be opened.

use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use tallybook_adapters_fs::FsStore;
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_ports::Store;
use tallybook_ports::memory::MemoryStore;
use tempfile::TempDir;

use crate::disk::SimulatedDisk;
use crate::{Checked, Subject};

pub enum Backend {
    Memory(MemoryStore),
    Sqlite(TempDir),
    Files { disk: SimulatedDisk, shrink: NonZeroU64 },
}

impl Backend {
    pub fn create(subject: Subject, rng: &mut Rng) -> Checked<Self> {
        Ok(match subject {
            Subject::Memory => Self::Memory(MemoryStore::default()),
            Subject::Sqlite => {
                let folder = TempDir::new()?;
                SqliteStore::create(folder.path())?;
                Self::Sqlite(folder)
            }
            Subject::Files(defect) => {
                let disk = SimulatedDisk::new(rng.fork(), defect);
                FsStore::create_on(Arc::new(disk.clone()), Path::new(""))?;
                let shrink = [1, 16, 128, 1024][rng.usize(..4)].try_into()?;
                Self::Files { disk, shrink }
            }
        })
    }

    pub fn open(&self) -> Checked<Box<dyn Store>> {
        Ok(match self {
            Self::Memory(store) => Box::new(store.clone()),
            Self::Sqlite(folder) => Box::new(SqliteStore::open(folder.path())?),
            Self::Files { disk, shrink } => {
                let store = FsStore::open_on(Arc::new(disk.clone()), Path::new(""))?;
                Box::new(store.with_thresholds_divided_by(*shrink))
            }
        })
    }

    pub fn disk(&self) -> Option<&SimulatedDisk> {
        match self {
            Self::Files { disk, .. } => Some(disk),
            _ => None,
        }
    }
}
