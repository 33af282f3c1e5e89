//! Where a command's ledger is: in a folder here, or on a server.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tallybook_app::{Service, store_error};
use tallybook_domain::Result;
use tallybook_files::create_private_folder;
use tallybook_hosts::{Heartbeat, Host};
use tallybook_ports::StoreError;
use tallybook_remote::{Address, Client, RetryPolicy};
use tallybook_spool::Spool;

use crate::folder::{Folder, LOCK_WAIT};
use crate::output;
use crate::trees::LocalTrees;

/// A hook tries a server once, for this long, and then spools its event.
const HOOK_RETRY_POLICY: RetryPolicy =
    RetryPolicy { timeout: Duration::from_millis(500), retries: 0 };

#[derive(Clone)]
pub enum LedgerLocation {
    Folder(Folder),
    /// `state` is the local folder for this server's spool, locks and notes.
    Server {
        address: Address,
        state: PathBuf,
    },
}

impl LedgerLocation {
    /// The server that the environment names, if it names one.
    pub fn server() -> Result<Option<Self>> {
        // A host may hand an MCP server the placeholder for a variable that is not set.
        let set = |name| env::var(name).ok().filter(|it| !it.is_empty() && !it.starts_with("${"));
        let Some(url) = set("TALLYBOOK_URL") else { return Ok(None) };
        let allow_http = set("TALLYBOOK_ALLOW_HTTP").is_some_and(|value| value == "1");
        let address = Address::new(&url, &set("TALLYBOOK_TOKEN").unwrap_or_default(), allow_http)?;
        let in_home = || env::home_dir().unwrap_or_default().join(".local/state");
        let states = set("XDG_STATE_HOME").map_or_else(in_home, PathBuf::from);
        Ok(Some(Self::Server {
            state: states.join("tallybook").join(address.fingerprint()),
            address,
        }))
    }

    /// Returns the folder that holds the spool, the locks on idempotency keys, and the notes that
    /// hooks leave for the MCP server.
    pub fn local_files(&self) -> &Path {
        match self {
            Self::Folder(folder) => &folder.path,
            Self::Server { state, .. } => state,
        }
    }

    /// Creates the [`Self::local_files`] folder for a server. A ledger's own folder is never
    /// recreated.
    pub fn prepare_local_files(&self) -> Result<()> {
        let Self::Server { state, .. } = self else { return Ok(()) };
        let made = state.parent().map_or(Ok(()), std::fs::create_dir_all);
        made.and_then(|()| create_private_folder(state)).map_err(|error| {
            store_error(StoreError::unavailable(format!("create {}", state.display()), error))
        })
    }

    /// When `host`'s hooks last fired in the project around `start`. One server's local folder
    /// serves every project on this machine.
    pub fn heartbeat(&self, host: Host, start: &Path) -> Heartbeat {
        let project = match self {
            Self::Folder(_) => None,
            Self::Server { .. } => Some(Folder::home(start).unwrap_or_else(|_| start.into())),
        };
        Heartbeat::of(host, self.local_files(), project.as_deref())
    }

    pub fn trees(&self) -> LocalTrees {
        LocalTrees { ledger: self.local_files().into() }
    }

    pub fn spool(&self) -> Spool {
        Spool::of(self.local_files(), Some(output::note))
    }

    /// Opens the ledger with the default timeouts and retries.
    pub fn open(&self) -> Result<Box<dyn Service>> {
        Ok(match self {
            Self::Folder(folder) => Box::new(folder.ledger(LOCK_WAIT)?),
            Self::Server { address, .. } => Box::new(Client::new(address, RetryPolicy::DEFAULT)),
        })
    }

    /// Opens the ledger for a caller that waits at most `lock_wait` for another writer. An upgrade
    /// may still take longer.
    pub fn open_briefly(&self, lock_wait: Duration) -> Result<Box<dyn Service>> {
        Ok(match self {
            Self::Folder(folder) => Box::new(folder.ledger(lock_wait)?),
            Self::Server { address, .. } => Box::new(Client::new(address, HOOK_RETRY_POLICY)),
        })
    }

    /// Works like [`Self::open_briefly`], but never upgrades the ledger, because a hook cannot wait
    /// for that.
    pub fn open_without_upgrades(&self, lock_wait: Duration) -> Result<Box<dyn Service>> {
        match self {
            Self::Folder(it) => Ok(Box::new(it.ledger_as_stored(lock_wait)?.without_upgrades())),
            Self::Server { .. } => self.open_briefly(lock_wait),
        }
    }
}
