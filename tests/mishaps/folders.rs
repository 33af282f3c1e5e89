//! A ledger's folder that is moved, copied, or used by root.
