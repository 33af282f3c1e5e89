//! Tokens.

use tallybook_domain::Result;
use tallybook_domain::access::{Permit, Token};
use tallybook_domain::journal::Hash;
use tallybook_domain::request::Scope;

use crate::journal::Entry;
use crate::state::draft::Draft;
use crate::state::{StoredToken, keys};

pub fn create(draft: &mut Draft<'_>, entry: &Entry, name: &str, scopes: &[Scope], hash: Hash) {
    let token =
        Token { name: name.into(), scopes: scopes.into(), created_at: entry.at, revoked_at: None };
    draft.put(keys::token(name), &StoredToken { token, hash });
    draft.put(
        keys::bearer(hash),
        &Permit { caller: format!("token:{name}"), scopes: scopes.into() },
    );
}

pub fn revoke(draft: &mut Draft<'_>, entry: &Entry, name: &str) -> Result<()> {
    if let Some(mut stored) = draft.before.get::<StoredToken>(&keys::token(name))? {
        stored.token.revoked_at = Some(entry.at);
        draft.remove(keys::bearer(stored.hash));
        draft.put(keys::token(name), &stored);
    }
    Ok(())
}
