//! Asks `ssh-agent` for one signature, by the SSH agent protocol.

use std::env;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use ring::signature::{ED25519, UnparsedPublicKey};
use ssh_key::{PublicKey, Signature};
use tallybook_domain::{Error, Result};

const SIGN_REQUEST: u8 = 13;
const SIGN_RESPONSE: u8 = 14;
const REPLY_BYTES_MAX: u32 = 1 << 10;

pub fn sign(key: &PublicKey, message: &[u8]) -> Result<Vec<u8>> {
    let refused = |why: String| {
        Error::invalid(format!("this key can sign only through ssh-agent, and {why}"))
            .hint("Load the private key with `ssh-add KEY`, or give one that has no passphrase.")
    };
    let socket = env::var_os("SSH_AUTH_SOCK").filter(|path| !path.is_empty());
    let socket = socket.ok_or_else(|| refused("SSH_AUTH_SOCK is not set".into()))?;
    let ask = || {
        exchange(UnixStream::connect(socket)?, &key.to_bytes().map_err(io::Error::other)?, message)
    };
    let reply = ask().map_err(|error| refused(format!("that cannot be reached: {error}")))?;
    // After its type, the reply has the length of the signature and the signature.
    let signature = match reply.split_first() {
        Some((&SIGN_RESPONSE, rest)) => rest.get(4..).and_then(|it| Signature::try_from(it).ok()),
        _ => None,
    };
    let is_valid = |signature: &Signature| {
        let public = key.key_data().ed25519().map(|it| UnparsedPublicKey::new(&ED25519, it.0));
        public.is_some_and(|public| public.verify(message, signature.as_bytes()).is_ok())
    };
    let signature = signature.filter(is_valid).map(|it| it.as_bytes().to_vec());
    signature.ok_or_else(|| refused("that does not hold it, or declined to sign".into()))
}

fn exchange(mut agent: UnixStream, key: &[u8], message: &[u8]) -> io::Result<Vec<u8>> {
    let framed = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
    let no_flags = [0; 4];
    agent.write_all(&framed(
        &[&[SIGN_REQUEST][..], &framed(key), &framed(message), &no_flags].concat(),
    ))?;
    let mut length = [0; 4];
    agent.read_exact(&mut length)?;
    let mut reply = vec![0; u32::from_be_bytes(length).min(REPLY_BYTES_MAX) as usize];
    agent.read_exact(&mut reply).map(|()| reply)
}
