//! The tokens that this server has seen, the caller that each stands for, and their cookies.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::header::COOKIE;
use tallybook_domain::access::{Permit, hash_of};
use tallybook_domain::journal::Hash;
use tallybook_domain::{Code, Error};

#[derive(Debug, Clone)]
pub(crate) struct Caller {
    /// The hash of a stored token, or `None` for the sign-in link's token, which is not stored.
    pub token: Option<Hash>,
    pub permit: Permit,
}

pub(crate) struct Credentials {
    pub link: (Hash, Permit),
    /// A cache, with at most one entry for each token that the ledger has accepted.
    pub remembered: Mutex<HashMap<[u8; 32], (Permit, Instant)>>,
    cookie_name: String,
    cookie_key: [u8; 32],
}

impl Credentials {
    pub fn new(link_token: &str, link_permit: Permit, port: u16, cookie_key: [u8; 32]) -> Self {
        Self {
            link: (hash_of(link_token), link_permit),
            remembered: Mutex::default(),
            cookie_name: format!("tallybook_{port}"),
            cookie_key,
        }
    }

    /// Forgets a token that the ledger has refused.
    pub fn forget_if_refused(&self, caller: &Caller, error: &Error) {
        if let (Code::Unauthorized, Some(token)) = (error.code, caller.token) {
            lock(&self.remembered).remove(&token.0);
        }
    }

    /// Browsers send a cookie to every port of a host, so it must not be the token itself. Exports
    /// hold the token's hash, so the hash counts only with this server's seal.
    ///
    /// `Lax` lets a link from another site open a page. No `GET` writes, and a write needs our own
    /// `Origin`.
    pub fn new_cookie(&self, token: Hash) -> String {
        format!("{}={token}.{}; Path=/; HttpOnly; SameSite=Lax", self.cookie_name, self.seal(token))
    }

    /// The values of the cookies that have this server's name, whoever made them.
    pub fn cookies<'a>(&'a self, headers: &'a HeaderMap) -> impl Iterator<Item = &'a str> {
        let lines =
            headers.get_all(COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        let pairs =
            lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
        pairs.filter(|(name, _)| *name == self.cookie_name).map(|(_, value)| value)
    }

    pub fn token_of_cookie(&self, headers: &HeaderMap) -> Option<Hash> {
        self.cookies(headers).find_map(|value| {
            let (token, seal) = value.split_once('.')?;
            let token = token.parse().ok()?;
            // Hashes are compared, so that the time taken tells nothing of the right seal.
            (hash_of(seal) == hash_of(&self.seal(token))).then_some(token)
        })
    }

    /// BLAKE3 admits no length extension, so a hash that starts with a key is a MAC.
    fn seal(&self, token: Hash) -> String {
        Hash::of(&[self.cookie_key, token.0].concat()).to_string()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
