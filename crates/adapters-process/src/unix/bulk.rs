//! Passes on a stream that carries a great deal, with fewer copies and wake-ups. Linux only.

use std::io::PipeReader;
use std::os::fd::OwnedFd;

use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, tee};

/// Large pipes draw on a small allowance for each user, so ordinary streams do without.
const AFTER_BYTES: usize = 8 << 20;
const PIPE_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Bulk {
    carried: usize,
}

impl Bulk {
    /// Notes that `bytes` more have been read from `from`.
    pub fn count(&mut self, from: &PipeReader, to: &OwnedFd, bytes: usize) {
        if self.carried < AFTER_BYTES {
            self.carried += bytes;
            if self.carried >= AFTER_BYTES {
                let _ = fcntl_setpipe_size(from, PIPE_BYTES);
                let _ = fcntl_setpipe_size(to, PIPE_BYTES);
            }
        }
    }

    /// Gives up to `bytes` of what waits in `from` to `to` without copying it, and returns how much.
    /// It is still to be read from `from`. `None` leaves the writing to the caller, as when `to` is
    /// no pipe or is closed.
    pub fn share(&self, from: &PipeReader, to: &OwnedFd, bytes: usize) -> Option<usize> {
        (self.carried >= AFTER_BYTES).then(|| tee(from, to, bytes, SpliceFlags::empty()).ok())?
    }
}
