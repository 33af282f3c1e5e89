//! Standard input on the runtime's own thread. Tokio hands each read to another thread, which
//! costs more than the rules of a call.

#[cfg(not(unix))]
pub use tokio::io::stdin;
#[cfg(unix)]
pub use unix::stdin;

#[cfg(unix)]
mod unix {
    use std::io;
    use std::os::fd::AsFd;
    use std::pin::Pin;
    use std::task::{Context, Poll, ready};

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::retry_on_intr;
    use tokio::io::{AsyncRead, ReadBuf};
    use tokio::net::unix::pipe::Receiver;

    /// Standard input stays in blocking mode, since other processes share that mode, so it is read
    /// only when data is ready. It is registered for polling at the first wait, because a regular
    /// file cannot be polled and never waits.
    pub struct Stdin(Option<Receiver>);

    pub fn stdin() -> Stdin {
        Stdin(None)
    }

    impl AsyncRead for Stdin {
        fn poll_read(
            mut self: Pin<&mut Self>,
            context: &mut Context,
            buffer: &mut ReadBuf,
        ) -> Poll<io::Result<()>> {
            let (input, at_once) = (io::stdin(), Timespec::default());
            let has_news = || poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&at_once));
            while retry_on_intr(has_news)? == 0 {
                let watched = match &mut self.0 {
                    Some(watched) => watched,
                    none => none.insert(Receiver::from_owned_fd_unchecked(
                        input.as_fd().try_clone_to_owned()?,
                    )?),
                };
                ready!(watched.poll_read_ready(context))?;
                // Returning `WouldBlock` clears the readiness, so the next poll waits for new
                // input.
                _ = watched.try_io(|| Err::<(), _>(io::ErrorKind::WouldBlock.into()));
            }
            let count = retry_on_intr(|| rustix::io::read(&input, buffer.initialize_unfilled()))?;
            buffer.advance(count);
            Poll::Ready(Ok(()))
        }
    }
}
