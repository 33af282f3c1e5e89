//! Async runtimes, each on one thread.

use tokio::runtime::{Builder, Runtime};

/// A runtime that runs its futures on the calling thread.
pub fn start() -> Runtime {
    let runtime = Builder::new_current_thread().enable_time().build();
    runtime.expect("the system has descriptors to spare")
}

/// Runs `work` on another thread, and waits for it. Work that blocks on a runtime of its own needs
/// this, because it cannot do so on a thread that is inside one already.
pub fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let ended = std::thread::scope(|scope| scope.spawn(work).join());
    ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
