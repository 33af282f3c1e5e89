//! Translates the errors of reading an FCoP or CodeFlowMu project.

use tallybook_adapters_fcop as fcop;
use tallybook_domain::{Code, Error};

pub(super) fn project_error(error: fcop::Error) -> Error {
    let code = error.code().parse().unwrap_or(Code::StoreUnavailable);
    Error::new(code, error.to_string()).hint(error.hint()).caused_by(error)
}
