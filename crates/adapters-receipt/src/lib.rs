//! Receipts: in-toto statements about a git tree, in DSSE envelopes that are signed with Ed25519.
//!
//! A [`Signer`] makes a [`SignedReceipt`], and [`open`] finds and verifies the envelopes in any text.
//! What the facts mean, and whose count, is decided in `tallybook_domain::gate`.

#[cfg(unix)]
mod agent;
mod envelope;
mod reader;
mod signer;
mod statement;
mod writer;

pub use crate::reader::{Opened, TEXT_BYTES_MAX, open};
pub use crate::signer::Signer;
pub use crate::writer::SignedReceipt;
