//! The ledger's rules, through the service, on a store in memory with a fixed clock and seed.

mod clocks;
mod creation;
mod daily_work;
mod erasure;
mod evidence;
mod harness;
mod hosted;
mod lifecycle;
mod limits;
mod lists;
mod once;
mod overviews;
mod recovery;
mod reviews;
mod runs;
mod search;
mod sequences;
mod sessions;
mod skills;
mod store_failures;
mod tokens;
mod upgrades;
mod verify;
mod wrapper;
