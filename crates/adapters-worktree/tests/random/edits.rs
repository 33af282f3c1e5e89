//! Random edits of working files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use fastrand::Rng;

use crate::common::write;

/// Some are files and folders by turns, some sort differently as folders, and some need quoting.
pub const PATHS: [&str; 14] = [
    "a",
    "a/inner",
    "a.txt",
    "a-b",
    "src",
    "src/one.txt",
    "src/two.up",
    "src/deep/three",
    "docs/guide.txt",
    "docs/loud.up",
    "docs/noise.log",
    "-dash *",
    "é \"quoted\"\t\n.txt",
    ":(colon)",
];

pub fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Twenty lines that no other file has.
pub fn fresh_text(rng: &mut Rng) -> String {
    let end = pick(rng, &["\n", "\n", "\r\n"]);
    (0..20).map(|_| format!("line {:08x}{end}", rng.u32(..))).collect()
}

/// Writes a file at each path that is not also a folder.
pub fn fill(root: &Path, rng: &mut Rng) {
    for path in PATHS.into_iter().filter(|path| !matches!(*path, "a/inner" | "src")) {
        write(root, path, &fresh_text(rng));
    }
}

/// Whether `path` is a regular file that is not reached through a link.
pub fn is_plain_file(root: &Path, path: &str) -> bool {
    root.join(path).canonicalize().is_ok_and(|real| real == root.join(path) && real.is_file())
}

/// Removes whatever is at `path`, and any file or link that stands where it needs a folder.
pub fn make_room(root: &Path, path: &str) {
    for (slash, _) in path.match_indices('/') {
        let folder = root.join(&path[..slash]);
        if folder.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
            fs::remove_file(&folder).unwrap();
        }
        fs::create_dir_all(folder).unwrap();
    }
    match root.join(path).symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(root.join(path)).unwrap(),
        Ok(_) => fs::remove_file(root.join(path)).unwrap(),
        Err(_) => {}
    }
}

pub fn edit(root: &Path, rng: &mut Rng) {
    let (path, other) = (pick(rng, &PATHS), pick(rng, &PATHS));
    let (full, is_file) = (root.join(path), is_plain_file(root, path));
    let done = match rng.u8(..10) {
        0..4 if is_file => {
            // The size stays the same, so only the times and the content can show the edit.
            let mut text = fs::read_to_string(&full).unwrap();
            let digits: Vec<_> = text.match_indices(' ').map(|(space, _)| space + 1).collect();
            let at = pick(rng, &digits);
            text.replace_range(at..at + 8, &format!("{:08x}", rng.u32(..)));
            write(root, path, &text);
            "edit a line of"
        }
        4 if is_file => {
            let mode = full.metadata().unwrap().permissions().mode() ^ 0o111;
            fs::set_permissions(&full, Permissions::from_mode(mode)).unwrap();
            "change the mode of"
        }
        5 | 6 if is_file => {
            let aside = root.join("being moved");
            fs::rename(&full, &aside).unwrap();
            make_room(root, other);
            fs::rename(aside, root.join(other)).unwrap();
            "rename"
        }
        7 => {
            make_room(root, path);
            "delete"
        }
        8 => {
            make_room(root, path);
            symlink(pick(rng, &["docs", "nowhere", "a.txt"]), &full).unwrap();
            "link"
        }
        _ => {
            make_room(root, path);
            write(root, path, &fresh_text(rng));
            "write"
        }
    };
    println!("    {done} {path:?}");
}
