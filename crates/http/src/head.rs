//! The `seq` of the ledger's last entry, from which an open page learns that it is out of date.

use axum::Extension;
use axum::extract::State;
use axum::response::Response;

use crate::app::App;
use crate::credentials::Caller;
use crate::reply::{self, Problem};

pub(crate) const PATH: &str = "/activity/head";

pub(crate) async fn current(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<Response, Problem> {
    Ok(reply::json(&app.read(&caller, |reader| Ok(reader.head())).await?))
}
