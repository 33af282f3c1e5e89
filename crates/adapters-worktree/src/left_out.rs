//! Decides which untracked files are no part of the work, although git does not ignore them.

use std::fs::Metadata;
use std::path::Path;

use bstr::{ByteSlice, ByteVec};
use globset::GlobMatcher;

use crate::{patterns, settings};

/// A host's sandbox keeps a command from creating these files by mounting something over them, and
/// the mount points appear as empty files. An empty file of such a name means nothing to a project.
const PLACEHOLDERS: [&str; 13] = [
    ".bash_aliases",
    ".bash_profile",
    ".bashrc",
    ".claude",
    ".gitconfig",
    ".gitmodules",
    ".idea",
    ".mcp.json",
    ".profile",
    ".ripgreprc",
    ".vscode",
    ".zprofile",
    ".zshrc",
];
/// Sandboxes mask these names too, but a project may have a real, empty file of such a name. So
/// the file must also be read-only, as a mount point is.
const READ_ONLY_PLACEHOLDERS: [&str; 14] = [
    "HEAD",
    "config",
    "hooks",
    "objects",
    "refs",
    ".netrc",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "package.json",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
];

/// The rules for one working tree. Paths are relative to its root, with `/` between names.
#[derive(Clone)]
pub(crate) struct LeftOut {
    ledger: Option<Vec<u8>>,
    junit: Vec<GlobMatcher>,
}

impl LeftOut {
    /// Both paths are canonical. Settings with a mistake leave no JUnit file out; the commands that
    /// need the settings report the mistake.
    pub fn new(root: &Path, ledger: Option<&Path>) -> Self {
        let inside = ledger.and_then(|ledger| ledger.strip_prefix(root).ok());
        let checks = settings::read(root).ok().flatten().unwrap_or_default().checks;
        let globs = checks.iter().filter_map(|check| patterns::junit(check).ok()?);
        Self {
            ledger: inside.map(git_path).filter(|path| !path.is_empty()),
            junit: globs.map(|glob| glob.compile_matcher()).collect(),
        }
    }

    pub fn is_in_ledger(&self, path: &[u8]) -> bool {
        let rest = self.ledger.as_ref().and_then(|ledger| path.strip_prefix(&ledger[..]));
        matches!(rest, Some([] | [b'/', ..]))
    }

    /// Whether an untracked file is left out.
    pub fn covers(&self, path: &[u8], metadata: &Metadata) -> bool {
        let path = path.to_str_lossy();
        let mut names = path.rsplit('/');
        let (name, folder) = (names.next().unwrap_or_default(), names.next());
        let is_masked_if_read_only =
            READ_ONLY_PLACEHOLDERS.contains(&name) || name.starts_with(".env");
        let is_placeholder = metadata.is_file()
            && metadata.len() == 0
            && (PLACEHOLDERS.contains(&name)
                || (folder == Some(".claude") && !name.starts_with(['.', '_']))
                || (is_masked_if_read_only && metadata.permissions().readonly()));
        is_placeholder || name == ".DS_Store" || self.junit.iter().any(|glob| glob.is_match(&*path))
    }
}

/// A relative path as git spells it.
pub(crate) fn git_path(path: &Path) -> Vec<u8> {
    bstr::join("/", path.iter().map(Vec::from_os_str_lossy))
}
