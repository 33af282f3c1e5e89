//! Copies one of the command's output streams to ours, keeping a capture.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, ioctl_fionread, read, retry_on_intr, write};

use crate::watch::Tap;
use crate::{Options, Stream};

const BUFFER_BYTES: usize = 64 * 1024;

pub(super) struct Relay {
    pub stream: Stream,
    from: PipeReader,
    to: OwnedFd,
    /// Whether another process reads `to`, and so may close it.
    to_process: bool,
    /// This pipe closes when the command has ended.
    ended: PipeReader,
    outlives_reader: bool,
    /// Why nothing more is written to `to`, while the command is left to run on.
    write_error: Option<io::Error>,
    #[cfg(target_os = "linux")]
    bulk: super::bulk::Bulk,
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
pub(super) fn open(ended: &PipeReader, options: &Options) -> io::Result<(Vec<Relay>, Outputs)> {
    let (our_stdout, our_stderr) = (io::stdout(), io::stderr());
    let to = if options.stdout_to_stderr { our_stderr.as_fd() } else { our_stdout.as_fd() };
    let (relay, stdout) = Relay::new(Stream::Stdout, to, ended, options)?;
    let mut relays = vec![relay];
    let (out, err) = (fstat(to)?, fstat(&our_stderr)?);
    let same_file = out.st_ino != 0 && (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    let stderr = if same_file || options.stdout_to_stderr {
        stdout.try_clone()?
    } else {
        let (relay, stderr) = Relay::new(Stream::Stderr, our_stderr, ended, options)?;
        relays.push(relay);
        stderr
    };
    Ok((relays, Outputs { stdout, stderr }))
}

impl Relay {
    fn new(
        stream: Stream,
        to: impl AsFd,
        ended: &PipeReader,
        options: &Options,
    ) -> io::Result<(Self, PipeWriter)> {
        let (from, writer) = io::pipe()?;
        let to = to.as_fd().try_clone_to_owned()?;
        let kind = FileType::from_raw_mode(fstat(&to)?.st_mode);
        let to_process = matches!(kind, FileType::Fifo | FileType::Socket);
        let (ended, outlives_reader) = (ended.try_clone()?, options.outlives_reader);
        Ok((
            Self {
                stream,
                from,
                to,
                to_process,
                ended,
                outlives_reader,
                write_error: None,
                #[cfg(target_os = "linux")]
                bulk: Default::default(),
            },
            writer,
        ))
    }

    /// Returning closes the pipe, so after an error the command's next write meets SIGPIPE.
    pub fn run(mut self, tap: &Tap) -> io::Result<()> {
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            let mut fds = [
                PollFd::new(&self.from, PollFlags::IN),
                PollFd::new(&self.ended, PollFlags::IN),
                PollFd::new(&self.to, PollFlags::empty()),
            ];
            let watched = if self.to_process && !self.outlives_reader { 3 } else { 2 };
            retry_on_intr(|| poll(&mut fds[..watched], None))?;
            let [readable, ended, reader_left] = fds.map(|fd| !fd.revents().is_empty());
            if ended {
                return self.drain(&mut buffer, tap);
            }
            if readable && self.copy(&mut buffer, tap)? == 0 || reader_left {
                return self.write_error.map_or(Ok(()), Err);
            }
        }
    }

    /// All that the command wrote is in the pipe by now. Taking exactly that much ends even if a
    /// process in the background writes on for ever.
    fn drain(mut self, buffer: &mut [u8], tap: &Tap) -> io::Result<()> {
        let mut left = ioctl_fionread(&self.from)? as usize;
        while left > 0 {
            match self.copy(&mut buffer[..left.min(BUFFER_BYTES)], tap)? {
                0 => break,
                count => left -= count,
            }
        }
        let passed_on = self.write_error.take().map_or(Ok(()), Err);
        let mut fds = [PollFd::new(&self.from, PollFlags::IN)];
        retry_on_intr(|| poll(&mut fds, Some(&Timespec::default())))?;
        if !fds[0].revents().contains(PollFlags::HUP) || ioctl_fionread(&self.from)? > 0 {
            self.hand_over_to_cat();
        }
        passed_on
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

    fn copy(&mut self, buffer: &mut [u8], tap: &Tap) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        if self.write_error.is_none()
            && let Some(count) = self.bulk.share(&self.from, &self.to, buffer.len())
        {
            io::Read::read_exact(&mut self.from, &mut buffer[..count])?;
            tap.push(&buffer[..count]);
            return Ok(count);
        }
        let count = retry_on_intr(|| read(&self.from, &mut *buffer))?;
        #[cfg(target_os = "linux")]
        self.bulk.count(&self.from, &self.to, count);
        tap.push(&buffer[..count]);
        if self.write_error.is_none() {
            match self.pass_on(&buffer[..count]) {
                Err(error) if self.outlives_reader => self.write_error = Some(error),
                passed_on => passed_on?,
            }
        }
        Ok(count)
    }

    fn pass_on(&self, mut rest: &[u8]) -> io::Result<()> {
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
        Ok(())
    }
}
