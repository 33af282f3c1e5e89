//! Finds the documents of a project, and reads files within limits.

use std::collections::HashSet;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use tallybook_domain::diagnostic::Problem;

use crate::error::FileError;
use crate::names::Kind;

const FILE_MIB_MAX: u64 = 16;
/// How often the folders are listed, if they keep changing meanwhile.
const LISTINGS_MAX: usize = 4;
const ROOTS: [&str; 2] = ["fcop", "docs/agents"];
/// These folders hold receipts, unofficial copies and third-party packages.
const SKIPPED_FOLDERS: [&str; 3] = ["operations", "cold", "node_modules"];

/// A file or folder inside the project.
pub(crate) struct Found {
    pub real: PathBuf,
    /// Relative to the project, with forward slashes.
    pub path: String,
}

#[derive(Default)]
pub(crate) struct Scan {
    pub documents: Vec<(Kind, Found)>,
    pub configs: Vec<Found>,
    pub problems: Vec<Problem>,
    visited: HashSet<PathBuf>,
    links: Vec<Found>,
    /// Each stage's folder, with its modification time from just before the listing.
    stages: Vec<(PathBuf, Option<SystemTime>)>,
}

impl Scan {
    /// `project` must be canonical.
    ///
    /// A task that moves into a folder already listed, out of one not yet listed, is seen in
    /// neither. So the listing is repeated if a stage's folder changed under it.
    pub fn of(project: &Path) -> Self {
        let mut listings = (1..LISTINGS_MAX).map(|_| Self::list(project));
        let settled = listings.find(|scan| scan.stages.iter().all(|it| changed_at(&it.0) == it.1));
        let mut scan = settled.unwrap_or_else(|| Self::list(project));
        scan.documents.par_sort_unstable_by(|a, b| a.1.path.cmp(&b.1.path));
        scan
    }

    fn list(project: &Path) -> Self {
        let mut scan = Self::default();
        let roots = ROOTS.map(|root| Found { real: project.join(root), path: root.into() });
        scan.links.extend(roots.into_iter().rev().filter(|root| root.real.is_dir()));
        scan.follow_links(project);
        if scan.documents.is_empty() {
            scan.walk(Found { real: project.into(), path: String::new() });
            scan.follow_links(project);
        }
        scan
    }

    /// Links are followed after real folders, so that a document is read once, at its real path.
    fn follow_links(&mut self, project: &Path) {
        while let Some(Found { real: link, path }) = self.links.pop() {
            let kind = Kind::of_file(&path);
            match link.canonicalize() {
                Ok(real) if kind.is_none() && !real.is_dir() => {}
                Ok(real) if !real.starts_with(project) => {
                    self.problems.push(FileError::LinkLeavesProject.at(&path));
                }
                Ok(real) if real.is_dir() => self.walk(Found { real, path }),
                Ok(real) if !real.is_file() => self.problems.push(FileError::NotAFile.at(&path)),
                Ok(real) if self.is_listed(&real) => {}
                Ok(real) => self.documents.extend(kind.map(|kind| (kind, Found { real, path }))),
                Err(cause) if kind.is_some() => {
                    let broken = io::Error::other(format!("the link is broken: {cause}"));
                    self.problems.push(FileError::Io(broken).at(&path));
                }
                Err(_) => {}
            }
        }
    }

    fn is_listed(&self, file: &Path) -> bool {
        Kind::of_file(&file.to_string_lossy()).is_some()
            && file.parent().is_some_and(|folder| self.visited.contains(folder))
    }

    fn walk(&mut self, top: Found) {
        let mut folders = vec![top];
        while let Some(folder) = folders.pop() {
            if !self.visited.insert(folder.real.clone()) {
                continue;
            }
            if folder.real.parent().is_some_and(|parent| parent.ends_with("_lifecycle")) {
                self.stages.push((folder.real.clone(), changed_at(&folder.real)));
            }
            let listed = fs::read_dir(&folder.real).and_then(|mut entries| {
                entries.try_for_each(|entry| self.sort(&entry?, &folder.path, &mut folders))
            });
            if let Err(cause) = listed {
                let path = if folder.path.is_empty() { "." } else { &folder.path };
                self.problems.push(FileError::Io(cause).at(path));
            }
        }
        self.links.sort_unstable_by(|a, b| b.path.cmp(&a.path));
    }

    fn sort(&mut self, entry: &DirEntry, parent: &str, folders: &mut Vec<Found>) -> io::Result<()> {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name) {
            return Ok(());
        }
        let path = if parent.is_empty() { name.to_string() } else { format!("{parent}/{name}") };
        let found = Found { real: entry.path(), path };
        let file_type = entry.file_type()?;
        match Kind::of_file(&name) {
            _ if file_type.is_symlink() => self.links.push(found),
            _ if file_type.is_dir() => folders.push(found),
            Some(kind) if file_type.is_file() => self.documents.push((kind, found)),
            Some(_) => self.problems.push(FileError::NotAFile.at(&found.path)),
            None if name == "fcop.json" && file_type.is_file() => self.configs.push(found),
            None => {}
        }
        Ok(())
    }
}

fn changed_at(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).and_then(|it| it.modified()).ok()
}

impl Found {
    pub fn read(&self) -> Result<Vec<u8>, FileError> {
        const BYTES_MAX: u64 = FILE_MIB_MAX << 20;
        let file = File::open(&self.real)?;
        let size = file.metadata()?.len();
        if size > BYTES_MAX {
            return Err(FileError::TooLarge("file", FILE_MIB_MAX));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
