//! The written pages: their `sh` blocks, the output that they show, and their links.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::support::{TestEnv, files_under, write_files};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

struct Page {
    path: PathBuf,
    /// The lines outside code blocks.
    prose: String,
    /// The `sh` blocks, in order.
    script: String,
    /// The lines of the `text output` blocks, which the script must print in this order.
    output: Vec<String>,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let (mut prose, mut script, mut language) = (String::new(), String::new(), None);
        let mut output = Vec::new();
        for line in fs::read_to_string(&path).unwrap().lines() {
            match (line.trim_start().strip_prefix("```"), language) {
                (Some(opened), None) => language = Some(opened),
                (Some(_), Some(_)) => language = None,
                (None, None) => prose.extend([line, "\n"]),
                (None, Some("sh")) => script += &with_stated_status(line),
                (None, Some("text output")) if !matches!(line, "" | "...") => {
                    output.push(line.into())
                }
                (None, Some(_)) => {}
            }
        }
        Self { path, prose, script, output }
    }

    fn all() -> impl Iterator<Item = Self> {
        let front =
            ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(|name| repository().join(name));
        let paths = front.into_iter().chain(files_under(&repository().join("docs")).into_keys());
        paths.filter(|path| path.extension() == Some("md".as_ref())).map(Self::read)
    }

    fn relative_links(&self) -> impl Iterator<Item = &str> {
        let targets = self.prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        targets.filter(|target| !target.contains("://"))
    }

    /// Whether a heading has this anchor, as GitHub derives it.
    fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.lines().filter(|line| line.starts_with('#')).any(|heading| {
            let mut slug = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            slug.retain(|c| c.is_alphanumeric() || "-_".contains(c));
            slug == anchor
        })
    }
}

/// Makes a line with a comment such as `# exits 1` succeed only if it exits so.
fn with_stated_status(line: &str) -> String {
    match line.split_once("# exits ").and_then(|(_, rest)| rest.get(..1)) {
        Some(status) => format!("status=0; {{ {line}\n}} || status=$?; test $status = {status}\n"),
        None => format!("{line}\n"),
    }
}

/// The words of a line, without the ids and times that differ from run to run.
fn without_ids(line: &str) -> Vec<&str> {
    let is_time = |word: &str| {
        word.trim_end_matches(':').replace(|c: char| c.is_ascii_digit(), "0")
            == "0000-00-00T00:00:00Z"
    };
    let is_id = |word: &str| {
        word.len() >= 8 && word.chars().all(|c| c.is_ascii_hexdigit() || c.is_ascii_uppercase())
    };
    let words = line.split(' ').map(|word| if is_time(word) { "TIME" } else { word });
    let parts = words.flat_map(|word| word.split(['.', '-', ',']));
    parts.map(|part| if is_id(part) { "ID" } else { part }).collect()
}

/// A page's blocks are one script, run in a new git project that ignores a copy of `fixtures/`.
/// Where a page shows that project's folder, it writes `/project`.
#[test]
fn every_shell_example_runs() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_tallybook")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let fixtures = files_under(&repository().join("fixtures"));
    let pages: Vec<_> = Page::all().filter(|page| !page.script.is_empty()).collect();
    assert!(pages.iter().any(|page| page.path.ends_with("README.md")));
    for page in pages {
        let shell = TestEnv::without_ledger().with_var("PATH", &path);
        if page.script.contains("fixtures/") {
            write_files(fixtures.iter().map(|(file, bytes)| {
                (shell.dir.join(file.strip_prefix(repository()).unwrap()), bytes.clone())
            }));
        }
        shell.sh("git init -q -b main && echo /fixtures > .gitignore").exits(0);
        shell.sh("git config user.name demo && git config user.email demo@example.org").exits(0);
        let script = format!("# {}\nexec 2>&1\nset -eux\n{}", page.path.display(), page.script);
        let project = shell.dir.canonicalize().unwrap();
        let printed = shell.sh(&script).exits(0).stdout;
        let printed = printed.replace(project.to_str().unwrap(), "/project");
        let mut lines = printed.lines().map(without_ids);
        for shown in &page.output {
            let is_printed = lines.any(|line| line == without_ids(shown));
            assert!(is_printed, "{} shows `{shown}`, but got:\n{printed}", page.path.display());
        }
    }
}

#[test]
fn every_relative_link_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.relative_links() {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !(target.exists() && (anchor.is_empty() || Page::read(target).has_anchor(anchor))) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::read(repository().join("README.md"));
    let linked: Vec<_> = readme.relative_links().map(|link| repository().join(link)).collect();
    for page in Page::all().filter(|page| page.path != readme.path) {
        assert!(linked.contains(&page.path), "README.md lacks {}", page.path.display());
    }
}
