//! The JSON arguments of Tallybook's commands, for every transport that speaks JSON. These types
//! only name things; the engine validates them.
//!
//! The comment on a field is its description in the schema, which models pay for by the token.
//!
//! ```
//! use serde_json::json;
//! use tallybook_domain::request::Command;
//! use tallybook_wire::{Schema, TaskCreate};
//!
//! let schema = Schema::of::<TaskCreate>();
//! let sent = json!({"title": "Fix the login test", "labels": "[\"auth\"]"});
//! let create: TaskCreate = schema.read(sent.as_object().unwrap().clone())?;
//! assert_eq!(create.fields.labels, ["auth"]);
//! assert_eq!(Command::try_from(create)?.name(), "task create");
//! # Ok::<(), tallybook_domain::Error>(())
//! ```

mod check_run;
mod http_writes;
mod page;
pub mod problem;
mod readable_raw;
mod reads;
mod schema;
pub mod shell;
mod writes;

pub use check_run::CheckRun;
pub use http_writes::*;
pub use page::Page;
pub use readable_raw::ReadableRaw;
pub use reads::*;
pub use schema::{Object, Schema};
pub use writes::*;
