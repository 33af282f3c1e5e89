//! JSON over HTTP, tried again until there is an answer.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tallybook_domain::{Code, Error, Result};
use tallybook_wire::problem;
use ureq::Agent;
use ureq::http::{StatusCode, Uri};
use ureq::tls::{Certificate, TlsConfig};

const REPLY_BYTES_MAX: u64 = 512 << 20;
const GIVE_UP_POLL: Duration = Duration::from_millis(50);
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// A server, and the token for it.
#[derive(Clone)]
pub struct Address {
    url: String,
    token: String,
    is_loopback: bool,
}

impl Address {
    /// Plain HTTP shows the token to the network, so beyond this machine it needs `allow_http`.
    pub fn new(url: &str, token: &str, allow_http: bool) -> Result<Self> {
        let (url, token) = (url.trim().trim_end_matches('/'), token.trim());
        let uri = url.parse::<Uri>().ok().filter(|uri| uri.query().is_none() && !url.contains('@'));
        let parts = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.host()));
        let Some((scheme @ ("http" | "https"), host)) = parts else {
            return Err(Error::invalid("TALLYBOOK_URL is not a server's address")
                .hint("Give one such as https://ledger.example.com, with no user or query."));
        };
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_loopback =
            host.eq_ignore_ascii_case("localhost") || ip.is_ok_and(|ip| ip.is_loopback());
        if scheme == "http" && !is_loopback && !allow_http {
            return Err(Error::invalid(format!("{url} would get the token unencrypted"))
                .hint("Use https or, on a network that you trust, set TALLYBOOK_ALLOW_HTTP=1."));
        }
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::new(
                Code::Unauthorized,
                "TALLYBOOK_URL is set, and TALLYBOOK_TOKEN holds no token",
            ));
        }
        Ok(Self { url: url.into(), token: token.into(), is_loopback })
    }

    /// Returns a digest that identifies this server and token, and reveals neither.
    pub fn fingerprint(&self) -> String {
        format!(
            "{:.16}",
            tallybook_domain::journal::Hash::of(format!("{} {}", self.url, self.token).as_bytes())
        )
    }
}

#[derive(Debug, Clone, Copy)]
pub struct RetryPolicy {
    /// The time limit of each attempt.
    pub timeout: Duration,
    /// How many times to retry. Each pause is twice as long as the previous one.
    pub retries: u32,
}

impl RetryPolicy {
    /// The default policy, which outlasts a server's restart or its wait for the store.
    pub const DEFAULT: Self = Self { timeout: Duration::from_secs(30), retries: 6 };
}

/// A condition that takes how long a request has waited, and returns true to stop waiting.
pub trait GiveUp: Fn(Duration) -> bool + Send + Sync + 'static {}

impl<F: Fn(Duration) -> bool + Send + Sync + 'static> GiveUp for F {}

pub struct Connection {
    endpoint: Endpoint,
    give_up: Option<Box<dyn GiveUp>>,
    retries: u32,
}

impl Connection {
    pub fn new(address: &Address, retry_policy: RetryPolicy) -> Self {
        // A redirect could carry a request, or its token, somewhere else.
        let mut config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
        config = config.timeout_global(Some(retry_policy.timeout));
        if address.is_loopback {
            config = config.proxy(None);
        }
        if address.url.starts_with("https") {
            config = config.tls_config(system_trust());
        }
        let endpoint = Endpoint { agent: config.build().into(), address: address.clone() };
        Self { endpoint, give_up: None, retries: retry_policy.retries }
    }

    pub fn giving_up_when(self, condition: impl GiveUp) -> Self {
        Self { give_up: Some(Box::new(condition)), ..self }
    }

    /// The request must be safe to repeat: a read, or a write with an idempotency key.
    pub fn post<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        let body = serde_json::to_vec(body).expect("requests serialise");
        let mut pauses = (0..self.retries).map(|retry| FIRST_PAUSE * (1 << retry));
        let (started, mut pause) = (Instant::now(), Duration::ZERO);
        loop {
            let reply = match &self.give_up {
                Some(give_up) => {
                    self.exchange_unless(|| give_up(started.elapsed()), pause, route, &body)?
                }
                None => {
                    thread::sleep(pause);
                    self.endpoint.exchange(route, &body)
                }
            };
            match (reply.and_then(|reply| self.endpoint.decode(reply)), pauses.next()) {
                (Err(failure), Some(next)) if failure.code == Code::StoreUnavailable => {
                    pause = next
                }
                (answer, _) => return answer,
            }
        }
    }

    /// Makes one attempt after `pause`. The outer error means that `give_up` ended the wait. A
    /// blocked socket cannot be interrupted, so the attempt runs on its own thread, which is left
    /// to time out.
    fn exchange_unless(
        &self,
        give_up: impl Fn() -> bool,
        pause: Duration,
        route: &str,
        body: &[u8],
    ) -> Result<Result<Reply>> {
        let abandoned = || self.endpoint.unreachable(&"the wait was given up");
        let go_on = || if give_up() { Err(abandoned()) } else { Ok(()) };
        let resume_at = Instant::now() + pause;
        while go_on().map(|()| Instant::now() < resume_at)? {
            thread::sleep(GIVE_UP_POLL);
        }
        let (endpoint, route, body) = (self.endpoint.clone(), route.to_owned(), body.to_vec());
        let (tell, told) = mpsc::channel();
        thread::spawn(move || _ = tell.send(endpoint.exchange(&route, &body)));
        loop {
            match told.recv_timeout(GIVE_UP_POLL) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) => go_on()?,
                Err(RecvTimeoutError::Disconnected) => return Err(abandoned()),
            }
        }
    }
}

type Reply = (StatusCode, Vec<u8>);

#[derive(Clone)]
struct Endpoint {
    agent: Agent,
    address: Address,
}

impl Endpoint {
    fn exchange(&self, route: &str, body: &[u8]) -> Result<Reply> {
        let Address { url, token, .. } = &self.address;
        let request = self.agent.post(format!("{url}{route}")).content_type("application/json");
        let sent = request.header("authorization", format!("Bearer {token}")).send(body);
        let mut reply = sent.map_err(|error| self.unreachable(&error).caused_by(error))?;
        let read = reply.body_mut().with_config().limit(REPLY_BYTES_MAX).read_to_vec();
        Ok((reply.status(), read.map_err(|error| self.unreachable(&error).caused_by(error))?))
    }

    fn unreachable(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::new(Code::StoreUnavailable, format!("no answer from {}: {cause}", self.address.url))
            .hint("Check TALLYBOOK_URL and the server. A write may have happened: retry with the same --key.")
    }

    fn decode<T: DeserializeOwned>(&self, (status, bytes): Reply) -> Result<T> {
        let foreign = || {
            self.unreachable(&format_args!(
                "status {status}, and not from this version of Tallybook"
            ))
        };
        if status.is_success() {
            return serde_json::from_slice(&bytes).map_err(|_| foreign());
        }
        Err(problem::parse(&bytes).unwrap_or_else(foreign))
    }
}

/// Trusts the system's certificate authorities, or those that SSL_CERT_FILE names.
fn system_trust() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|der| Certificate::from_der(der).to_owned());
    #[expect(deprecated, reason = "the post-quantum provider needs a much longer C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .root_certs(roots.into())
        .unversioned_rustls_crypto_provider(provider)
        .build()
}

#[test]
fn a_token_travels_in_clear_only_where_that_was_allowed() {
    let code = |url, allow_http| Address::new(url, "t", allow_http).err().map(|error| error.code);
    for url in
        ["http://127.0.0.1:1/", "http://[::1]:1", "http://localhost", "https://ledger.example/a"]
    {
        assert_eq!(code(url, false), None, "{url}");
    }
    for url in ["http://ledger.example", "ledger.example:1", "https://u:p@ledger.example", ""] {
        assert_eq!(code(url, false), Some(Code::InvalidInput), "{url}");
    }
    assert_eq!(code("http://ledger.example", true), None);
}
