//! The statement of in-toto v1.

use serde::{Deserialize, Serialize};

pub const STATEMENT: &str = "https://in-toto.io/Statement/v1";
/// The predicate that the gate reads: `ReceiptFacts`, and a `result` for other readers.
pub const FACTS: &str = "urn:tallybook:receipt:v1";
/// One run of one check, for the tools that know in-toto's own predicate. The gate does not need it.
pub const TEST_RESULT: &str = "https://in-toto.io/attestation/test-result/v0.1";

#[derive(Serialize, Deserialize)]
pub struct Statement<Predicate> {
    #[serde(rename = "_type")]
    pub statement_type: String,
    pub subject: Vec<Subject>,
    #[serde(rename = "predicateType")]
    pub predicate_type: String,
    pub predicate: Predicate,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    #[serde(default)]
    pub name: String,
    pub digest: Digests,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Digests {
    #[serde(rename = "gitTree")]
    pub git_tree: String,
    /// Of the tree object's bytes. Tools such as cosign match a subject only by this digest.
    pub sha256: String,
}
