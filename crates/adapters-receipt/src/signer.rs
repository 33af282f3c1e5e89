//! An OpenSSH Ed25519 key that can sign, by itself or through `ssh-agent`.

use ring::signature::Ed25519KeyPair;
use ssh_key::{HashAlg, PrivateKey, PublicKey};
use tallybook_domain::{Error, Result};

use crate::envelope::{Envelope, signed_bytes};

const MAKE_A_KEY: &str = "Make one with `ssh-keygen -t ed25519 -f KEY`.";

pub struct Signer {
    public: PublicKey,
    /// `None` if `ssh-agent` must sign.
    private: Option<Ed25519KeyPair>,
}

impl Signer {
    /// Reads a private key, or the public key of one that `ssh-agent` holds. A private key with a
    /// passphrase also stands for its public key. No error quotes `text`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = tallybook_domain::text::canonical(text.trim());
        let unreadable =
            |_| Error::invalid("the signer is no OpenSSH Ed25519 key").hint(MAKE_A_KEY);
        let private = text.starts_with("-----").then(|| PrivateKey::from_openssh(&text));
        let private = private.transpose().map_err(unreadable)?;
        let public = match &private {
            Some(private) => private.public_key().clone(),
            None => PublicKey::from_openssh(&text).map_err(unreadable)?,
        };
        if public.key_data().ed25519().is_none() {
            let message =
                format!("the signer must be an Ed25519 key, and is {}", public.algorithm());
            return Err(Error::invalid(message).hint(MAKE_A_KEY));
        }
        let pair = private.as_ref().and_then(|private| private.key_data().ed25519());
        let pair = pair.map(|it| {
            Ed25519KeyPair::from_seed_and_public_key(it.private.as_ref(), it.public.as_ref())
        });
        let damaged = |_| Error::invalid("the signer's private and public key do not match");
        Ok(Self { private: pair.transpose().map_err(damaged)?, public })
    }

    /// The public key as the settings list it, without a name.
    pub fn public_key(&self) -> String {
        PublicKey::from(self.public.key_data().clone()).to_string()
    }

    /// Signs `payload`, and returns its envelope as one line of JSON.
    pub(crate) fn seal(&self, payload: &[u8]) -> Result<String> {
        let message = signed_bytes(payload);
        let signature = match &self.private {
            Some(pair) => pair.sign(&message).as_ref().to_vec(),
            #[cfg(unix)]
            None => crate::agent::sign(&self.public, &message)?,
            #[cfg(not(unix))]
            None => {
                return Err(Error::invalid("ssh-agent is not supported on this system")
                    .hint("Give a private key that has no passphrase."));
            }
        };
        let keyid = self.public.fingerprint(HashAlg::Sha256).to_string();
        Ok(serde_json::to_string(&Envelope::new(payload, keyid, &signature))
            .expect("envelopes serialise"))
    }
}
