//! The contract of [`Store`] as tests. Implement [`Fixture`], then call
//! [`store_conformance!`](crate::store_conformance) once in a test file.
//!
//! Crashes, syncs and damaged bytes cannot be brought about through the port, so each store tests
//! those itself.

pub mod erasure;
pub mod journal;
pub mod locking;
pub mod model;
pub mod rows;
mod support;
pub mod transactions;
pub mod views;

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;

use crate::Store;

/// One fresh, empty ledger, which lasts as long as this value.
#[async_trait]
pub trait Fixture: Sync {
    /// A new handle, as independent of the others as another process's would be, whose writers
    /// wait `lock_wait` for the lock. It is used only on the runtime that opened it.
    async fn open(&self, lock_wait: Duration) -> Box<dyn Store>;

    /// The ledger's folder, if it has one. The suite searches it for erased bytes, and edits the
    /// views in it.
    fn folder(&self) -> Option<&Path>;
}

/// Runs `future` on a current-thread runtime, the least that a store may be given.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Declares a `#[test]` for every case of the suite.
///
/// The argument is an expression that gives a [`Fixture`](crate::conformance::Fixture). It is
/// evaluated anew for each case, and may `.await`. An attribute before it, such as `#[ignore]`, goes
/// on every case.
#[macro_export]
macro_rules! store_conformance {
    (@cases $attributes:tt $fixture:expr; $($topic:ident::$case:ident,)+) => {
        $($crate::store_conformance! { @case $attributes $fixture; $topic::$case })+
    };
    (@case [$($attribute:tt)*] $fixture:expr; $topic:ident::$case:ident) => {
        #[test]
        $($attribute)*
        fn $case() {
            $crate::conformance::block_on(async {
                let fixture = $fixture;
                $crate::conformance::$topic::$case(&fixture).await;
            });
        }
    };
    (@all $attributes:tt $fixture:expr) => {
        $crate::store_conformance! { @cases $attributes $fixture;
            journal::a_fresh_ledger_is_empty,
            journal::records_come_back_byte_for_byte,
            journal::hashes_are_not_checked,
            journal::only_the_named_parts_are_loaded,
            journal::a_page_obeys_its_start_and_limit,
            journal::a_page_stops_at_about_four_mebibytes,
            journal::progress_follows_commits,
            rows::rows_come_back_byte_for_byte,
            rows::rows_are_replaced_and_deleted,
            rows::expected_rows_are_read_as_they_stand,
            rows::the_hundredth_look_up_is_as_exact_as_the_first,
            rows::keys_sort_by_their_bytes,
            rows::a_scan_obeys_its_bounds_and_limit,
            rows::clearing_drops_earlier_rows_and_no_record,
            transactions::a_transaction_reads_what_it_staged,
            transactions::a_dropped_transaction_leaves_nothing,
            transactions::an_empty_commit_changes_nothing,
            transactions::a_commit_may_be_staged_over_many_calls,
            transactions::later_commits_do_not_change_a_snapshot,
            transactions::readers_and_a_writer_do_not_wait_for_each_other,
            locking::a_second_writer_is_busy_until_the_first_ends,
            locking::a_waiting_writer_lets_its_thread_run,
            locking::a_cancelled_wait_holds_no_lock,
            locking::racing_writers_lose_no_update,
            locking::one_of_eight_racers_takes_a_key,
            erasure::erasing_removes_only_the_named_parts,
            erasure::scrubbing_destroys_every_copy_and_nothing_else,
            views::views_follow_commits_or_are_not_kept,
            views::an_edited_view_is_kept_aside_until_purged,
            model::random_work_matches_a_model,
        }
    };
    (#[$attribute:meta] $fixture:expr) => {
        $crate::store_conformance! { @all [#[$attribute]] $fixture }
    };
    ($fixture:expr) => {
        $crate::store_conformance! { @all [] $fixture }
    };
}
