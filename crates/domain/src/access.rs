//! Tokens, by which a server knows its callers. The ledger keeps only their hashes.

use serde::{Deserialize, Serialize};

use crate::journal::Hash;
use crate::request::{Command, Origin, Scope};
use crate::session::{EvidenceSource, Sessionless};
use crate::time::Timestamp;
use crate::{Code, Error, Result};

/// A new token's secret. It has 256 random bits, so a plain hash of it is safe to store.
pub fn secret(seed: [u8; 32]) -> String {
    format!("tb_{}", Hash::of(&seed))
}

pub fn hash_of(secret: &str) -> Hash {
    Hash::of(secret.as_bytes())
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// Who a request comes from, and what it may do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permit {
    pub caller: String,
    pub scopes: Vec<Scope>,
}

impl Permit {
    pub fn allows(&self, scope: Scope) -> bool {
        self.scopes.iter().any(|held| held.includes(scope))
    }

    pub fn require(&self, scope: Scope) -> Result<()> {
        let message = || format!("this needs a token with the scope `{scope}`");
        let refusal = || Error::new(Code::InsufficientScope, message()).detail("scope", scope);
        self.allows(scope).then_some(()).ok_or_else(refusal)
    }

    /// Checks the scope, and makes `origin` this caller's. A client may ask for less trust than
    /// its token has, as an agent's shell does, and never gets more.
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
