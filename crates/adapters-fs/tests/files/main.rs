//! What only this store does, tried on real files.

mod copies;
mod disk;
mod erasing;
mod journal;
mod layout;
mod rows;
mod support;
mod views;
