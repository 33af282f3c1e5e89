//! Giving out and revoking tokens.

use tallybook_domain::request::CreateToken;
use tallybook_domain::{Error, NextStep, Result};

use super::context::{DecisionContext, Draft};
use crate::journal::Fact;
use crate::state::{StoredToken, keys};

/// A revoked name may be used again, which is how a token is rotated: its sessions carry on.
pub fn create(context: &DecisionContext<'_>, create: CreateToken) -> Result<Draft> {
    context.actor.require_operator("create a token")?;
    let CreateToken { name, scopes, hash } = create;
    if is_live(context, &name)? {
        return Err(Error::invalid(format!("there is already a token `{name}`"))
            .next(NextStep::ReplaceToken));
    }
    Ok(context.draft(Fact::TokenCreated { name, scopes, hash }))
}

pub fn revoke(context: &DecisionContext<'_>, name: String) -> Result<Draft> {
    context.actor.require_operator("revoke a token")?;
    if !is_live(context, &name)? {
        let message = format!("there is no live token `{name}`");
        return Err(Error::not_found(message).next(NextStep::ListTokens));
    }
    Ok(context.draft(Fact::TokenRevoked { name }))
}

fn is_live(context: &DecisionContext<'_>, name: &str) -> Result<bool> {
    let stored: Option<StoredToken> = context.state.get(&keys::token(name))?;
    Ok(stored.is_some_and(|it| it.token.revoked_at.is_none()))
}
