//! The paths that decide what a pass is worth, and so need a person's look when they change.

use std::collections::{BTreeMap, BTreeSet};

use super::executed::{Executed, MAKEFILES};
use super::policy::SETTINGS_FILE;
use super::range::Range;
use super::requirements::RequiredCheck;
use crate::Result;
use crate::files::{ChangedFile, FileStatus};

/// The protected paths among the files that `range` changes, in order.
///
/// `matched` are the changed paths that match the policy's patterns. The settings file and each
/// script that one of `checks` executes are protected too, once the base has them. So is a
/// `package.json`, but only if the change touches a script of it that a check runs. To find that
/// out, `versions_of` gives a file's content before and after the change, where it can be read.
pub fn protected_paths(
    range: &Range,
    checks: &[RequiredCheck],
    changed: &[ChangedFile],
    matched: &[&str],
    versions_of: impl Fn(&str) -> Result<[Option<Vec<u8>>; 2]>,
) -> Result<Vec<String>> {
    let executed = Executed::by(checks.iter().flat_map(|it| &it.spec));
    let matched: BTreeSet<_> = matched.iter().copied().collect();
    let has_settings = range.base_policy.is_some();
    let mut protected = Vec::new();
    for ChangedFile { path, status, .. } in changed {
        let is_in_base = *status != FileStatus::Added;
        // `make` prefers these names to the `Makefile` that the base has.
        let displaces = has_settings && MAKEFILES[..2].iter().any(|name| path.ends_with(name));
        let of_manifest = executed.package_scripts.iter().filter(|(manifest, _)| manifest == path);
        let scripts: Vec<_> = of_manifest.map(|(_, script)| script.clone()).collect();
        if matched.contains(path.as_str())
            || (path == SETTINGS_FILE && has_settings)
            || ((is_in_base || displaces) && executed.files.contains(path))
            || (is_in_base && !scripts.is_empty() && changes_a_script(scripts, versions_of(path)?))
        {
            protected.push(path.clone());
        }
    }
    Ok(protected)
}

/// Whether two versions of a `package.json` differ in one of the scripts that are `named`, in a
/// script that runs before or after it, or in one that it mentions. An unreadable version differs.
fn changes_a_script(mut named: Vec<String>, versions: [Option<Vec<u8>>; 2]) -> bool {
    #[derive(serde::Deserialize)]
    struct Manifest {
        #[serde(default)]
        scripts: BTreeMap<String, serde_json::Value>,
    }
    let read = |bytes: Option<Vec<u8>>| {
        let text = String::from_utf8(bytes?).ok()?;
        serde_json::from_str::<Manifest>(text.trim_start_matches('\u{feff}')).ok()
    };
    let [Some(before), Some(after)] = versions.map(read) else { return true };
    let mut seen = BTreeSet::new();
    while let Some(name) = named.pop() {
        if !seen.insert(name.clone()) {
            continue;
        }
        for name in ["pre", "", "post"].map(|prefix| format!("{prefix}{name}")) {
            let script = before.scripts.get(&name);
            if script != after.scripts.get(&name) {
                return true;
            }
            let line = script.and_then(|script| script.as_str()).unwrap_or_default();
            let words = line.split(|c: char| c.is_whitespace() || "&|;()'\"".contains(c));
            named.extend(words.filter(|word| before.scripts.contains_key(*word)).map(String::from));
        }
    }
    false
}

#[test]
fn only_the_scripts_that_a_check_reaches_count() {
    let manifest = |scripts: &str| Some(format!(r#"{{"scripts": {{{scripts}}}}}"#).into_bytes());
    let before = r#""test": "npm run unit&&npm run test", "unit": "jest", "docs": "typedoc""#;
    for (after, is_changed) in [
        (before.replace("typedoc", "jsdoc"), false),
        (before.replace(", ", ",\r\n"), false),
        (before.replace("npm run unit&&", ""), true),
        (before.replace("jest", "exit 0"), true),
        (format!(r#"{before}, "preunit": "rm -r test""#), true),
        (format!("{before},"), true),
    ] {
        let versions = [manifest(before), manifest(&after)];
        assert_eq!(changes_a_script(vec!["test".into()], versions), is_changed, "{after}");
    }
}
