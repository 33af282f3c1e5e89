//! Files and standard input that users hand to a command.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;
use serde_json::error::Category;
use tallybook_domain::{Code, Error, Result, limits};

/// Opens a file, or standard input if the path is `-`.
fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == Path::new("-") {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| unreadable(path, error))?))
}

/// A file of any length, in UTF-8 or, with a BOM, UTF-16.
pub fn lines(path: &Path) -> Result<impl BufRead> {
    let text =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(open(path)?);
    Ok(BufReader::with_capacity(64 << 10, text))
}

/// The text of a file of at most `bytes_max` bytes, in UTF-8 or, with a BOM, UTF-16.
pub fn read_text(what: &str, path: &Path, bytes_max: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = open(path)?.take(bytes_max as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| unreadable(path, error))? > bytes_max {
        return Err(limits::too_large(what, bytes_max));
    }
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let message = format!("{} is not valid {}", path.display(), encoding.name());
        return Err(Error::invalid(message).hint("Save it as UTF-8."));
    }
    Ok(text.into_owned())
}

/// A JSON file of at most `bytes_max` bytes, parsed as it is read.
pub fn read_json<T: DeserializeOwned>(what: &str, path: &Path, bytes_max: usize) -> Result<T> {
    let mut bounded = lines(path)?.take(bytes_max as u64 + 1);
    let parsed = serde_json::from_reader(&mut bounded);
    if bounded.limit() == 0 {
        return Err(limits::too_large(what, bytes_max));
    }
    parsed.map_err(|error| {
        let fault = match error.classify() {
            Category::Io => return unreadable(path, error.into()),
            Category::Data => "has the wrong shape",
            Category::Syntax | Category::Eof => "is not valid JSON",
        };
        Error::invalid(format!("{what} {fault}: {error}"))
            .hint("Correct it at that place.")
            .caused_by(error)
    })
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    let code =
        if error.kind() == ErrorKind::NotFound { Code::NotFound } else { Code::InvalidInput };
    Error::new(code, format!("could not read {}: {error}", path.display()))
        .hint("Check the path; `-` reads standard input.")
        .caused_by(error)
}
