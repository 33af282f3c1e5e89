//! The shape of the code: dependencies point inward, names are unique, the pure crates know no
//! host or terminal, and modules form no import cycles of two.

mod source;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use self::source::{Files, Outline, read_files};
use crate::support::{Reply, list, text};

/// Libraries that have no I/O, async, clock or randomness, or none with the features in use.
const PURE: &[&str] = &[
    "blake3",
    "const-hex",
    "jiff",
    "serde",
    "serde_json",
    "shlex",
    "thiserror",
    "ulid",
    "unicode-normalization",
];

/// A library that only one crate may know.
const CONFINED: &[(&str, &str)] = &[
    ("rusqlite", "tallybook-adapters-sqlite"),
    ("clap", "tallybook"),
    ("rmcp", "tallybook-mcp"),
    ("axum", "tallybook-http"),
    ("hyper", "tallybook-http"),
    ("askama", "tallybook-panel"),
    ("ureq", "tallybook-remote"),
    ("quick-xml", "tallybook-adapters-results"),
    ("tokio-postgres", "tallybook-adapters-postgres"),
];

fn may_depend(package: &str, dependency: &str) -> bool {
    let Some(inner) = dependency.strip_prefix("tallybook-") else {
        let confined = CONFINED.iter().find(|(library, _)| *library == dependency);
        return match package {
            "tallybook-domain" | "tallybook-engine" => PURE.contains(&dependency),
            "tallybook-bench" => true,
            _ => confined.is_none_or(|(_, owner)| *owner == package),
        };
    };
    match package.strip_prefix("tallybook-") {
        // The programs wire everything together.
        None | Some("bench" | "simulation") => true,
        Some("domain" | "files") => false,
        Some(name) if inner == "files" => !matches!(name, "engine" | "ports" | "app"),
        Some("engine" | "ports" | "wire") => inner == "domain",
        Some("app") => matches!(inner, "domain" | "engine" | "ports"),
        Some("panel") => matches!(inner, "domain" | "engine" | "app" | "wire"),
        Some("http") if inner == "panel" => true,
        Some("hosts" | "http") if inner == "spool" => true,
        Some("mcp" | "hosts" | "http" | "remote" | "spool") => {
            matches!(inner, "domain" | "ports" | "app" | "wire")
        }
        Some(name) if name.starts_with("adapters-") => {
            matches!(inner, "domain" | "ports")
        }
        Some(_) => panic!("give {package} its place in this test"),
    }
}

/// The domain may use schemars only behind a feature that is off by default.
fn is_opt_in_schemars(package: &Value, dependency: &Value) -> bool {
    package["name"] == "tallybook-domain"
        && package["features"]["default"].is_null()
        && dependency["name"] == "schemars"
        && dependency["optional"] == true
}

#[test]
fn dependencies_point_inward() {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata = Reply::new("cargo metadata", output).exits(0).json();
    let mut arrows = Vec::new();
    for package in list(&metadata["packages"]) {
        let shipped = list(&package["dependencies"]).iter().filter(|d| d["kind"] != "dev");
        let shipped = shipped.filter(|d| !is_opt_in_schemars(package, d));
        arrows.extend(shipped.map(|d: &Value| (text(&package["name"]), text(&d["name"]))));
    }
    assert!(arrows.contains(&("tallybook-app", "tallybook-domain")));
    arrows.retain(|(package, dependency)| !may_depend(package, dependency));
    assert_eq!(arrows, []);
}

fn crates_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn files_of(name: &str) -> Files {
    let files = read_files(&crates_folder().join(name).join("src"));
    assert!(!files.is_empty(), "{name} has no source files");
    files
}

fn sample(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(path, text)| (path.into(), text.into())).collect()
}

fn repeated_type_names(crates: &[Files]) -> Vec<String> {
    let mut names: Vec<_> = crates.iter().flat_map(|it| Outline::of(it).public_types).collect();
    names.sort();
    names.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0].clone()).collect()
}

#[test]
fn no_two_public_types_share_a_name() {
    let first = sample(&[("lib.rs", "pub struct Task; pub(crate) struct Line;")]);
    let second = sample(&[("lib.rs", "mod inner { pub trait Task {} } pub enum Line {}")]);
    assert_eq!(repeated_type_names(&[first, second]), ["Task"]);

    let crates = ["domain", "engine", "ports", "app"].map(files_of);
    assert_eq!(repeated_type_names(&crates), [""; 0]);
}

/// Returns each line that names an agent host, words a command line or holds an ANSI escape.
/// A file's test module is skipped, because a test may use such text as input.
fn transport_wording(files: &Files) -> Vec<String> {
    const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "\"cursor"];
    const ESCAPES: [&str; 4] = ["\x1b", "\\x1b", "\\u{1b}", "\\u{001b}"];
    // Every stored request digest was hashed with this prefix. No reader ever sees it.
    const DIGEST_PREFIX: &str = r#""tallybook request 1\n""#;
    let is_wording = |line: &str| {
        let line = line.replace(DIGEST_PREFIX, "");
        let lower = line.to_lowercase();
        let mut after_program = line.split("tallybook ").skip(1);
        HOSTS.iter().chain(&ESCAPES).any(|word| lower.contains(word))
            || line.contains("Cursor")
            || after_program
                .any(|rest| rest.starts_with(|c: char| c.is_lowercase() || "-{".contains(c)))
    };
    let mut found = Vec::new();
    for (path, text) in files {
        let shipped = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = shipped.lines().filter(|line| is_wording(line));
        found.extend(lines.map(|line| format!("{path}: {}", line.trim())));
    }
    found
}

#[test]
fn the_pure_crates_know_no_host_command_line_or_terminal() {
    for line in ["\"claude-code\"", "// Cursor", "Run `tallybook verify`.", "\"\\x1b[31m\""] {
        assert_eq!(transport_wording(&sample(&[("a.rs", line)])), [format!("a.rs: {line}")]);
    }

    for name in ["domain", "engine"] {
        assert_eq!(transport_wording(&files_of(name)), [""; 0], "in {name}");
    }
}

#[test]
fn no_two_sibling_modules_import_each_other() {
    let cycles_with = |code_of_b: &str| {
        let files = sample(&[
            ("lib.rs", "mod a; mod b; pub use a::{A as Renamed, *}; pub struct Root;"),
            ("a/mod.rs", "mod inner; pub struct A; pub fn make() {}"),
            ("a/inner.rs", "use crate::b::B;"),
            ("b.rs", &format!("pub struct B; {code_of_b}")),
        ]);
        Outline::of(&files).mutual_imports()
    };
    for import in [
        "use crate::a::A;",
        "use super::{Root, a::{self}};",
        "use crate::Renamed;",
        "fn f() { super::make() }",
        "use super::*; fn f(_: Renamed) {}",
    ] {
        assert_eq!(cycles_with(import), ["a <-> b"], "{import}");
    }
    for condition in ["test", "all(test, unix)"] {
        let code = format!("use crate::Root; #[cfg({condition})] mod tests {{ use crate::A; }}");
        assert_eq!(cycles_with(&code), [""; 0], "{condition}");
    }

    let mut cycles = Vec::new();
    for folder in crates_folder().read_dir().unwrap() {
        let name = folder.unwrap().file_name().into_string().unwrap();
        let pairs = Outline::of(&files_of(&name)).mutual_imports();
        cycles.extend(pairs.iter().map(|pair| format!("{name}: {pair}")));
    }
    assert_eq!(cycles, [""; 0]);
}
