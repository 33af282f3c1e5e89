//! Tokens, which identify a server's callers. The ledger stores only the hash of a token's secret.

use serde::{Deserialize, Serialize};

use crate::journal::Hash;
use crate::request::{Command, Origin, Scope};
use crate::session::{EvidenceSource, Sessionless};
use crate::time::Timestamp;
use crate::{Code, Error, Result};

/// Derives a token's secret from 256 random bits, enough that a plain hash of it is safe to store.
pub fn secret(seed: [u8; 32]) -> String {
    format!("tb_{}", Hash::of(&seed))
}

/// Returns the hash under which the ledger stores a token.
pub fn hash_of(secret: &str) -> Hash {
    Hash::of(secret.as_bytes())
}

/// An access token as it is listed, without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// The name that the operator gave the token.
    pub name: String,
    /// What the token allows.
    pub scopes: Vec<Scope>,
    /// When the token was created.
    pub created_at: Timestamp,
    /// When the token was revoked, or `None` while it is valid.
    pub revoked_at: Option<Timestamp>,
}

/// The authenticated caller of a request, and what that caller may do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permit {
    /// The name under which the caller's writes are recorded.
    pub caller: String,
    /// The scopes that the caller was granted.
    pub scopes: Vec<Scope>,
}

impl Permit {
    /// Returns whether any granted scope includes `scope`.
    pub fn allows(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|held| held.includes(scope))
    }

    /// Fails with `insufficient_scope` unless a granted scope includes `scope`.
    pub fn require(&self, scope: Scope) -> Result<()> {
        let message = || format!("this needs a token with the scope `{scope}`");
        let refusal = || Error::new(Code::InsufficientScope, message()).detail("scope", scope);
        self.allows(scope).then_some(()).ok_or_else(refusal)
    }

    /// Checks that the caller may send `command`, and limits `origin` to the trust that the token
    /// grants. A client may ask for less trust than its token has, but never gets more.
    pub fn admit(&self, origin: &mut Origin, command: &Command) -> Result<()> {
        let local = || {
            Error::new(Code::InsufficientScope, "no token may do this")
                .hint("Run it where the store is.")
        };
        let needed = command.scope().ok_or_else(local)?;
        self.require(needed)?;
        let may_operate = needed == Scope::Raw || self.allows(Scope::Operator);
        if !may_operate || origin.sessionless != Sessionless::OperatorCommand {
            origin.sessionless = Sessionless::ApiClient;
        }
        origin.sees_runs &= self.allows(Scope::Host);
        let observed = self.allows(Scope::Host) && origin.records_as.is_observed();
        origin.records_as =
            if observed { EvidenceSource::SdkToolCall } else { EvidenceSource::SelfReported };
        origin.caller.clone_from(&self.caller);
        Ok(())
    }
}
