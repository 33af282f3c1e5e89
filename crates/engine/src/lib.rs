//! The state machine of a Tallybook ledger, as pure functions. Nothing here does I/O, reads a clock
//! or draws a random number. `tallybook-app` drives it; an embedder has no need of it.
//!
//! A write goes through three steps. [`decide::decide`] turns a request into journal entries,
//! [`state::evolve`] turns each entry into row changes, and [`outcome::of_decision`] builds the
//! answer. A read is one call to [`answer()`].

mod answer;
mod canonical;
mod config;
pub mod decide;
pub mod due_checks;
pub mod involvement;
pub mod journal;
pub mod outcome;
pub mod query;
mod rng;
pub mod state;
pub mod task_file;
mod validate;

pub use answer::answer;
pub use config::Config;
pub use rng::Rng;
