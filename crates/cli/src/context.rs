//! The context that a command finds for itself: its ledger, its caller and its working tree.

use std::cell::OnceCell;
use std::env;
use std::path::{Path, PathBuf};

use tallybook_adapters_worktree::Checkout;
use tallybook_app::{Ledger, ReporterPlace, Service, with_files};
use tallybook_domain::gate::Work;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{Command, Origin, Request};
use tallybook_domain::session::Sessionless;
use tallybook_domain::{Code, Error, Result};
use tallybook_hosts::join::{self, Shell};
use tallybook_remote::{Client, RetryPolicy};

use crate::args::Global;
use crate::folder::{self, Folder, LOCK_WAIT};
use crate::location::LedgerLocation;
use crate::trees::{LocalTrees, folder_below, place_of};
use crate::{claimed_checks, output};

pub struct Context {
    named_folder: Option<PathBuf>,
    /// `--ledger` outranks TALLYBOOK_URL, which outranks TALLYBOOK_DIR.
    insists_on_folder: bool,
    session: Option<String>,
    pub key: Option<String>,
    location: OnceCell<LedgerLocation>,
    ledger: OnceCell<Ledger>,
    client: OnceCell<Client>,
}

impl Context {
    pub fn new(global: Global) -> Self {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty());
        let session = || set("TALLYBOOK_SESSION").map(|id| id.to_string_lossy().into_owned());
        Self {
            insists_on_folder: global.ledger.is_some(),
            named_folder: global.ledger.or_else(|| set("TALLYBOOK_DIR").map(PathBuf::from)),
            session: global.session.or_else(session),
            key: global.key,
            location: OnceCell::new(),
            ledger: OnceCell::new(),
            client: OnceCell::new(),
        }
    }

    /// Where `init` should make the ledger.
    pub fn home(&self) -> Result<PathBuf> {
        let here = here()?;
        self.named_folder.as_ref().map_or_else(|| Folder::home(&here), |it| Ok(here.join(it)))
    }

    /// The server that this command is to use, if any.
    pub fn server(&self) -> Result<Option<LedgerLocation>> {
        if self.insists_on_folder { Ok(None) } else { LedgerLocation::server() }
    }

    /// Whether a ledger or a server is named, or a ledger's folder is found from here.
    pub fn has_ledger(&self) -> Result<bool> {
        Ok(self.server()?.is_some() || self.ledger_folder_from(&here()?)?.is_some())
    }

    pub fn location(&self) -> Result<&LedgerLocation> {
        get_or_try(&self.location, || {
            self.server()?.map_or_else(|| self.find_folder().map(LedgerLocation::Folder), Ok)
        })
    }

    /// Works like [`Self::location`], but follows the ledger if the project was moved after the
    /// first call.
    pub fn current_location(&self) -> Result<LedgerLocation> {
        let location = self.location()?;
        let LedgerLocation::Folder(first) = location else { return Ok(location.clone()) };
        let is_same =
            |it: &Folder| it.settings.identity.ledger_id == first.settings.identity.ledger_id;
        Ok(self
            .find_folder()
            .ok()
            .filter(is_same)
            .map_or_else(|| location.clone(), LedgerLocation::Folder))
    }

    /// `action` completes "only an operator may ...".
    pub fn require_operator(&self, action: &str) -> Result<()> {
        self.origin().require_operator(action).map_err(|refusal| self.advise(refusal))
    }

    pub fn service(&self) -> Result<&dyn Service> {
        Ok(match self.location()? {
            LedgerLocation::Folder(_) => self.ledger()?,
            LedgerLocation::Server { address, .. } => {
                self.client.get_or_init(|| Client::new(address, RetryPolicy::DEFAULT))
            }
        })
    }

    /// Lets a wait for the server, if there is one, be abandoned. Call it before [`Self::service`].
    pub fn give_up_on_server_when(&self, condition: impl tallybook_remote::GiveUp) {
        if let Ok(Some(LedgerLocation::Server { address, .. })) = self.server() {
            _ = self
                .client
                .set(Client::new(&address, RetryPolicy::DEFAULT).giving_up_when(condition));
        }
    }

    /// Returns the local ledger, for commands that need direct access to the store.
    pub fn ledger(&self) -> Result<&Ledger> {
        get_or_try(&self.ledger, || self.folder()?.ledger(LOCK_WAIT))
    }

    /// Works like [`Self::ledger`], but does not upgrade, for commands that must work where an
    /// upgrade would fail.
    pub fn ledger_as_stored(&self) -> Result<&Ledger> {
        get_or_try(&self.ledger, || self.folder()?.ledger_as_stored(LOCK_WAIT))
    }

    pub fn folder(&self) -> Result<&Folder> {
        match self.location()? {
            LedgerLocation::Folder(folder) => Ok(folder),
            LedgerLocation::Server { .. } => Err(Error::invalid(
                "this command needs the store itself, and TALLYBOOK_URL names a server",
            )
            .hint("Run it on the server's machine, without TALLYBOOK_URL or with `--ledger DIR`.")),
        }
    }

    /// An agent's shell is never an operator. It acts as its host's session, unless it names
    /// another session. A session that the shell starts is a child of the host's session either
    /// way.
    pub fn origin(&self) -> Origin {
        let origin = self.user();
        let notes = || self.location().ok().map(LedgerLocation::local_files);
        let host = match join::from_shell(join::process_env) {
            Shell::Operator => return origin,
            Shell::Host(host) => Some(join::before_compaction(host, notes)),
            Shell::AgentWithoutKey => None,
        };
        let host_is_shared = host.as_ref().is_some_and(join::is_shared_by_subagents);
        Origin { host, host_is_shared, sessionless: Sessionless::ApiClient, ..origin }
    }

    /// The user and the session that they name, without a look at whose shell this is.
    pub fn user(&self) -> Origin {
        Origin { session: self.session.clone(), ..Origin::operator(os_user()) }
    }

    pub async fn execute(&self, command: Command, key: Option<String>) -> Result<Outcome> {
        self.execute_on(command, key, None).await
    }

    /// Works like [`Self::execute`], for a command whose files the caller has looked at already.
    pub async fn execute_on(
        &self,
        command: Command,
        key: Option<String>,
        work: Option<Work>,
    ) -> Result<Outcome> {
        let place = command.uses_place().then(|| self.place()).transpose()?;
        let origin = Origin { place, work: work.map(Box::new), ..self.origin() };
        let submitted = self.submit(Request { command, key, origin }, ReporterPlace::Known).await;
        submitted.map_err(|refusal| self.advise(refusal))
    }

    pub async fn submit(&self, request: Request, place: ReporterPlace) -> Result<Outcome> {
        let service = self.caught_up_service().await?;
        let request = with_files(request, service, &self.trees()?, place).await?;
        let location = self.location()?;
        service
            .execute(request)
            .await
            .inspect(|outcome| claimed_checks::remember(location, outcome))
    }

    /// The ledger, once it has the events that hooks and runs left in the spool. A write must come
    /// after them, and a verdict must not miss a failure among them.
    pub async fn caught_up_service(&self) -> Result<&dyn Service> {
        self.location()?.spool().drain(self.service()?, LOCK_WAIT).await?;
        self.service()
    }

    pub fn trees(&self) -> Result<LocalTrees> {
        Ok(self.location()?.trees())
    }

    /// The working tree in which the command was started.
    pub fn checkout(&self) -> Result<Checkout> {
        Ok(self.trees()?.checkout(&self.place()?.worktree))
    }

    /// The ledger's folder, with its store left unopened.
    fn find_folder(&self) -> Result<Folder> {
        let path = match &self.named_folder {
            Some(named) => named.clone(),
            None => Folder::find(&here()?)?.ok_or_else(|| folder::no_ledger("here"))?,
        };
        Folder::open(path)
    }

    /// Finds the ledger's folder for a caller whose working directory is `start`.
    pub fn ledger_folder_from(&self, start: &Path) -> Result<Option<PathBuf>> {
        self.named_folder.clone().map_or_else(|| Folder::find(start), |named| Ok(Some(named)))
    }

    /// Words the next step of a refusal for an agent's shell.
    pub fn advise(&self, refusal: Error) -> Error {
        if self.origin().sessionless != Sessionless::ApiClient {
            return refusal;
        }
        match refusal.code {
            Code::OperatorOnly => refusal.hint(
                "This is an agent's shell. Ask a person to run it in a terminal of their own.",
            ),
            Code::InvalidClaim if self.session.is_none() && self.origin().host.is_none() => {
                refusal.hint("Add `--session ID`, with the session_id in the answer to your claim.")
            }
            _ => refusal,
        }
    }

    /// The current folder, from the root of the working tree, with `/` between names.
    pub fn folder_in_worktree(&self) -> Result<Option<String>> {
        Ok(folder_below(Path::new(&self.place()?.worktree), &here()?))
    }

    pub fn tell_notices(&self) {
        let notices = self.ledger.get().map(Ledger::take_notices);
        notices.iter().flatten().for_each(|notice| output::note(&notice.message));
    }

    pub fn place(&self) -> Result<Place> {
        place_of(&here()?)
    }
}

/// A failure is not cached, since a long-running command may outlive its cause.
fn get_or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

fn here() -> Result<PathBuf> {
    env::current_dir().map_err(|error| {
        Error::not_found(format!("the current folder cannot be read: {error}"))
            .hint("Change to the project's folder.")
    })
}

#[cfg(unix)]
fn os_user() -> String {
    format!("user:{}", rustix::process::getuid().as_raw())
}

#[cfg(not(unix))]
fn os_user() -> String {
    format!("user:{}", env::var("USERNAME").unwrap_or_default())
}
