//! The rules of Tallybook, as pure functions over plain data. Nothing here does I/O, reads a
//! clock or draws a random number.
//!
//! Four pieces are of use on their own, over records of your own:
//!
//! - [`request::RequestDigest`] tells a retry from another request under the same key.
//! - [`session::judge`] holds a caller's session claim against your record of that session.
//! - [`projection::Registered`] takes from a payload only what is safe to show.
//! - [`diagnostic`] says which evidence belongs to a task, and renders that.
//!
//! The rest is the ledger: [`decide::decide`] turns a request into entries, [`state::evolve`]
//! turns an entry into rows, and [`outcome`] and [`query`] answer from those.

#[macro_use]
mod names;

pub mod access;
pub mod check;
pub mod creation;
pub mod diagnostic;
mod error;
pub mod files;
pub mod gate;
pub mod id;
pub mod journal;
pub mod limits;
mod next_step;
pub mod outcome;
pub mod place;
pub mod projection;
pub mod query;
pub mod request;
pub mod session;
pub mod skill_journal;
pub mod stage;
pub mod state;
pub mod test_results;
pub mod text;
pub mod time;
pub mod verification;
pub mod view;

pub use error::{Class, Code, Error, Result};
pub use names::{ParseError, UnknownName};
pub use next_step::NextStep;
