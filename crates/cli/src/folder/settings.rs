//! The file that says which ledger a folder holds, and on which store.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tallybook_app::store_error;
use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::{Code, Error, Result};
use tallybook_engine::journal::export::{LedgerIdentity, require_format};
use tallybook_files::{inherit_owner_of_open, sync_folder};
use tallybook_ports::StoreError;

use super::no_ledger;
use crate::input;

pub(super) const SETTINGS_FILE: &str = "ledger.json";
const SETTINGS_BYTES_MAX: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    Sqlite,
    Fs,
    Postgres,
}

impl StoreKind {
    /// The refusal does not quote `name`, which may be a mistyped URL with a password in it.
    pub(super) fn local(name: &str) -> Result<Self> {
        let kind =
            [Self::Sqlite, Self::Fs].into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
        kind.ok_or_else(|| Error::invalid("`--store` takes sqlite, fs or a postgres:// URL"))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::Fs => "fs",
            Self::Postgres => "postgres",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub(super) format: u32,
    pub store: StoreKind,
    /// The URL of a ledger in PostgreSQL. It may hold a password.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<String>,
    #[serde(flatten)]
    pub identity: LedgerIdentity,
}

pub(super) fn new_identity() -> LedgerIdentity {
    let ledger_id = tallybook_app::random_id();
    LedgerIdentity { ledger_id, eval_roles: Evidence::default().eval_roles }
}

fn write_settings(path: &Path, settings: &Settings) -> io::Result<bool> {
    let file = path.join(SETTINGS_FILE);
    if file.exists() {
        return Ok(false);
    }
    fs::create_dir_all(path)?;
    if fs::read_dir(path)?.next().is_none() {
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        // A `.gitignore` keeps the folder out of any repository that is created around it later.
        let mut ignore = tempfile::NamedTempFile::new_in(path)?;
        ignore.write_all(b"*\n")?;
        ignore.persist(path.join(".gitignore"))?;
    }
    match settings.draft_in(path)?.persist_noclobber(file) {
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        other => other?,
    };
    path.ancestors().take(2).try_for_each(sync_folder).map(|()| true)
}

impl Settings {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let file = folder.join(SETTINGS_FILE);
        let name = file.display().to_string();
        let unusable = |error: Error| match error.code {
            Code::NotFound => no_ledger(&format!("in {}", folder.display())),
            _ => Error::new(Code::StoreUnavailable, error.message).next(error.next_step),
        };
        let settings = input::read_json::<Settings>(&name, &file, SETTINGS_BYTES_MAX);
        // A newer format may not parse as these settings. The error should then name the format as
        // the cause.
        let format = settings.as_ref().map(|it| it.format).or_else(|_| {
            input::read_json(&name, &file, SETTINGS_BYTES_MAX).map(|it: Versioned| it.format)
        });
        require_format("ledger", format.map_err(unusable)?)?;
        settings.map_err(unusable)
    }

    /// Writes the settings unless `folder` already has some, and returns whether it wrote them.
    pub(super) fn write_first(&self, folder: &Path) -> Result<bool> {
        write_settings(folder, self).map_err(|error| {
            store_error(StoreError::unavailable(format!("create {}", folder.display()), error))
        })
    }

    pub(super) fn replace_in(&self, folder: &Path) -> Result<()> {
        let replace = || {
            self.draft_in(folder)?.persist(folder.join(SETTINGS_FILE))?;
            sync_folder(folder)
        };
        replace().map_err(|error| store_error(StoreError::unavailable("write the settings", error)))
    }

    /// Writes the settings to a synced temporary file that only its owner can read.
    fn draft_in(&self, folder: &Path) -> io::Result<tempfile::NamedTempFile> {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        inherit_owner_of_open(draft.as_file(), draft.path())?;
        draft.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
        draft.as_file().sync_all().map(|()| draft)
    }
}
