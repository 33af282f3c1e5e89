//! The envelope of DSSE 1.0.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};

pub const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub payload: String,
    #[serde(rename = "payloadType")]
    pub payload_type: String,
    pub signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
pub struct Signature {
    /// The key's fingerprint. Nothing authenticates it, so it only says which key to try.
    #[serde(default)]
    pub keyid: String,
    pub sig: String,
}

impl Envelope {
    pub fn new(payload: &[u8], keyid: String, signature: &[u8]) -> Self {
        let signatures = vec![Signature { keyid, sig: STANDARD.encode(signature) }];
        Self { payload: STANDARD.encode(payload), payload_type: PAYLOAD_TYPE.into(), signatures }
    }
}

/// The bytes that a signature covers, which DSSE calls the pre-authentication encoding.
pub fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    let lead = format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len());
    [lead.as_bytes(), payload].concat()
}

/// DSSE allows base64 in either alphabet.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    let text = text.trim_end_matches('=');
    STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()
}
