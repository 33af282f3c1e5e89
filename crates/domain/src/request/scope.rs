//! What a token may be allowed to do.

named_enum! {
    pub enum Scope {
        Read = "read",
        /// Includes `read`.
        Write = "write",
        /// `write`, and its records and runs count as observed.
        Host = "host",
        /// `write`, and may review, decide and erase with no session.
        Operator = "operator",
        /// Only the reading of raw.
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
