//! The two kinds of path pattern in the settings: gitignore patterns, and `junit` globs.

use globset::{Glob, GlobBuilder};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tallybook_domain::gate::CheckSpec;
use tallybook_domain::{Error, Result};

/// Compiles gitignore patterns, which apply from the root of the working tree.
pub(crate) fn gitignore(patterns: &[String]) -> Result<Gitignore> {
    let invalid = |error: ignore::Error| {
        Error::invalid(error.to_string())
            .hint("Write the pattern as a line of .gitignore, such as \".github/**\".")
    };
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        // The library reads braces as alternatives, where git reads them as plain characters.
        let mut escaped = String::new();
        let mut after_backslash = false;
        for c in pattern.chars() {
            if matches!(c, '{' | '}') && !after_backslash {
                escaped.push('\\');
            }
            after_backslash = c == '\\' && !after_backslash;
            escaped.push(c);
        }
        builder.add_line(None, &escaped).map_err(invalid)?;
    }
    builder.build().map_err(invalid)
}

/// Whether `path` or a folder above it matches. As in git, `!` cannot exempt a file whose folder
/// matches.
pub(crate) fn matches(patterns: &Gitignore, path: &str) -> bool {
    let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    folders.any(|folder| patterns.matched(folder, true).is_ignore())
        || patterns.matched(path, false).is_ignore()
}

/// The glob of a check's JUnit files, from the root of the working tree.
pub(crate) fn junit(check: &CheckSpec) -> Result<Option<Glob>> {
    let Some(pattern) = check.junit.as_ref().map(|it| it.replace('\\', "/")) else {
        return Ok(None);
    };
    let invalid = |message: String| {
        Error::invalid(message).hint("Give a path or glob from `dir`, such as \"build/junit.xml\".")
    };
    let outside = || invalid("it must be a relative path inside the project".into());
    let dir = globset::escape(&check.dir);
    let mut names = Vec::new();
    for name in dir.split('/').chain(pattern.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop().ok_or_else(outside)?),
            name => names.push(name),
        }
    }
    if pattern.is_empty() || pattern.starts_with('/') || pattern.contains(':') {
        return Err(outside());
    }
    let glob = GlobBuilder::new(&names.join("/")).literal_separator(true).build();
    glob.map(Some).map_err(|error| invalid(error.to_string()))
}
