//! Commands that must behave under `run` as they do without it.
