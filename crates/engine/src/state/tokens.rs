//! Looking tokens up.

use serde::{Deserialize, Serialize};
use tallybook_domain::access::{Permit, Token};
use tallybook_domain::journal::Hash;
use tallybook_domain::state::Order;
use tallybook_domain::{Code, Error, Result};

use super::{State, keys};

/// The row of a token's name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredToken {
    pub token: Token,
    pub hash: Hash,
}

impl State<'_> {
    /// Every token, revoked or not, by name.
    pub fn tokens(self) -> Result<Vec<Token>> {
        let stored = self.list(keys::TOKENS, Order::Ascending).values();
        stored.map(|it| it.map(|it: StoredToken| it.token)).collect()
    }

    /// What the token with this hash may do. It is `unauthorized` if it is unknown or revoked.
    pub fn permit(self, token: Hash) -> Result<Permit> {
        let unknown = || Error::new(Code::Unauthorized, "the token is not known, or was revoked");
        self.get(&keys::bearer(token))?.ok_or_else(unknown)
    }
}
