//! Reads what HEAD points at, from the files that `gitrepository-layout(5)` describes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

/// What the `HEAD` file names when the real references are in a reftable.
const REFTABLE_PLACEHOLDER: &str = "refs/heads/.invalid";
/// Git gives up on a chain of symbolic references at the same length.
const SYMBOLIC_DEPTH_MAX: usize = 5;

/// The branch that is checked out, and its commit.
pub(crate) struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Head {
    pub fn read(git_dir: &Path, common_dir: &Path) -> Self {
        let mut reference = None;
        let mut value = loose(&git_dir.join("HEAD"));
        for _ in 0..SYMBOLIC_DEPTH_MAX {
            let Some(name) = value.as_deref().and_then(symbolic_target) else { break };
            if name == REFTABLE_PLACEHOLDER {
                return Self::ask_git(git_dir);
            }
            // The reference's own file is read first, because `git pack-refs` writes the packed
            // copy before it deletes that file.
            value = loose(&common_dir.join(&name)).or_else(|| packed(common_dir, &name));
            reference = Some(name);
        }
        Self::new(reference, value)
    }

    fn ask_git(git_dir: &Path) -> Self {
        let ask = |args: &[&str]| {
            let mut git = Command::new("git");
            git.arg("--git-dir").arg(git_dir).args(args).env_remove("GIT_COMMON_DIR");
            let output = git.stdin(Stdio::null()).output().ok()?;
            output.status.success().then(|| text(&output.stdout))
        };
        Self::new(
            ask(&["symbolic-ref", "--quiet", "HEAD"]),
            ask(&["rev-parse", "--quiet", "--verify", "HEAD"]),
        )
    }

    fn new(reference: Option<String>, value: Option<String>) -> Self {
        Self {
            branch: reference.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)),
            commit: value.filter(|value| is_object_id(value)),
        }
    }
}

fn symbolic_target(value: &str) -> Option<String> {
    let name = value.strip_prefix("ref:")?.trim_ascii_start();
    (name.starts_with("refs/") && !name.contains("..")).then(|| name.to_owned())
}

fn loose(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| text(&bytes))
}

fn packed(common_dir: &Path, name: &str) -> Option<String> {
    let file = File::open(common_dir.join("packed-refs")).ok()?;
    BufReader::new(file).split(b'\n').map_while(Result::ok).find_map(|line| {
        line.trim_ascii_end().strip_suffix(name.as_bytes())?.strip_suffix(b" ").map(text)
    })
}

/// Whether `value` is a whole SHA-1 or SHA-256 object id.
pub(crate) fn is_object_id(value: &str) -> bool {
    matches!(value.len(), 40 | 64) && value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.trim_ascii()).into_owned()
}
