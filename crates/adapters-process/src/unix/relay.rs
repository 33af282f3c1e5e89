//! Copies one of the command's output streams to ours, keeping a capture.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, ioctl_fionread, read, retry_on_intr, write};

use crate::watch::SharedCapture;

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) struct Relay {
    from: PipeReader,
    to: OwnedFd,
    /// Whether another process reads `to`, and so may close it.
    to_process: bool,
    /// This pipe closes when the command has ended.
    ended: PipeReader,
}

/// The writing ends of the relays' pipes.
pub(super) struct Outputs {
    stdout: PipeWriter,
    stderr: PipeWriter,
}

impl Outputs {
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.stdout(self.stdout.try_clone()?).stderr(self.stderr.try_clone()?).spawn()
    }
}

/// Makes the command's output pipes. Returns the relay of stdout, then any of stderr.
pub(super) fn open(ended: &PipeReader) -> io::Result<(Vec<Relay>, Outputs)> {
    let (relay, stdout) = Relay::new(io::stdout(), ended)?;
    let mut relays = vec![relay];
    let (out, err) = (fstat(io::stdout())?, fstat(io::stderr())?);
    let stderr = if out.st_ino != 0 && (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino) {
        stdout.try_clone()?
    } else {
        let (relay, stderr) = Relay::new(io::stderr(), ended)?;
        relays.push(relay);
        stderr
    };
    Ok((relays, Outputs { stdout, stderr }))
}

impl Relay {
    fn new(to: impl AsFd, ended: &PipeReader) -> io::Result<(Self, PipeWriter)> {
        let (from, writer) = io::pipe()?;
        let to = to.as_fd().try_clone_to_owned()?;
        let kind = FileType::from_raw_mode(fstat(&to)?.st_mode);
        let to_process = matches!(kind, FileType::Fifo | FileType::Socket);
        Ok((Self { from, to, to_process, ended: ended.try_clone()? }, writer))
    }

    /// Returning closes the pipe, so after an error the command's next write meets SIGPIPE.
    pub fn run(self, capture: &SharedCapture) -> io::Result<()> {
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            let mut fds = [
                PollFd::new(&self.from, PollFlags::IN),
                PollFd::new(&self.ended, PollFlags::IN),
                PollFd::new(&self.to, PollFlags::empty()),
            ];
            let watched = if self.to_process { 3 } else { 2 };
            retry_on_intr(|| poll(&mut fds[..watched], None))?;
            let [readable, ended, reader_left] = fds.map(|fd| !fd.revents().is_empty());
            if ended {
                return self.drain(&mut buffer, capture);
            }
            if readable && self.copy(&mut buffer, capture)? == 0 || reader_left {
                return Ok(());
            }
        }
    }

    /// All that the command wrote is in the pipe by now. Taking exactly that much ends even if a
    /// process in the background writes on for ever.
    fn drain(self, buffer: &mut [u8], capture: &SharedCapture) -> io::Result<()> {
        let mut left = ioctl_fionread(&self.from)? as usize;
        while left > 0 {
            match self.copy(&mut buffer[..left.min(BUFFER_BYTES)], capture)? {
                0 => break,
                count => left -= count,
            }
        }
        let mut fds = [PollFd::new(&self.from, PollFlags::IN)];
        retry_on_intr(|| poll(&mut fds, Some(&Timespec::default())))?;
        if !fds[0].revents().contains(PollFlags::HUP) || ioctl_fionread(&self.from)? > 0 {
            self.hand_over_to_cat();
        }
        Ok(())
    }

    /// The command has left a process that still holds its output, such as `tee` or a server.
    /// `cat` takes over the copying, so that this process can end. If the reader leaves, the rest
    /// is discarded, since a server would die of SIGPIPE at its next log line.
    fn hand_over_to_cat(self) {
        let mut cat = Command::new(super::SHELL);
        cat.args(["-c", "command -p cat || { exec >/dev/null; command -p cat; }"]);
        cat.stdin(self.from).stdout(self.to).stderr(Stdio::null());
        let _ = cat.current_dir("/").process_group(0).spawn();
    }

    fn copy(&self, buffer: &mut [u8], capture: &SharedCapture) -> io::Result<usize> {
        let count = retry_on_intr(|| read(&self.from, &mut *buffer))?;
        let mut rest = &buffer[..count];
        capture.lock().push(rest);
        while !rest.is_empty() {
            match retry_on_intr(|| write(&self.to, rest)) {
                Ok(written) => rest = &rest[written..],
                // Whoever shares the stream may have made it non-blocking.
                Err(Errno::AGAIN) => {
                    retry_on_intr(|| poll(&mut [PollFd::new(&self.to, PollFlags::OUT)], None))?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(count)
    }
}
