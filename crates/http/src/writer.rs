//! The two threads that write. One commits whatever is queued as a batch, so that callers share a
//! sync. The other runs erasures, which wait for scrubbing and may make many commits.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tallybook_app::Service;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Request};
use tallybook_domain::{Code, Error, Result};
use tallybook_spool::Spool;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

/// The length of a queue, and so of a batch. Further callers wait their turn.
const QUEUED_MAX: usize = 256;
/// How long to wait for another process that is emptying the spool.
const SPOOL_WAIT: Duration = Duration::from_secs(10);

type Job = (Request, oneshot::Sender<Result<Outcome>>);

pub(crate) struct Writer {
    writes: mpsc::Sender<Job>,
    erasures: mpsc::Sender<Job>,
}

impl Writer {
    /// Call this inside the callers' runtime. The threads end once the writer is dropped and the
    /// queues are empty.
    pub fn start(
        ledger: Arc<dyn Service>,
        spool: Option<Spool>,
        after_commit: impl Fn() + Clone + Send + 'static,
    ) -> io::Result<(Self, Vec<JoinHandle<()>>)> {
        let mut threads = Vec::new();
        let mut start = |name: &str, batch_max| {
            let (queue, jobs) = mpsc::channel(QUEUED_MAX);
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
            let work = commit_all(
                ledger.clone(),
                spool.clone(),
                jobs,
                batch_max,
                Handle::current(),
                after_commit.clone(),
            );
            threads.push(
                thread::Builder::new().name(name.into()).spawn(move || runtime.block_on(work))?,
            );
            io::Result::Ok(queue)
        };
        let writer = Self { writes: start("writer", QUEUED_MAX)?, erasures: start("eraser", 1)? };
        Ok((writer, threads))
    }

    pub async fn execute(&self, request: Request) -> Result<Outcome> {
        let lost = || Error::new(Code::StoreUnavailable, "the write was interrupted");
        let (answer, answered) = oneshot::channel();
        let is_erasure = matches!(request.command, Command::Erase(_));
        let queue = if is_erasure { &self.erasures } else { &self.writes };
        queue.send((request, answer)).await.map_err(|_| lost())?;
        answered.await.map_err(|_| lost())?
    }
}

async fn commit_all(
    ledger: Arc<dyn Service>,
    spool: Option<Spool>,
    mut jobs: mpsc::Receiver<Job>,
    batch_max: usize,
    callers_runtime: Handle,
    after_commit: impl Fn(),
) {
    let mut batch = Vec::new();
    while jobs.recv_many(&mut batch, batch_max).await > 0 {
        // A write whose caller has disconnected is skipped, since nobody would receive its answer.
        let waiting = batch.drain(..).filter(|(_, caller)| !caller.is_closed());
        let (requests, callers): (Vec<_>, Vec<_>) = waiting.unzip();
        // Each batch runs as its own task, so that a panic fails only that batch's callers.
        let answers = tokio::spawn(commit(ledger.clone(), spool.clone(), requests)).await;
        // Handing the answers over together wakes the callers' thread once, not once for each.
        callers_runtime.spawn(async move {
            for (caller, answer) in callers.into_iter().zip(answers.unwrap_or_default()) {
                let _ = caller.send(answer);
            }
        });
        after_commit();
    }
}

/// What waits in the spool comes first, or a task could be accepted over a failure that a hook saw.
async fn commit(
    ledger: Arc<dyn Service>,
    spool: Option<Spool>,
    requests: Vec<Request>,
) -> Vec<Result<Outcome>> {
    if let Some(spool) = spool
        && let Err(failure) = spool.drain(&*ledger, SPOOL_WAIT).await
    {
        return vec![Err(failure); requests.len()];
    }
    ledger.execute_batch(requests).await
}

#[cfg(test)]
mod tests {
    use tallybook_app::Reader;
    use tallybook_domain::request::{Erase, EraseTarget, Origin};
    use tokio::sync::Notify;

    use super::*;

    /// A service that refuses every request, but holds an erasure until the test releases it.
    #[derive(Default)]
    struct SlowToErase {
        erasing: Notify,
        release: Notify,
    }

    #[async_trait::async_trait]
    impl Service for SlowToErase {
        async fn execute_batch(&self, requests: Vec<Request>) -> Vec<Result<Outcome>> {
            if requests.iter().any(|it| matches!(it.command, Command::Erase(_))) {
                self.erasing.notify_one();
                self.release.notified().await;
            }
            vec![Err(Error::invalid("answered")); requests.len()]
        }

        async fn read(&self) -> Result<Reader<'_>> {
            unreachable!("a writer does not read")
        }
    }

    #[tokio::test]
    async fn a_write_is_answered_while_an_erasure_goes_on() {
        let ledger = Arc::new(SlowToErase::default());
        let (writer, _) = Writer::start(ledger.clone(), None, || {}).unwrap();
        let ask = async |command| {
            let request = Request { command, key: None, origin: Origin::operator("") };
            assert_eq!(writer.execute(request).await.unwrap_err().message, "answered");
        };
        let erase = Erase { target: EraseTarget::Event("1".into()), reason: "a secret".into() };
        let write = async {
            ledger.erasing.notified().await;
            ask(Command::EndSession {}).await;
            ledger.release.notify_one();
        };
        let both = async { tokio::join!(ask(Command::Erase(erase)), write) };
        tokio::time::timeout(Duration::from_secs(60), both).await.expect("the write was held up");
    }
}
