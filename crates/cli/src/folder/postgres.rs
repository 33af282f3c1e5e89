//! A folder whose ledger is in PostgreSQL. The id and settings in the database override the
//! folder's.

use std::path::PathBuf;
use std::time::Duration;

use tallybook_adapters_postgres::{Address, BadAddress, PostgresStore};
use tallybook_app::store_error;
use tallybook_domain::{Code, Error, Result};
use tallybook_engine::journal::export::{FORMAT, LedgerIdentity};

use super::settings::{SETTINGS_FILE, Settings, StoreKind, new_identity};
use super::{Folder, InitOutcome, LOCK_WAIT};

pub fn parse(url: &str) -> Result<Address> {
    url.parse().map_err(bad_address)
}

fn bad_address(error: BadAddress) -> Error {
    Error::invalid(error.to_string())
        .hint("Its form is postgres://USER:PASSWORD@HOST:PORT/DATABASE?ledger=NAME.")
}

impl Folder {
    /// Returns the PostgreSQL address, or `None` for a local store.
    pub fn address(&self) -> Result<Option<Address>> {
        self.settings.url.as_deref().map(parse).transpose()
    }

    /// The database is reached first, so that a wrong URL leaves nothing behind. A URL that names
    /// no ledger gets one of its own, so that two projects never share by accident.
    pub(super) fn create_on_postgres(path: PathBuf, asked: Address) -> Result<(Self, InitOutcome)> {
        if !path.join(SETTINGS_FILE).exists() {
            let fresh = new_identity();
            let address = asked.clone().or_ledger(&fresh.ledger_id.to_string());
            let address = address.map_err(bad_address)?;
            let (store, is_new) =
                PostgresStore::create(&address, LOCK_WAIT, &encode(&fresh)).map_err(store_error)?;
            let settings = settings_of(&store, &address)?;
            if settings.write_first(&path)? {
                return Ok((
                    Self { path, settings },
                    if is_new { InitOutcome::New } else { InitOutcome::Joined },
                ));
            }
        }
        Ok((Self::open(path)?.rejoin(Some(asked))?, InitOutcome::Already))
    }

    /// Takes over the ledger's present settings, and a new URL for it, such as another password.
    pub(super) fn rejoin(self, asked: Option<Address>) -> Result<Self> {
        let kept = self.address()?.ok_or_else(|| self.taken())?;
        let name = kept.ledger().unwrap_or_default();
        let address = asked.unwrap_or_else(|| kept.clone()).or_ledger(name).map_err(bad_address)?;
        if address.ledger() != kept.ledger() {
            return Err(self.taken());
        }
        let store = PostgresStore::open(&address, LOCK_WAIT).map_err(store_error)?;
        let settings = settings_of(&store, &address)?;
        let is_same = settings.identity.ledger_id == self.settings.identity.ledger_id;
        if !is_same && address.to_string() != kept.to_string() {
            return Err(self.taken());
        }
        settings.replace_in(&self.path)?;
        Ok(Self { settings, ..self })
    }

    pub(super) fn postgres(&self, wait: Duration) -> Result<PostgresStore> {
        let address = parse(self.settings.url.as_deref().unwrap_or_default())?;
        let store = PostgresStore::open(&address, wait).map_err(store_error)?;
        if identity_of(&store)?.ledger_id != self.settings.identity.ledger_id {
            let message = format!("{address} is no longer the ledger that this folder joined");
            return Err(Error::new(Code::StoreUnavailable, message)
                .hint("If it was imported into or made anew, `tallybook init` joins it again."));
        }
        Ok(store)
    }

    pub(super) fn share(&self, identity: &LedgerIdentity) -> Result<()> {
        self.postgres(LOCK_WAIT)?.replace_settings(&encode(identity)).map_err(store_error)
    }
}

fn settings_of(store: &PostgresStore, address: &Address) -> Result<Settings> {
    let (identity, url) = (identity_of(store)?, Some(address.secret_url()));
    Ok(Settings { format: FORMAT, store: StoreKind::Postgres, url, identity })
}

fn identity_of(store: &PostgresStore) -> Result<LedgerIdentity> {
    serde_json::from_str(store.settings())
        .map_err(|_| Error::damaged(format_args!("its settings in the database cannot be read")))
}

fn encode(identity: &LedgerIdentity) -> String {
    serde_json::json!(identity).to_string()
}
