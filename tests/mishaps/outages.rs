//! Runs that end while their store is busy or out of reach.
