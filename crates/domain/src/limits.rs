//! The limits on what a request may hold, and the checks that apply them.

use crate::{Code, Error, Result, text};

pub const KEY_CHARS_MAX: usize = 255;
pub const IDENTIFIER_CHARS_MAX: usize = 128;
pub const TITLE_CHARS_MAX: usize = 1_000;
pub(crate) const CHECK_CHARS_MAX: usize = 1_000;
pub const BODY_BYTES_MAX: usize = 1 << 20;
pub const LIST_ITEMS_MAX: usize = 1_000;
pub const PAYLOAD_BYTES_MAX: usize = 64 << 20;
pub(crate) const RAW_BYTES_MAX: usize = 64 << 10;

/// The refusal for `what` being larger than a limit of whole MiB.
pub fn too_large(what: &str, bytes_max: usize) -> Error {
    exceeded(what, bytes_max >> 20, "MiB")
}

/// The refusal for `what` being past `limit`, counted in `units`.
pub fn exceeded(what: &str, limit: usize, units: &str) -> Error {
    Error::new(Code::LimitExceeded, format!("{what} is past the limit of {limit} {units}"))
}

/// The canonical form of one line of text, which must not be blank or too long.
pub fn line(what: &str, value: &str, chars_max: usize) -> Result<String> {
    let value = text::canonical(value).trim().to_owned();
    if value.is_empty() {
        return Err(Error::invalid(format!("{what} is empty")));
    }
    if value.chars().count() > chars_max {
        return Err(exceeded(what, chars_max, "characters"));
    }
    Ok(value)
}
