//! Finds envelopes in any text, and verifies them in bounded time and memory.

use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::value::RawValue;
use ssh_key::{HashAlg, PublicKey};
use tallybook_domain::gate::{IgnoredBecause, IgnoredEnvelope, TrustedKey, VerifiedFacts};
use tallybook_domain::{Code, Error, Result};

use crate::envelope::{Envelope, PAYLOAD_TYPE, decode, signed_bytes};
use crate::statement::{FACTS, STATEMENT, Statement, TEST_RESULT};

/// No longer text is searched for envelopes.
pub const TEXT_BYTES_MAX: usize = 16 << 20;
const ENVELOPE_BYTES_MAX: usize = 1 << 20;
/// A stranger may add any number of envelopes, and only so many of those are listed.
const IGNORED_MAX: usize = 100;
const SIGNATURES_MAX: usize = 8;
/// One verification costs one unit, and one more for each 16 KiB that it must hash.
const WORK_UNITS_MAX: usize = 20_000;

/// What a text holds about one tree.
#[derive(Debug, Default)]
pub struct Opened {
    pub verified: Vec<VerifiedFacts>,
    pub ignored: Vec<IgnoredEnvelope>,
}

/// Opens each envelope that stands on a line of `text`, whatever surrounds it there or on other lines.
pub fn open(text: &str, tree: &str, keys: &[TrustedKey]) -> Result<Opened> {
    let mut verifier = Verifier::new(keys)?;
    let mut opened = Opened::default();
    let lines = text.split('\n').zip(1..).filter(|(text, _)| text.contains("\"payloadType\""));
    for (text, line) in lines {
        for envelope in envelopes_on(text) {
            match envelope.and_then(|envelope| verifier.read(&envelope, line, tree)) {
                Ok(facts) => opened.verified.extend(facts),
                Err(reason)
                    if reason == IgnoredBecause::OtherTree
                        || opened.ignored.len() < IGNORED_MAX =>
                {
                    opened.ignored.push(IgnoredEnvelope { line, reason });
                }
                Err(_) => {}
            }
            // Passing over the rest could miss a later failure.
            if verifier.work > WORK_UNITS_MAX {
                return Err(Error::new(Code::LimitExceeded, "the receipts hold too many signatures to verify")
                    .hint("Give only this commit's receipts. `git notes --ref tallybook remove TREE` clears a note."));
            }
        }
    }
    Ok(opened)
}

/// The envelopes on one line, up to and including the first that cannot be read. Stopping there
/// keeps the time linear in the line's length.
fn envelopes_on(line: &str) -> impl Iterator<Item = Result<Envelope, IgnoredBecause>> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let opens_one = |&(at, _): &(usize, &str)| {
            ["\"payload", "\"signatures\""]
                .iter()
                .any(|name| rest[at + 1..].trim_start().starts_with(name))
        };
        let json = &rest[rest.match_indices('{').find(opens_one)?.0..];
        let bounded = &json[..json.floor_char_boundary(ENVELOPE_BYTES_MAX)];
        let mut values = serde_json::Deserializer::from_str(bounded).into_iter::<Envelope>();
        let envelope = values.next()?.map_err(|_| IgnoredBecause::Unreadable);
        rest = if envelope.is_ok() { &json[values.byte_offset()..] } else { "" };
        Some(envelope)
    })
}

struct Verifier<'a> {
    /// Each key with its fingerprint and its bytes.
    keys: Vec<(&'a TrustedKey, String, [u8; 32])>,
    work: usize,
}

impl<'a> Verifier<'a> {
    fn new(trusted: &'a [TrustedKey]) -> Result<Self> {
        let usable = |key: &'a TrustedKey| {
            let public = PublicKey::from_openssh(&key.key).ok()?;
            Some((
                key,
                public.fingerprint(HashAlg::Sha256).to_string(),
                public.key_data().ed25519()?.0,
            ))
        };
        let unusable = |key: &TrustedKey| {
            Error::invalid(format!("the key of {} in the base's settings is malformed", key.name))
        };
        let keys = trusted.iter().map(|key| usable(key).ok_or_else(|| unusable(key)));
        Ok(Self { keys: keys.collect::<Result<_>>()?, work: 0 })
    }

    /// Gives `None` for a good envelope that the gate has no need of.
    fn read(
        &mut self,
        envelope: &Envelope,
        line: usize,
        tree: &str,
    ) -> Result<Option<VerifiedFacts>, IgnoredBecause> {
        use IgnoredBecause::*;
        let payload = decode(&envelope.payload).filter(|_| envelope.payload_type == PAYLOAD_TYPE);
        let payload = payload.ok_or(Unreadable)?;
        let signer = self.signer_of(envelope, &signed_bytes(&payload))?;
        // Only now is the payload parsed, and from the very bytes that were verified.
        let statement: Statement<&RawValue> =
            serde_json::from_slice(&payload).map_err(|_| Unreadable)?;
        match statement.predicate_type.as_str() {
            _ if statement.statement_type != STATEMENT => Err(Unreadable),
            _ if statement.subject.iter().all(|it| it.digest.git_tree != tree) => Err(OtherTree),
            TEST_RESULT => Ok(None),
            FACTS => {
                let facts =
                    serde_json::from_str(statement.predicate.get()).map_err(|_| Unreadable)?;
                Ok(Some(VerifiedFacts { line, signer: signer.clone(), facts }))
            }
            _ => Err(Unreadable),
        }
    }

    /// The first key, and so the most trusted, that signed `message`. A signature that gives a
    /// fingerprint is tried with that key alone, so strangers' envelopes cost no verification.
    fn signer_of(
        &mut self,
        envelope: &Envelope,
        message: &[u8],
    ) -> Result<&'a TrustedKey, IgnoredBecause> {
        let mut reason = IgnoredBecause::UnknownSigner;
        for (key, fingerprint, bytes) in &self.keys {
            for signature in envelope.signatures.iter().take(SIGNATURES_MAX) {
                let is_named = signature.keyid == *fingerprint;
                if (!is_named && signature.keyid.starts_with("SHA256:"))
                    || self.work > WORK_UNITS_MAX
                {
                    continue;
                }
                self.work += 1 + message.len() / (16 << 10);
                let sig = decode(&signature.sig).unwrap_or_default();
                if UnparsedPublicKey::new(&ED25519, bytes).verify(message, &sig).is_ok() {
                    return Ok(key);
                }
                reason = if is_named { IgnoredBecause::BadSignature } else { reason };
            }
        }
        Err(reason)
    }
}
