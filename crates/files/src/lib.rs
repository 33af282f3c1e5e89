//! The file system chores that Tallybook's stores and programs share.

mod folders;
mod locks;
mod owner;
mod small_files;

pub use folders::{create_private_folder, sync_folder};
pub use locks::require_trusted_locks;
pub use owner::{inherit_owner, inherit_owner_of_open};
pub use small_files::{open_lock_file, remove_if_older};
