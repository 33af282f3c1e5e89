//! A Tallybook store of plain text files that a person can read and grep.
//!
//! ```text
//! journal/000000000001.jsonl   the truth, in segments named after their first entry
//! state                        the version of this layout, checked by every read and write
//! derived/log                  a checkpoint, and the row changes of each commit since
//! derived/tree-1               the rows at that checkpoint
//! derived/retired              an empty file, through which a scrub serves open snapshots
//! tasks/TASK-….md              views, at the paths that the caller gives
//! aside/                       torn tails and edited views, kept for their owner
//! locks/{write,read,commit}    empty files that carry kernel locks
//! ```
//!
//! Only `journal/` is needed: the service can rebuild `derived/` and the views from it. A commit
//! appends to the journal and syncs it, then erases, writes its views and adds a record to the log.
//! Checksums are 64-bit XXH3, as 16 hex digits.
//!
//! Layout 1 kept the log and the tree in a folder `state/`. It is read as it is. The first commit
//! copies those files and puts the version in the folder's place, before it does anything else.
//!
//! # Journal
//!
//! ```text
//! {"seq":7,"hash":"…","entry":{…}}
//! {"seq":7,"text":{…}}
//! {"seq":7,"commit":{"hash":"…","bytes":812,"sum":"…"}}
//! ```
//!
//! A record is its entry's line and a line for each part. A commit line closes one or more
//! records; `sum` covers the `bytes` before the line, then the `SEQ:HASH` of the last record.
//! Spaces follow, for the next commits to overwrite. A record is found by searching, so an
//! edited line leaves the others readable.
//!
//! The journal ends at the last commit line that has a good checksum, that the log vouches for,
//! that is the first of its segment, or that is the second bad one in a row. Readers ignore the rest,
//! and the next writer moves it to `aside/`. If the log has seen a later head, the end was lost and
//! not torn: what remains stays in place until a record is appended.
//!
//! A new segment is written under a temporary name, synced and renamed. That happens after 16 MiB,
//! for a commit of over 1 MiB, and to replace a segment from which parts are erased. A commit of
//! over 16 MiB fills several segments, which count only once all are in place. Layout 1 put such a
//! commit in one segment, which the next commit that clears the rows splits.
//!
//! # Rows
//!
//! ```text
//! *{"file":1,"pages":90,"root":…,"free":…}     the checkpoint, in the first record only
//! +key<TAB>value
//! -key
//! ={"journal":…,"views":…}<TAB>checksum        closes a record
//! ```
//!
//! Records are not synced. Each checksum covers its record and the checksum before, and the valid
//! prefix is trusted. When the journal goes further, the store syncs it and reports that the rows
//! are behind, unless `locks/commit` shows that a live writer is about to log the difference.
//!
//! Past 128 KiB (512 KiB in a long-running writer) the log is folded into a copy-on-write B-tree
//! and started afresh, at the cost of three more syncs. A node is `leaf` or `branch` and then sorted
//! `key<TAB>value` lines, padded to pages of 4 KiB. A branch's values are `PAGE BYTES CHECKSUM`.
//! Freed pages are reused by a later checkpoint that finds no reader holding `locks/read`. A scrub
//! makes a checkpoint and overwrites the free pages. A snapshot that is open keeps its rows through
//! one scrub; after a second, a read of rows that changed in between fails as unavailable.
//!
//! # Views
//!
//! A view ends in a comment with a checksum of its path and content, by which the store knows its
//! own files. Anything else at that path is moved to `aside/PATH.N`. Views are synced all at once,
//! every 10,000 entries; after a reboot they are trusted only up to the last such sync. Where the
//! [`Disk`] has no boot id (outside Linux), the log lists up to 16 unsynced views with their
//! checksums, and a process trusts them only once it has found them intact.

mod checksum;
mod copied;
mod disk;
mod folder;
mod journal;
mod layout;
mod locks;
mod rows;
mod scrub;
mod snapshot;
mod store;
mod stream;
mod transaction;
mod views;
mod write_lock;

pub use disk::{Access, Disk, DiskFile, Lock, OsDisk, PinnedFolder};
pub use store::FsStore;
use tallybook_ports::StoreError;

type Result<T> = std::result::Result<T, StoreError>;

/// The error for a batch that breaks the port's contract.
fn refused(why: impl Into<String>) -> StoreError {
    StoreError::unavailable("store the batch", why.into())
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("the store's own types are plain data")
}
