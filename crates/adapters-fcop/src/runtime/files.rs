//! Finds the files of the runtime's stores, and reads them within limits.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tallybook_domain::diagnostic::Problem;

use super::row::Row;
use crate::error::FileError;

const LINE_MIB_MAX: u64 = 16;
const FILE_MIB_MAX: u64 = 256;
/// How many errors are listed for one file. Further errors are only counted.
const FLAWS_MAX: usize = 100;

/// The path of a file or folder of the runtime's stores, which may not exist.
#[derive(Clone)]
pub(crate) struct StorePath {
    real: PathBuf,
    /// The canonical folder that no link may leave.
    bound: PathBuf,
    /// The path as it is shown to the user, with forward slashes.
    pub path: String,
}

impl StorePath {
    /// `folder` must be canonical.
    pub fn top(folder: &Path, path: &str) -> Self {
        Self { real: folder.into(), bound: folder.into(), path: path.into() }
    }

    /// Returns the `fcop/` and `.codeflowmu/` folders, given the canonical path of the project or
    /// of its `fcop/` folder.
    pub fn roots(named: &Path) -> (Self, Self) {
        let top = Self::top(named, "");
        let (fcop, runtime) = (top.join("fcop"), top.join(".codeflowmu"));
        match named.parent() {
            _ if fcop.exists() => (fcop, runtime),
            Some(parent) if named.ends_with("fcop") => {
                (Self { bound: parent.into(), ..top }, Self::top(parent, "..").join(".codeflowmu"))
            }
            _ if top.join("_lifecycle").exists() => (top, runtime),
            _ => (fcop, runtime),
        }
    }

    pub fn join(&self, name: &str) -> Self {
        let path = if self.path.is_empty() { name.into() } else { format!("{}/{name}", self.path) };
        Self { real: self.real.join(name), bound: self.bound.clone(), path }
    }

    /// A path behind a broken link or an unreadable folder counts as existing, so that reading it
    /// reports an error.
    pub fn exists(&self) -> bool {
        let absent = [ErrorKind::NotFound, ErrorKind::NotADirectory];
        match self.real.symlink_metadata() {
            Err(cause) if absent.contains(&cause.kind()) => (self.real.ancestors())
                .take_while(|folder| *folder != self.bound)
                .any(|folder| folder.is_symlink() && !folder.exists()),
            _ => true,
        }
    }

    pub fn at_line(&self, line: usize) -> String {
        format!("{}:{line}", self.path)
    }

    fn resolve(&self) -> Result<PathBuf, FileError> {
        let real = self.real.canonicalize().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound if self.exists() => io::Error::other("the link is broken"),
            _ => cause,
        })?;
        if real.starts_with(&self.bound) { Ok(real) } else { Err(FileError::LinkLeavesProject) }
    }

    /// Lists, in order, the entries whose names begin with `start` and end with `end`. A missing
    /// folder has no entries.
    pub fn list(&self, start: &str, end: &str) -> Result<Vec<Self>, FileError> {
        if !self.exists() {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for entry in fs::read_dir(self.resolve()?)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let folded = name.to_ascii_lowercase();
            if folded.starts_with(start) && folded.ends_with(end) && !name.starts_with('.') {
                found.push(Self { real: entry.path(), ..self.join(&name) });
            }
        }
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// Opens the file as UTF-8. Bytes that are appended after the opening are not read.
    fn open(&self) -> Result<impl Read + use<>, FileError> {
        let real = self.resolve()?;
        let metadata = real.metadata()?;
        if !metadata.is_file() {
            return Err(FileError::NotAFile);
        }
        let file = File::open(real)?.take(metadata.len());
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
    }

    pub fn text(&self) -> Result<String, FileError> {
        let (file, mut bytes) = (self.open()?, Vec::new());
        if self.real.metadata()?.len() > FILE_MIB_MAX << 20 {
            return Err(FileError::TooLarge("file", FILE_MIB_MAX));
        }
        BufReader::new(file).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Hands `each` every object of a JSON Lines file with its line number, holding one line at a
    /// time. A last line that is still being written is passed over.
    pub fn rows(
        &self,
        problems: &mut Vec<Problem>,
        mut each: impl FnMut(&Row, usize) -> Result<(), FileError>,
    ) {
        let mut flaws = 0;
        let mut note = |flaw: FileError| {
            flaws += 1;
            problems.extend((flaws <= FLAWS_MAX).then(|| flaw.at(&self.path)));
        };
        let read = self.lines(|bytes, line| {
            let parsed = bytes.ok_or(FileError::LineTooLong(line, LINE_MIB_MAX));
            parsed.and_then(|bytes| objects(bytes, line, &mut each)).unwrap_or_else(&mut note);
        });
        problems.extend(read.err().map(|flaw| flaw.at(&self.path)));
        if flaws > FLAWS_MAX {
            problems.push(FileError::MoreLines(flaws - FLAWS_MAX).at(&self.path));
        }
    }

    /// `each` gets `None` for a line that is too long.
    fn lines(&self, mut each: impl FnMut(Option<&[u8]>, usize)) -> Result<(), FileError> {
        const BYTES_MAX: u64 = LINE_MIB_MAX << 20;
        let mut reader = BufReader::with_capacity(1 << 16, self.open()?);
        let mut bytes = Vec::new();
        for line in 1.. {
            bytes.clear();
            if (&mut reader).take(BYTES_MAX + 2).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let ended = bytes.ends_with(b"\n");
            let line_end = usize::from(ended) + usize::from(bytes.ends_with(b"\r\n"));
            let fits = (bytes.len() - line_end) as u64 <= BYTES_MAX;
            if !fits && !ended {
                reader.skip_until(b'\n')?;
            }
            each(fits.then_some(&bytes[..]), line);
        }
        Ok(())
    }
}

fn objects(
    bytes: &[u8],
    line: usize,
    each: &mut impl FnMut(&Row, usize) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let text = String::from_utf8_lossy(bytes);
    // Files that were joined keep their byte order marks.
    for row in serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter() {
        match row {
            Ok(row) => each(&row, line)?,
            Err(error) if error.is_eof() && !text.ends_with('\n') => break,
            Err(_) => return Err(not_an_object(line)),
        }
    }
    Ok(())
}

pub(crate) fn not_an_object(line: usize) -> FileError {
    FileError::Syntax { line, cause: "expected a JSON object".into() }
}
