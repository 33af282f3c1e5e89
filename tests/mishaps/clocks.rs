//! A clock that is wrong for a while.
