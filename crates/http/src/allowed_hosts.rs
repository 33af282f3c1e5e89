//! The checks of the `Host` and `Origin` headers.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use tallybook_domain::{Error, Result};

/// The host names that this server answers to. Any other name may be a DNS rebinding attack.
pub(crate) struct AllowedHosts {
    only_loopback: bool,
    names: Vec<String>,
}

impl AllowedHosts {
    pub fn new(listen: IpAddr, names: Vec<String>) -> Self {
        Self { only_loopback: listen.is_loopback(), names }
    }

    pub fn check(&self, headers: &HeaderMap) -> Result<()> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(HOST).unwrap_or_default();
        if !host.parse().is_ok_and(|host| self.is_own(&host) || self.is_named(&host)) {
            return Err(Error::invalid("the `Host` header does not name this server")
                .hint("To serve under that name, start it with `--allow-host NAME`."));
        }
        // A proxy may have put our address in `Host`; the page's origin is then a listed name.
        let is_ours = |(_, origin): (_, &str)| {
            let host_is_named = host.parse().is_ok_and(|host| self.is_named(&host));
            let is_proxy = |origin: Authority| origin.port().is_none() && self.is_named(&origin);
            origin.eq_ignore_ascii_case(host)
                || (!host_is_named && origin.parse().is_ok_and(is_proxy))
        };
        if text(ORIGIN).is_some_and(|origin| !origin.split_once("://").is_some_and(is_ours)) {
            return Err(Error::invalid("the request comes from another site's page")
                .hint("Only the panel's own pages may call this server from a browser."));
        }
        Ok(())
    }

    fn is_own(&self, authority: &Authority) -> bool {
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !self.only_loopback,
            Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
        }
    }

    fn is_named(&self, authority: &Authority) -> bool {
        self.names.iter().any(|name| name.eq_ignore_ascii_case(authority.host()))
    }
}
