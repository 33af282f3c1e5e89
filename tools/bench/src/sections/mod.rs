//! Each section measures one table, prints it, and notes its targets.

pub mod bulk;
pub mod commands;
pub mod creates;
pub mod erase;
pub mod gate;
pub mod hooks;
pub mod listing;
pub mod one_shot;
pub mod repositories;
pub mod status;
pub mod upgrade;
pub mod whole;
