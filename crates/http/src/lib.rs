//! Tallybook over HTTP: the API under `/v1`, and the web panel.
//!
//! One thread serves the connections, one commits the writes in batches, one erases, and a few
//! take snapshots.

mod allowed_hosts;
mod api;
mod app;
mod auth;
mod body;
mod connections;
mod credentials;
mod events;
mod guard;
mod head;
mod log;
mod panel;
mod refusal;
mod reply;
mod server;
mod sign_in;
mod writer;

pub use app::{Config, ReadProject, Source};
pub use server::Server;
