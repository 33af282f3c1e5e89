//! Async runtimes for threads other than the main one.

use tokio::runtime::{Builder, Runtime};

/// A runtime that runs its futures on the calling thread.
pub fn start() -> Runtime {
    let runtime = Builder::new_current_thread().enable_time().build();
    runtime.expect("the system has descriptors to spare")
}
