//! Who a page is made for.

use tallybook_domain::access::Permit;
use tallybook_domain::request::Scope;

/// The reader of a page. It decides only which forms are offered; the ledger judges what is sent.
#[derive(Debug, Clone)]
pub struct Visitor {
    pub permit: Permit,
    /// A fresh random text, from which the idempotency keys of this page's forms are made.
    pub nonce: String,
}

impl Visitor {
    pub(crate) fn may_write(&self) -> bool {
        self.permit.allows(Scope::Write)
    }

    pub(crate) fn may_operate(&self) -> bool {
        self.permit.allows(Scope::Operator)
    }

    pub(crate) fn may_read_raw(&self) -> bool {
        self.permit.allows(Scope::Raw)
    }
}
