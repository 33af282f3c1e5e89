//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tallybook_domain::text::printable;
use tallybook_domain::{Code, Error, Result};

use crate::render::Paint;

/// A long answer is written in pieces of about this size, each read from one snapshot.
const HELD_BYTES_MAX: usize = 256 << 10;

/// Output is held back until it is flushed, so that a command which fails early prints only its
/// error. Flushing blocks for as long as the reader pauses, so no snapshot may be open then.
pub struct Output {
    pub json: bool,
    pub paint: Paint,
    held: Vec<u8>,
    is_broken_pipe: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let paint = Paint(!json && AutoStream::choice(&io::stdout()) != ColorChoice::Never);
        Self { json, paint, held: Vec::new(), is_broken_pipe: false }
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.held.extend_from_slice(text.as_bytes());
        Ok(())
    }

    /// Works like [`Self::text`], for one piece of a long answer. It flushes once enough is
    /// buffered.
    pub fn stream(&mut self, text: &str) -> Result<()> {
        self.text(text)?;
        if self.is_full() { self.flush() } else { Ok(()) }
    }

    /// Whether it is time to flush.
    pub fn is_full(&self) -> bool {
        self.held.len() > HELD_BYTES_MAX
    }

    /// Writes a JSON value, followed by `end`.
    pub fn value(&mut self, value: &impl Serialize, end: &str) -> Result<()> {
        serde_json::to_writer(&mut self.held, value).expect("answers serialise");
        self.text(end)
    }

    /// Writes `value` as JSON if `--json` was given, and otherwise as text.
    pub fn show<T: Serialize>(
        &mut self,
        value: &T,
        text: impl FnOnce(&T, Paint) -> String,
    ) -> Result<()> {
        if self.json { self.value(value, "\n") } else { self.text(&text(value, self.paint)) }
    }

    /// A closed pipe, as after `head`, is not an error, so the command keeps its exit status.
    pub fn flush(&mut self) -> Result<()> {
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(&self.held).and_then(|()| stdout.flush());
        self.held.clear();
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_broken_pipe = true,
            Err(error) => {
                let message = format!("could not write the output: {error}");
                return Err(Error::new(Code::StoreUnavailable, message));
            }
            Ok(()) => {}
        }
        Ok(())
    }

    pub fn is_broken_pipe(&self) -> bool {
        self.is_broken_pipe
    }

    pub fn fail(mut self, error: &Error) {
        self.held.clear();
        let hint = crate::wording::hint(&error.next_step);
        if self.json && self.value(&error.document(&hint), "\n").and_then(|()| self.flush()).is_ok()
        {
            return;
        }
        let label = Paint(true).bad(&format!("error[{}]:", error.code));
        tell(&format!("{label} {}\n  hint: {}", printable(&error.message), printable(&hint)));
    }
}

/// Prints a message for the user on standard error, apart from the command's answer.
pub fn note(message: &str) {
    tell(&format!("{} {}", Paint(true).warn("note:"), printable(message)));
}

/// Returns a callback that takes the entries done and the total. The bar shows only on a terminal,
/// and disappears when the callback is dropped.
pub fn progress_bar(doing: &'static str) -> impl FnMut(u64, u64) {
    let style = ProgressStyle::with_template(
        "{msg} {wide_bar} {human_pos}/{human_len} entries, {eta} left",
    );
    let bar =
        ProgressBar::no_length().with_style(style.expect("a valid template")).with_message(doing);
    move |done, total| {
        if bar.length().is_none() {
            bar.set_length(total);
        }
        bar.set_position(done);
    }
}

fn tell(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}
