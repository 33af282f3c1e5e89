//! `check`, `gate` and `approve` against real git. The git under test is the first on the PATH.

/// Makes a test of each `fn(&Team)` for each store, and one that goes through a server.
macro_rules! in_every_setting {
    ($($scenario:ident),+ $(,)?) => {
        in_every_setting!(@in sqlite, [], $($scenario)+);
        in_every_setting!(@in fs, [ignore = "repeats the SQLite run"], $($scenario)+);
        in_every_setting!(@in postgres, [ignore = "needs PostgreSQL"], $($scenario)+);
        in_every_setting!(@in server, [ignore = "repeats the SQLite run"], $($scenario)+);
    };
    (@in $setting:ident, $ignore:tt, $($scenario:ident)+) => {
        mod $setting {
            $(in_every_setting!(@test $setting, $ignore, $scenario);)+
        }
    };
    (@test $setting:ident, [$($ignore:meta)?], $scenario:ident) => {
        #[test]
        $(#[$ignore])?
        fn $scenario() {
            super::$scenario(&$crate::gate::team::Team::new(stringify!($setting)));
        }
    };
}

mod approvals;
mod doubts;
mod false_passes;
mod hints;
mod honest_work;
mod random;
mod receipts;
mod status;
mod storage;
mod team;
