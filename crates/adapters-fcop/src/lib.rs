//! Reads an existing project as [`Evidence`]: its FCoP documents, of any generation, and the stores
//! of the CodeFlowMu runtime.
//!
//! This crate only translates: every verdict comes from `tallybook_domain::diagnostic`. It writes
//! nothing, takes no lock and follows no link out of the project.

mod document;
mod error;
mod front_matter;
mod layout;
mod names;
mod runtime;
mod scan;
mod yaml;

use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use rayon::prelude::*;
use tallybook_domain::diagnostic::{Evidence, bare_id};

use document::Document;
pub use error::Error;
use error::{FileError, VANISHED};
use names::{Kind, short_id};
use runtime::Stores;
pub use runtime::read_skills;
pub use runtime::skill_counts::JournalSkills;
use scan::{Found, Scan};
use yaml::Node;

/// How often a project is read before a file that keeps moving is reported as a problem.
const SCANS_MAX: usize = 3;
/// How many documents are read in parallel before their records are gathered.
const BATCH: usize = 1024;

/// Reads a project, its `fcop/` or `docs/agents/` folder, or any folder of FCoP documents.
///
/// A file that cannot be read is listed in [`Evidence::problems`], and the rest is still read.
/// Paths in the result are relative to `dir`.
pub fn read_project(dir: &Path) -> Result<Evidence, Error> {
    read_project_with_sessions(dir, None)
}

/// As [`read_project`], with a folder of session records that lies outside the project.
pub fn read_project_with_sessions(dir: &Path, sessions: Option<&Path>) -> Result<Evidence, Error> {
    let project = folder(dir)?;
    let stores = Stores::of(&project, sessions)?;
    let mut scans = 1;
    loop {
        let (mut evidence, documents) = read_once(&project, stores.exist());
        if scans < SCANS_MAX && evidence.problems.iter().any(|problem| problem.code == VANISHED) {
            scans += 1;
            continue;
        }
        return match evidence.problems.first() {
            _ if documents > 0 => {
                stores.read(&mut evidence);
                evidence.problems.sort_by(|a, b| a.path.cmp(&b.path));
                evidence.problems.dedup();
                Ok(evidence)
            }
            Some(problem) => Err(Error::Unreadable {
                path: dir.join(&problem.path),
                cause: problem.message.clone(),
            }),
            None => Err(Error::NoDocuments(dir.into())),
        };
    }
}

/// The canonical path of a folder that the user named.
fn folder(named: &Path) -> Result<PathBuf, Error> {
    let real = named.canonicalize().map_err(|cause| Error::opening(named, cause))?;
    if real.is_dir() { Ok(real) } else { Err(Error::NotAFolder(named.into())) }
}

/// Returns the evidence, and the number of documents that it came from.
fn read_once(project: &Path, has_runtime: bool) -> (Evidence, usize) {
    let scan = Scan::of(project);
    let mut evidence = Evidence { problems: scan.problems, ..Evidence::default() };
    let mut declared_v4 = false;
    for config in &scan.configs {
        match declares_v4(config) {
            Ok(declared) => declared_v4 |= declared,
            Err(flaw) => evidence.problems.push(flaw.at(&config.path)),
        }
    }
    let (mut documents, mut v4_documents) = (0, 0);
    for batch in scan.documents.chunks(BATCH) {
        let read = |(kind, file): &(Kind, Found)| read_document(project, declared_v4, *kind, file);
        for (part, is_v4) in batch.par_iter().filter_map(read).collect::<Vec<_>>() {
            documents += 1;
            v4_documents += usize::from(is_v4);
            evidence.append(part);
        }
    }
    // If the folder has no fcop.json, the majority of its documents decides the FCoP generation.
    layout::describe(declared_v4 || v4_documents * 2 > documents, has_runtime, &mut evidence);
    evidence.problems.sort_unstable();
    (evidence, documents)
}

fn declares_v4(config: &Found) -> Result<bool, FileError> {
    let bytes = config.read()?;
    let settings: serde_json::Value = serde_json::from_str(&UTF_8.decode(&bytes).0)
        .map_err(|error| FileError::Syntax { line: error.line(), cause: "expected JSON".into() })?;
    Ok(is_version_4(settings["protocol_version"].to_string().trim_matches('"')))
}

fn is_version_4(version: &str) -> bool {
    version.split('.').next() == Some("4")
}

/// Returns the records of one file and whether the file is FCoP 4, or `None` if the file turns out
/// not to be an FCoP document.
fn read_document(
    project: &Path,
    declared_v4: bool,
    kind: Kind,
    file: &Found,
) -> Option<(Evidence, bool)> {
    let mut part = Evidence::default();
    let path = file.path.as_str();
    let is_dated = short_id(bare_id(path)).is_some();
    if kind == Kind::Issue {
        return (is_dated || declared_v4).then_some((part, declared_v4));
    }
    let (bytes, unread) = file.read().map_or_else(|flaw| (Vec::new(), Some(flaw)), |it| (it, None));
    let text = UTF_8.decode(&bytes).0;
    let (keys, flaw, legible) = match unread.map_or_else(|| front_matter::parse(&text), Err) {
        Ok((keys, flaw)) => (keys, flaw, true),
        // The file is somebody's notes, such as `task-ideas.md`.
        Err(FileError::NoFrontMatter) if !is_dated && !declared_v4 => return None,
        Err(flaw @ FileError::NoFrontMatter) => (Node::Null, Some(flaw), true),
        Err(flaw) => (Node::Null, Some(flaw), false),
    };
    part.problems.extend(flaw.map(|flaw| flaw.at(path)));
    let is_v4 = keys.text("version").map_or(declared_v4, is_version_4);
    let document = Document { path, keys, is_v4 };
    match kind {
        // A task can be read from its file name and folder alone. Other documents need their front
        // matter.
        Kind::Task => document.task(layout::filed_stage(project, path), &mut part),
        Kind::Report if legible => part.reports.push(document.report(&bytes, &text)),
        Kind::Review if legible => part.reviews = document.reviews(),
        Kind::Eval if legible => part.evals = document.evals(),
        _ => {}
    }
    Some((part, is_v4))
}
