//! The tokens and cookies that this server has seen, and the caller that each stands for.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use tallybook_app::OsEntropy;
use tallybook_domain::access::{Permit, hash_of};
use tallybook_domain::journal::Hash;
use tallybook_domain::{Code, Error};
use tallybook_ports::Entropy;

#[derive(Debug, Clone)]
pub(crate) struct Caller {
    /// The hash of a stored token, or `None` for the sign-in link's token, which is not stored.
    pub token: Option<Hash>,
    pub permit: Permit,
}

/// The caches of permits and cookies. Each holds at most one entry for each token that the ledger
/// has accepted.
pub(crate) struct Credentials {
    pub link: (Hash, Permit),
    pub remembered: Mutex<HashMap<[u8; 32], (Permit, Instant)>>,
    /// Maps the hash of a cookie to the hash of its token. Browsers send a cookie to every port of
    /// a host, so the cookie must not be the token itself.
    cookies: Mutex<HashMap<[u8; 32], Hash>>,
    cookie_name: String,
    cookie_salt: [u8; 32],
}

impl Credentials {
    pub fn new(link_token: &str, link_permit: Permit, port: u16) -> Self {
        Self {
            link: (hash_of(link_token), link_permit),
            remembered: Mutex::default(),
            cookies: Mutex::default(),
            cookie_name: format!("tallybook_{port}"),
            cookie_salt: OsEntropy.seed(),
        }
    }

    /// Forgets a token that the ledger has refused.
    pub fn forget_if_refused(&self, caller: &Caller, error: &Error) {
        if let (Code::Unauthorized, Some(token)) = (error.code, caller.token) {
            lock(&self.remembered).remove(&token.0);
        }
    }

    pub fn new_cookie(&self, token: Hash) -> String {
        let value = Hash::of(&[self.cookie_salt, token.0].concat()).to_string();
        lock(&self.cookies).insert(hash_of(&value).0, token);
        format!("{}={value}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name)
    }

    pub fn token_of_cookie(&self, headers: &HeaderMap) -> Option<Hash> {
        let lines =
            headers.get_all(COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        let pairs =
            lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
        let mut ours = pairs.filter(|(name, _)| *name == self.cookie_name);
        ours.find_map(|(_, value)| lock(&self.cookies).get(&hash_of(value).0).copied())
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
