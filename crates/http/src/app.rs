//! What every route shares: the ledger or project, and the ways to read and write as a caller.

use std::io;
use std::net::SocketAddr;
use std::ops::Deref;
use std::sync::Arc;
use std::thread::JoinHandle;

use tallybook_app::{Ledger, Reader};
use tallybook_domain::access::Permit;
use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::gate::{Requirements, Work};
use tallybook_domain::journal::Hash;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Origin, Request, Scope};
use tallybook_domain::{Code, Error, Result};
use tallybook_ports::Repository;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, watch};

use crate::allowed_hosts::AllowedHosts;
use crate::body::Bodies;
use crate::credentials::{Caller, Credentials};
use crate::log::Log;
use crate::writer::Writer;

const BLOCKING_MAX: usize = 8;
/// Event streams use at most this many of the blocking slots, so that requests always have some
/// left.
const STREAM_READS_MAX: usize = 2;

/// Reads a project's folder afresh.
pub type ReadProject = Box<dyn Fn() -> Result<Evidence> + Send + Sync>;

/// What a server shows.
pub enum Source {
    /// A ledger, and the folder whose settings apply to a report that comes with no files.
    Ledger(Ledger, Arc<dyn Repository>),
    /// Another tool's folder, which the panel shows read-only. The API does not serve it.
    Project(ReadProject),
}

pub struct Config {
    pub source: Source,
    pub listen: SocketAddr,
    /// Host names to answer to, besides `localhost` and addresses.
    pub allowed_hosts: Vec<String>,
    /// What the holder of the sign-in link may do.
    pub link_permit: Permit,
    /// The secret that seals browsers' cookies. They last through a restart if it stays the same.
    pub cookie_key: [u8; 32],
    /// The events that hooks and runs on this machine left waiting. Each write records them first.
    pub spool: Option<tallybook_spool::Spool>,
}

enum Backend {
    Ledger(Arc<Ledger>, Writer, Arc<dyn Repository>),
    Project(ReadProject),
}

#[derive(Clone)]
pub(crate) struct App(Arc<Shared>);

pub(crate) struct Shared {
    backend: Backend,
    blocking: Arc<Semaphore>,
    pub stream_reads: Semaphore,
    pub bodies: Bodies,
    pub credentials: Credentials,
    pub hosts: AllowedHosts,
    pub log: Log,
    /// The `seq` of the last entry. It is kept current only while a stream is listening.
    pub head: watch::Sender<u64>,
    pub stopping: watch::Sender<bool>,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    /// Returns the app and the writer's threads, which end after the app's last clone is dropped.
    pub fn start(config: Config, link_token: &str) -> io::Result<(Self, Vec<JoinHandle<()>>)> {
        let log = Log::default();
        let (backend, threads) = match config.source {
            Source::Project(read) => (Backend::Project(read), Vec::new()),
            Source::Ledger(ledger, folder) => {
                let ledger = Arc::new(ledger);
                let (noticing, log) = (ledger.clone(), log.clone());
                let log_notices = move || {
                    for notice in noticing.take_notices() {
                        log.line(&serde_json::json!({"notice": notice.message}));
                    }
                };
                let (writer, threads) = Writer::start(ledger.clone(), config.spool, log_notices)?;
                (Backend::Ledger(ledger, writer, folder), threads)
            }
        };
        let shared = Shared {
            backend,
            blocking: Arc::new(Semaphore::new(BLOCKING_MAX)),
            stream_reads: Semaphore::new(STREAM_READS_MAX),
            bodies: Bodies::new(),
            credentials: Credentials::new(
                link_token,
                config.link_permit,
                config.listen.port(),
                config.cookie_key,
            ),
            hosts: AllowedHosts::new(config.listen.ip(), config.allowed_hosts),
            log,
            head: watch::Sender::new(0),
            stopping: watch::Sender::new(false),
        };
        Ok((Self(Arc::new(shared)), threads))
    }

    pub fn is_project(&self) -> bool {
        matches!(self.backend, Backend::Project(_))
    }

    /// Runs `look` over one snapshot, in which the caller's token must still be good for reading.
    pub async fn read<T: Send + 'static>(
        &self,
        caller: &Caller,
        look: impl FnOnce(&Reader<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        caller.permit.require(Scope::Read)?;
        let token = caller.token;
        let answer = self.with_ledger(move |ledger, runtime| match token {
            Some(token) => look(&runtime.block_on(ledger.read_as(token))?.0),
            None => look(&runtime.block_on(ledger.read())?),
        });
        answer.await.inspect_err(|error| self.credentials.forget_if_refused(caller, error))
    }

    /// Runs `look` over the project's evidence, as it is now.
    pub async fn read_project<T: Send + 'static>(
        &self,
        look: impl FnOnce(Evidence) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        self.blocking(move || match &app.backend {
            Backend::Project(read) => look(read()?),
            Backend::Ledger(..) => Err(Error::not_found("this server shows no project's folder")),
        })
        .await
    }

    /// Writes with no session, as an operator if the caller's scopes allow.
    pub async fn execute(
        &self,
        caller: &Caller,
        command: Command,
        key: Option<String>,
    ) -> Result<Outcome> {
        self.submit(caller, Request { command, key, origin: Origin::operator("") }).await
    }

    /// The request's origin is lowered to what the caller may do.
    pub async fn submit(&self, caller: &Caller, mut request: Request) -> Result<Outcome> {
        let (_, writer) = self.ledger()?;
        request.origin.token = caller.token;
        if caller.token.is_none() {
            caller.permit.admit(&mut request.origin, &request.command)?;
        }
        writer
            .execute(request)
            .await
            .inspect_err(|error| self.credentials.forget_if_refused(caller, error))
    }

    /// What `command` records of files that the server cannot see, and knows at most by their
    /// `tree`. A report or a run takes the project's checks from the server's folder as it is now,
    /// since nothing else would ask for them when the task is shown or accepted.
    pub async fn work_unseen(
        &self,
        command: &Command,
        tree: Option<String>,
    ) -> Result<Option<Box<Work>>> {
        let (Command::Report(_) | Command::RecordCheck(_), Backend::Ledger(.., folder)) =
            (command, &self.backend)
        else {
            return Ok(None);
        };
        let folder = folder.clone();
        let policy = self.blocking(move || folder.policy()).await?;
        let checks = policy.as_ref().map(Requirements::from).unwrap_or_default().checks;
        let work = Work { checks, ..tree.map(Work::of_tree).unwrap_or_default() };
        Ok((work != Work::default()).then(|| work.into()))
    }

    pub async fn stored_permit(&self, token: Hash) -> Result<Permit> {
        self.with_ledger(move |ledger, runtime| Ok(runtime.block_on(ledger.read_as(token))?.1))
            .await
    }

    pub async fn read_head(&self) -> Result<u64> {
        self.with_ledger(|ledger, runtime| Ok(runtime.block_on(ledger.read())?.head())).await
    }

    /// Runs `work` off the thread that serves connections.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.blocking.clone().acquire_owned().await.expect("it is never closed");
        let done = tokio::task::spawn_blocking(move || (work(), turn).0).await;
        done.map_err(|_| Error::new(Code::StoreUnavailable, "the request was interrupted"))?
    }

    pub async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|&stopping| stopping).await;
    }

    pub fn ledger(&self) -> Result<(&Arc<Ledger>, &Writer)> {
        match &self.backend {
            Backend::Ledger(ledger, writer, _) => Ok((ledger, writer)),
            Backend::Project(_) => {
                Err(Error::not_found("this server shows a project's folder, and has no ledger")
                    .hint("Use its panel, or run `tallybook serve` without `--project`."))
            }
        }
    }

    async fn with_ledger<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger, &Handle) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let ledger = self.ledger()?.0.clone();
        self.blocking(move || work(&ledger, &Handle::current())).await
    }
}
