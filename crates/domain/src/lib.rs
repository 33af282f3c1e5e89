//! The guarantees of Tallybook, an evidence ledger for teams of AI agents, as pure functions over
//! plain data. Nothing here does I/O, reads a clock or draws a random number, so you can use each
//! guarantee with your own storage.
//!
//! # Where to start
//!
//! Each module in this table opens with a whole program to copy into `main.rs`. Add this crate and
//! `serde_json` to your dependencies first.
//!
//! | You want to | Read | Then call |
//! |---|---|---|
//! | Create a task exactly once, despite retries and crashes | [`creation`] | [`creation::Receipt::reserve`] |
//! | Check that a caller is in the session that it names | [`session`] | [`session::judge`] |
//! | Show an event without leaking its raw payload | [`projection`] | [`projection::Consumer::project`] |
//! | Find out which evidence belongs to a task | [`diagnostic`] | [`diagnostic::diagnose()`] |
//! | Decide whether a commit may be merged | [`gate`] | [`gate::judge`] |
//!
//! A refusal is an [`Error`], which has a stable [`Code`] and a [`NextStep`] for you to word.
//!
//! # Terms
//!
//! - A *session* is one agent's period of work. An *operator* is a person or script with no session.
//! - A session *claims* a task. The claim starts an *attempt* and grants a *lease*, which expires.
//! - The attempt ends with a final *report*. A *review* judges the report, and an *EVAL* is a later
//!   observation about the review or the task.
//! - A *check* is a command that the work must pass.
//! - A *raw payload* is the unfiltered JSON of an action, which may contain secrets.
//!
//! # A whole ledger
//!
//! The other modules hold the data that a whole ledger exchanges: a [`request`] gives an
//! [`outcome`], a [`query`] gives a [`view`], and a store keeps the [`journal`] and the derived
//! [`state`]. To keep such a ledger in your program, use the `tallybook-app` crate with a store
//! such as `tallybook-adapters-sqlite`.

#![deny(missing_docs)]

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
pub mod status;
pub mod test_results;
pub mod text;
pub mod time;
pub mod verification;
pub mod view;

pub use error::{Class, Code, Error, Result};
pub use names::{ParseError, UnknownName};
pub use next_step::{GateScope, NextStep};
