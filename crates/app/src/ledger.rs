use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::Request;
use tallybook_domain::session::OriginOverlap;
use tallybook_domain::{Code, Result};
use tallybook_engine::Config;
use tallybook_engine::state::{Head, State};
use tallybook_ports::{Clock, Entropy, Notice, Progress, Store};

use crate::upgrade_policy::UpgradePolicy;
use crate::{OsEntropy, SystemClock};

type EraseCopies = Box<dyn Fn() -> io::Result<()> + Send + Sync>;

/// One ledger, on any store. Any number of handles, in any number of processes, may share it.
pub struct Ledger {
    pub(crate) store: Box<dyn Store>,
    pub(crate) clock: Box<dyn Clock>,
    pub(crate) entropy: Box<dyn Entropy>,
    pub(crate) eval_roles: Vec<String>,
    pub(crate) config: Config,
    pub(crate) upgrades: UpgradePolicy,
    pub(crate) erase_copies: Option<EraseCopies>,
    last_seen: Mutex<Head>,
}

impl Ledger {
    /// Makes a handle on the ledger in `store`, with the system's clock and randomness.
    pub fn new(store: Box<dyn Store>) -> Self {
        Self {
            store,
            clock: Box::new(SystemClock),
            entropy: Box::new(OsEntropy),
            eval_roles: Evidence::default().eval_roles,
            config: Config::default(),
            upgrades: UpgradePolicy::default(),
            erase_copies: None,
            last_seen: Mutex::default(),
        }
    }

    /// Replaces the system clock, as a test would.
    pub fn with_clock(self, clock: impl Clock + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    /// Replaces the system's randomness, as a test would.
    pub fn with_entropy(self, entropy: impl Entropy + 'static) -> Self {
        Self { entropy: Box::new(entropy), ..self }
    }

    /// A finished task addressed to one of these roles needs an EVAL; `PM` unless set.
    pub fn with_eval_roles(self, eval_roles: Vec<String>) -> Self {
        Self { eval_roles, ..self }
    }

    /// States the ways in which one agent can appear as two sessions, so that neither may judge the
    /// other's work. Unless this is set, no session of one host may judge that of another host with the
    /// same caller.
    pub fn with_origin_overlaps(mut self, overlaps: Vec<OriginOverlap>) -> Self {
        self.config.origin_overlaps = Some(overlaps);
        self
    }

    /// Sets how the answer to a claim words the line that runs a check. `line` gets the session, the
    /// task and the check. Unless this is set, the line is the check itself.
    pub fn with_check_line(mut self, line: fn(Id, TaskId, &str) -> String) -> Self {
        self.config.check_line = line;
        self
    }

    /// Sets what destroys the copies of text and names that lie outside the store. An erasure of an
    /// event or a task calls it before answering, and fails if it fails. An erasure by age takes only
    /// raw payloads, and does not call it.
    pub fn with_erasure_of_copies(
        mut self,
        erase: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.erase_copies = Some(Box::new(erase));
        self
    }

    /// Carries out one request. The outcome is returned only after the write is durable.
    pub async fn execute(&self, request: Request) -> Result<Outcome> {
        self.commit(vec![request]).await?.pop().expect("one answer a request")
    }

    /// Decides the requests in order and commits them with one sync. A refusal, or damage to
    /// what one request reads, concerns only that request. Any other failure of the store is the
    /// answer to all.
    pub async fn execute_batch(&self, requests: Vec<Request>) -> Vec<Result<Outcome>> {
        let count = requests.len();
        let spare = (count > 1).then(|| requests.clone());
        match (self.commit(requests).await, spare) {
            (Ok(answers), _) => answers,
            // Damage is found while reading, before the commit, so nothing was written.
            (Err(damage), Some(requests)) if damage.code == Code::StoreDamaged => {
                let mut answers = Vec::with_capacity(count);
                for request in requests {
                    answers.push(self.execute(request).await);
                }
                answers
            }
            (Err(failure), _) => vec![Err(failure); count],
        }
    }

    /// Returns the store's notices that have arisen since the last call.
    pub fn take_notices(&self) -> Vec<Notice> {
        self.store.take_notices()
    }

    pub(crate) fn head(&self, state: State<'_>, progress: Progress) -> Result<Head> {
        let last_seen = *self.last_seen();
        let head = last_seen.reload(state, progress.head, progress.mark)?;
        *self.last_seen() = head;
        Ok(head)
    }

    pub(crate) fn last_seen(&self) -> MutexGuard<'_, Head> {
        self.last_seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
