//! Dependencies point inward.

use std::process::Command;

use serde_json::Value;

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
    "unicode-width",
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
        Some("panel") => matches!(inner, "domain" | "engine" | "app"),
        Some("http") if inner == "panel" => true,
        Some("hosts") if inner == "spool" => true,
        Some("mcp" | "hosts" | "http" | "remote" | "spool") => {
            matches!(inner, "domain" | "ports" | "app" | "wire")
        }
        Some(name) if name.starts_with("adapters-") => {
            matches!(inner, "domain" | "ports")
        }
        Some(_) => panic!("give {package} its place in this test"),
    }
}

#[test]
fn dependencies_point_inward() {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata = Reply::new("cargo metadata", output).exits(0).json();
    let mut arrows = Vec::new();
    for package in list(&metadata["packages"]) {
        let shipped = list(&package["dependencies"]).iter().filter(|d| d["kind"] != "dev");
        arrows.extend(shipped.map(|d: &Value| (text(&package["name"]), text(&d["name"]))));
    }
    assert!(arrows.contains(&("tallybook-app", "tallybook-domain")));
    arrows.retain(|(package, dependency)| !may_depend(package, dependency));
    assert_eq!(arrows, []);
}
