//! A ledger's folder: finding it, making it, and opening its store.

mod postgres;
mod settings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use tallybook_adapters_fs::FsStore;
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_adapters_worktree::Worktree;
use tallybook_app::{Ledger, store_error};
use tallybook_domain::{Error, NextStep, Result};
use tallybook_engine::journal::export::{FORMAT, LedgerIdentity};
use tallybook_files::require_trusted_locks;
use tallybook_ports::{Store, StoreError};

use self::settings::{SETTINGS_FILE, Settings, StoreKind, new_identity};
use crate::output::progress_bar;
use crate::runtime;

const IN_GIT: &str = "tallybook";
pub const OUTSIDE_GIT: &str = ".tallybook";
pub const LOCK_WAIT: Duration = Duration::from_secs(10);

/// What `init` did.
pub enum InitOutcome {
    New,
    /// The folder is new, and points to a ledger that already existed.
    Joined,
    Already,
}

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    pub settings: Settings,
}

impl Folder {
    /// The nearest ledger at or above `start`.
    pub fn find(start: &Path) -> Result<Option<PathBuf>> {
        let mut tree = worktree(start)?;
        for folder in start.ancestors() {
            let mut places = vec![folder.join(OUTSIDE_GIT)];
            if let Some(here) = tree.take_if(|tree| tree.root() == folder) {
                places.insert(0, here.common_dir().join(IN_GIT));
            }
            if let Some(found) = places.into_iter().find(|place| place.is_dir()) {
                return Ok(Some(found));
            }
            if let Some(parent) = folder.parent().filter(|_| tree.is_none()) {
                tree = worktree(parent)?;
            }
        }
        Ok(None)
    }

    /// Where `init` puts the ledger of the project around `start`. A ledger that the project has
    /// already is kept, so that an `init` in a subfolder cannot split a team in two.
    pub fn home(start: &Path) -> Result<PathBuf> {
        let found = Self::find(start)?;
        Ok(match worktree(start)? {
            Some(tree) => found
                .filter(|found| found.starts_with(tree.root()))
                .unwrap_or_else(|| tree.common_dir().join(IN_GIT)),
            None => found.unwrap_or_else(|| start.join(OUTSIDE_GIT)),
        })
    }

    pub fn open(path: PathBuf) -> Result<Self> {
        Ok(Self { settings: Settings::read(&path)?, path })
    }

    /// Creates the ledger, or finishes creating it. `store` is a kind of store or a PostgreSQL URL.
    /// The settings are written first and never overwritten, so that racing calls agree on the
    /// store.
    pub fn create(path: PathBuf, store: Option<&str>) -> Result<(Self, InitOutcome)> {
        let asked = match store {
            Some(url) if url.contains("://") => {
                return Self::create_on_postgres(path, postgres::parse(url)?);
            }
            name => name.map(StoreKind::local).transpose()?,
        };
        let store = asked.unwrap_or(StoreKind::Sqlite);
        // The store would refuse too, but only after the settings were written.
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path);
        if !path.join(SETTINGS_FILE).exists() {
            let refused = |cause| store_error(StoreError::unavailable("create the ledger", cause));
            require_trusted_locks(existing).map_err(refused)?;
        }
        let settings = Settings { format: FORMAT, store, url: None, identity: new_identity() };
        let made =
            if settings.write_first(&path)? { InitOutcome::New } else { InitOutcome::Already };
        let folder = Self::open(path)?;
        if asked.is_some_and(|asked| asked != folder.settings.store) {
            return Err(folder.taken());
        }
        match folder.settings.store {
            StoreKind::Sqlite => SqliteStore::create(&folder.path).map(drop),
            StoreKind::Fs => FsStore::create(&folder.path).map(drop),
            StoreKind::Postgres => return Ok((folder.rejoin(None)?, made)),
        }
        .map_err(store_error)?;
        Ok((folder, made))
    }

    fn taken(&self) -> Error {
        let (path, kept) = (self.path.display(), self.settings.store.name());
        Error::invalid(format!("{path} is already a ledger, on {kept}"))
            .hint("Name another folder with `--ledger DIR`.")
    }

    /// Takes over the id and settings of the ledger that an export came from.
    pub fn adopt(&self, identity: LedgerIdentity) -> Result<()> {
        if self.settings.store == StoreKind::Postgres {
            self.share(&identity)?;
        }
        Settings { identity, format: FORMAT, ..self.settings.clone() }.replace_in(&self.path)
    }

    /// Opens the ledger, and upgrades it if its format is older. A lock that is held for longer
    /// than `wait` gives a busy error.
    pub fn ledger(&self, wait: Duration) -> Result<Ledger> {
        let ledger = self.ledger_as_stored(wait)?;
        if self.settings.format < FORMAT {
            self.upgrade(&ledger)?;
        }
        Ok(ledger)
    }

    /// Opens the ledger and changes nothing, so this also works on a damaged one.
    pub fn ledger_as_stored(&self, wait: Duration) -> Result<Ledger> {
        let folder = self.path.clone();
        Ok(Ledger::new(self.store(wait)?)
            .with_erasure_of_copies(move || tallybook_hosts::erase_notes(&folder))
            .with_eval_roles(self.settings.identity.eval_roles.clone())
            .with_origin_overlaps(tallybook_hosts::join::origin_overlaps())
            .with_check_line(crate::wording::check_line)
            .with_upgrade_progress(|| Box::new(progress_bar("upgrading"))))
    }

    /// The settings are updated last, so that the older release can still open a ledger whose
    /// upgrade failed.
    fn upgrade(&self, ledger: &Ledger) -> Result<()> {
        runtime::on_own_thread(|| runtime::start().block_on(ledger.upgrade()))?;
        Settings { format: FORMAT, ..Settings::read(&self.path)? }.replace_in(&self.path)
    }

    fn store(&self, wait: Duration) -> Result<Box<dyn Store>> {
        Ok(match self.settings.store {
            StoreKind::Sqlite => {
                Box::new(SqliteStore::open_waiting(&self.path, wait).map_err(store_error)?)
            }
            StoreKind::Fs => {
                Box::new(FsStore::open(&self.path).map_err(store_error)?.with_lock_wait(wait))
            }
            StoreKind::Postgres => Box::new(self.postgres(wait)?),
        })
    }
}

pub fn no_ledger(place: &str) -> Error {
    Error::not_found(format!("there is no ledger {place}")).next(NextStep::CreateLedger)
}

pub fn worktree(start: &Path) -> Result<Option<Worktree>> {
    Worktree::discover(start)
        .map_err(|error| store_error(StoreError::unavailable("find the git project", error)))
}
