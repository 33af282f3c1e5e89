//! Ordinary mishaps that must lose, double and leak nothing.

mod clocks;
mod folders;
mod outages;
mod paused_readers;
mod secrets;
mod transports;
mod wrapped_commands;
