//! Whether a handle upgrades an outdated ledger, or leaves that to another handle.

/// Hears how many entries of how many are done.
pub(crate) type ProgressListener = Box<dyn FnMut(u64, u64) + Send>;

/// What a handle does when it finds that the ledger needs an upgrade.
pub(crate) enum UpgradePolicy {
    /// The function is called once for each upgrade, and returns its progress listener.
    Upgrade(fn() -> ProgressListener),
    Refuse,
}

impl Default for UpgradePolicy {
    fn default() -> Self {
        Self::Upgrade(|| Box::new(|_, _| ()))
    }
}
