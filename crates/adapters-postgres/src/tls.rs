//! libpq's `sslmode` and `sslrootcert`, on rustls.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tallybook_ports::StoreError;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::BadAddress;

pub(crate) const SYSTEM_ROOTS: &str = "system";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    /// Returns the TLS mode of the first attempt to connect, and that of the second attempt, if
    /// any.
    pub fn attempts(self) -> (SslMode, Option<SslMode>) {
        match self {
            Self::Disable => (SslMode::Disable, None),
            Self::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Self::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Self::Require | Self::VerifyCa | Self::VerifyFull => (SslMode::Require, None),
        }
    }
}

impl FromStr for Mode {
    type Err = BadAddress;

    fn from_str(name: &str) -> Result<Self, BadAddress> {
        match name {
            "disable" => Ok(Self::Disable),
            "allow" => Ok(Self::Allow),
            "prefer" => Ok(Self::Prefer),
            "require" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" => Ok(Self::VerifyFull),
            _ => Err(BadAddress(
                "`sslmode` is one of disable, allow, prefer, require, verify-ca and verify-full"
                    .into(),
            )),
        }
    }
}

pub(crate) fn connector(
    mode: Mode,
    root_cert: Option<&str>,
) -> Result<MakeRustlsConnect, StoreError> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is far lighter to build"
    )]
    let provider = crypto::ring::default_provider();
    let verifier = Verifier {
        roots: roots(mode, root_cert)?,
        checks_name: mode == Mode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| StoreError::unavailable("set up TLS", error))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// Returns the trusted roots, or `None` if the mode does not verify the server's certificate.
fn roots(mode: Mode, root_cert: Option<&str>) -> Result<Option<RootCertStore>, StoreError> {
    let usual = || std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
    let file = match root_cert {
        Some(SYSTEM_ROOTS) => None,
        Some(file) => Some(PathBuf::from(file)),
        None => usual().filter(|file| file.exists()),
    };
    let certificates = match (mode, file) {
        (Mode::Disable, _) | (Mode::Allow | Mode::Prefer | Mode::Require, None) => return Ok(None),
        (Mode::VerifyFull, None) => rustls_native_certs::load_native_certs().certs,
        (Mode::VerifyCa, None) => {
            return Err(StoreError::unavailable("set up TLS", "`verify-ca` needs `sslrootcert`"));
        }
        (_, Some(file)) => CertificateDer::pem_file_iter(&file)
            .and_then(Iterator::collect)
            .map_err(|error| StoreError::unavailable(format!("read {}", file.display()), error))?,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        let cause = "no root certificate was found; name a PEM file with `sslrootcert`";
        return Err(StoreError::unavailable("set up TLS", cause));
    }
    Ok(Some(roots))
}

#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let algorithms = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms)?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
