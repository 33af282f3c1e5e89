//! Readers that stop half way, which must hold up nobody.
