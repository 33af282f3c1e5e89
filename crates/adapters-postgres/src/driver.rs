//! The thread that drives a store's connections, so that callers need no I/O driver and may block.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tallybook_ports::StoreError;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::error::Result;

/// How long connections get to close cleanly.
const CLOSING: Duration = Duration::from_millis(200);

pub(crate) struct Driver {
    handle: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Driver {
    pub fn start() -> Result<Self> {
        let failed = |error| StoreError::unavailable("start the PostgreSQL client", error);
        let (stop, stopped) = oneshot::channel();
        let (started, handle) = mpsc::channel();
        let drive = move || match Builder::new_current_thread().enable_all().build() {
            Err(error) => _ = started.send(Err(error)),
            Ok(runtime) => {
                _ = started.send(Ok(runtime.handle().clone()));
                runtime.block_on(async {
                    _ = stopped.await;
                    let began = Instant::now();
                    while runtime.metrics().num_alive_tasks() > 0 && began.elapsed() < CLOSING {
                        tokio::time::sleep(Duration::from_millis(1)).await;
                    }
                });
                runtime.shutdown_background();
            }
        };
        let thread = thread::Builder::new().name("postgres".into()).spawn(drive).map_err(failed)?;
        let handle = handle.recv().map_err(|_| stopped_early())?.map_err(failed)?;
        Ok(Self { handle, running: Some((stop, thread)) })
    }

    /// `work` runs to its end even if the caller stops waiting; its result is then dropped.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.handle.spawn(work).await.map_err(|_| stopped_early())?
    }

    pub fn block_on<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = mpsc::sync_channel(1);
        self.handle.spawn(async move { _ = reply.send(work.await) });
        replied.recv().map_err(|_| stopped_early())?
    }
}

fn stopped_early() -> StoreError {
    StoreError::unavailable("reach PostgreSQL", "the client stopped")
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
