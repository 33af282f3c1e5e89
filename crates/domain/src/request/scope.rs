//! What a token may be allowed to do.

named_enum! {
    /// A permission that a token can have.
    pub enum Scope {
        /// Allows reading everything except raw payloads.
        Read = "read",
        /// Allows writing, and includes `read`.
        Write = "write",
        /// Includes `write`, and lets the caller's records and runs count as observed.
        Host = "host",
        /// Includes `write`, and allows reviewing, deciding and erasing without a session.
        Operator = "operator",
        /// Allows only the reading of raw payloads.
        Raw = "raw",
    }
}

impl Scope {
    pub(crate) fn includes(self, other: Self) -> bool {
        use Scope::*;
        self == other
            || matches!((self, other), (Write | Host | Operator, Read) | (Host | Operator, Write))
    }
}
