//! Secrets in the wrong place, and commands that destroy data.
