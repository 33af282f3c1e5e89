//! End-to-end scenarios through the `tallybook` binary. They check wiring and wording; the rules
//! have their own, faster tests in `domain` and `app`. One target keeps linking to once.

#[macro_use]
mod support;

mod architecture;
mod bad_input;
#[cfg(unix)]
mod checks;
mod corpus;
mod creation;
mod damage;
mod diagnosis;
mod discovery;
#[cfg(unix)]
mod doctor;
mod erasure;
#[cfg(unix)]
mod faults;
mod formats;
#[cfg(unix)]
mod gate;
mod hooked_checks;
#[cfg(unix)]
mod hooks;
#[cfg(unix)]
mod http;
#[cfg(unix)]
mod identity;
mod integrity;
#[cfg(unix)]
mod kills;
mod lifecycle;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod manual;
mod mcp;
#[cfg(unix)]
mod mcp_daily_work;
#[cfg(unix)]
mod mcp_gate;
#[cfg(unix)]
mod mishaps;
#[cfg(unix)]
mod postgres;
mod privacy;
mod reasons;
#[cfg(unix)]
mod remote;
#[cfg(unix)]
mod run;
mod runtime_stores;
mod saved_forms;
#[cfg(unix)]
mod server;
mod sessions;
#[cfg(unix)]
mod setup;
mod tamper;
mod task_files;
mod terminal;
mod transfer;
#[cfg(unix)]
mod upgrades;
