//! The file system chores that Tallybook's stores and programs share.

mod folders;
mod locks;
mod owner;

pub use folders::{create_private_folder, sync_folder};
pub use locks::require_trusted_locks;
pub use owner::{inherit_owner, inherit_owner_of_open};
