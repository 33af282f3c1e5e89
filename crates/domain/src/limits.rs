//! The limits on what a request may hold, and the checks that apply them.

use crate::{Code, Error, Result, text};

/// The longest idempotency key, in characters.
pub const KEY_CHARS_MAX: usize = 255;
/// The longest name of an agent, role, label or the like, in characters.
pub const IDENTIFIER_CHARS_MAX: usize = 128;
/// The longest title, in characters.
pub const TITLE_CHARS_MAX: usize = 1_000;
pub(crate) const CHECK_CHARS_MAX: usize = 1_000;
/// The largest body, in bytes.
pub const BODY_BYTES_MAX: usize = 1 << 20;
/// The greatest number of items in one list of a request.
pub const LIST_ITEMS_MAX: usize = 1_000;
/// The largest raw payload that is accepted, in bytes. At most 64 KiB of a payload is stored.
pub const PAYLOAD_BYTES_MAX: usize = 64 << 20;
pub(crate) const RAW_BYTES_MAX: usize = 64 << 10;

/// Makes the error for a value that exceeds a limit of whole MiB. `what` names the value.
pub fn too_large(what: &str, bytes_max: usize) -> Error {
    exceeded(what, bytes_max >> 20, "MiB")
}

/// Makes the error for a value that exceeds `limit`, counted in `units`. `what` names the value.
pub fn exceeded(what: &str, limit: usize, units: &str) -> Error {
    Error::new(Code::LimitExceeded, format!("{what} is past the limit of {limit} {units}"))
}

/// Returns the canonical form of one line of text, or an error if it is blank or too long.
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
