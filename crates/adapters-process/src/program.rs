//! Finds the program that the first word of a command names.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Whether `word` is a program that could be started in `cwd`: an executable file on `PATH`, or the
/// path of one. On Windows, an extension that `PATHEXT` lists may be left out.
pub fn names_a_program(word: &OsStr, cwd: &Path) -> bool {
    find(word, cwd).is_some()
}

pub(crate) fn find(word: &OsStr, cwd: &Path) -> Option<PathBuf> {
    which::which_in(word, env::var_os("PATH"), cwd).ok()
}

#[cfg(unix)]
#[test]
fn only_an_executable_file_is_a_program() {
    let names = |word: &str, cwd: &str| names_a_program(word.as_ref(), cwd.as_ref());
    let package = env!("CARGO_MANIFEST_DIR");
    assert!(names("sh", package) && names("/bin/sh", package) && names("./sh", "/bin"));
    for word in ["", "tb_secret", "TOKEN=a/b", "./sh", "./Cargo.toml", "./src", "sh -c", "a\0b"] {
        assert!(!names(word, package), "{word}");
    }
}
