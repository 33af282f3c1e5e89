//! A settings file before and after an edit, and writing it whole or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use similar::TextDiff;
use tallybook_domain::{Code, Error, Result};
use tempfile::NamedTempFile;

use super::Edited;

const BOM: &str = "\u{feff}";
const BYTES_MAX: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Created,
    Updated,
    Deleted,
    Unchanged,
}

/// A planned edit of one file. A text of `None` means that the file does not exist.
pub struct FileEdit {
    pub path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl FileEdit {
    pub(super) fn plan(path: &Path, edit: impl FnOnce(&str) -> Edited<String>) -> Edited<Self> {
        let before = read(path).map_err(|error| format!("cannot be read: {error}"))?;
        let whole = before.as_deref().unwrap_or_default();
        let (bom, text) = whole.strip_prefix(BOM).map_or(("", whole), |text| (BOM, text));
        let edited = edit(text)?;
        let after = if edited == text {
            before.clone()
        } else if !edited.is_empty() {
            Some(format!("{bom}{edited}"))
        } else {
            // A symbolic link belongs to the user, and must still lead to a file that the host can
            // read.
            let is_json = path.extension().is_some_and(|it| it == "json");
            path.is_symlink().then(|| if is_json { "{}\n" } else { "" }.to_owned())
        };
        Ok(Self { path: path.to_owned(), before, after })
    }

    pub fn change(&self) -> Change {
        match (&self.before, &self.after) {
            (before, after) if before == after => Change::Unchanged,
            (None, _) => Change::Created,
            (_, None) => Change::Deleted,
            _ => Change::Updated,
        }
    }

    /// The lines that change, as a unified diff. It has no context: settings often hold tokens.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|it| it.as_deref().unwrap_or(""));
        TextDiff::from_lines(before, after).unified_diff().context_radius(0).to_string()
    }

    /// Writes the new text to a synced temporary file. Returns that file and its destination, with
    /// links resolved.
    fn draft(&self) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
        let Some(text) = &self.after else { return Ok(None) };
        let target = match self.before {
            Some(_) => fs::canonicalize(&self.path)?,
            None => self.path.clone(),
        };
        let folder = target.parent().expect("a file is in a folder");
        fs::create_dir_all(folder)?;
        let builder = &mut tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.tempfile_in(folder)?;
        if self.before.is_some() {
            draft.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(Some((draft, target)))
    }

    fn delete(&self) -> io::Result<()> {
        // Worktrees that share a linked folder name the same file twice.
        if self.path.exists() {
            fs::remove_file(&self.path)?;
        }
        // The host's own folder is removed too. The removal fails harmlessly if the folder holds
        // anything else.
        let is_hidden =
            |it: &&Path| it.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
        let _ = self.path.parent().filter(is_hidden).map(fs::remove_dir);
        Ok(())
    }

    fn failed(&self, error: &io::Error) -> Error {
        let message = format!("could not write {}: {error}", self.path.display());
        Error::new(Code::StoreUnavailable, message)
            .hint("Check free space and permissions, then run this again.")
    }
}

/// Every draft is written before the first takes its place, so a full disk changes no file.
pub fn write(edits: &[FileEdit]) -> Result<()> {
    let changed = edits.iter().filter(|edit| edit.change() != Change::Unchanged);
    let drafts = changed.map(|edit| Ok((edit, edit.draft().map_err(|error| edit.failed(&error))?)));
    for (edit, draft) in drafts.collect::<Result<Vec<_>>>()? {
        let written = match draft {
            Some((draft, target)) => draft.persist(target).map(drop).map_err(io::Error::from),
            None => edit.delete(),
        };
        written.map_err(|error| edit.failed(&error))?;
    }
    Ok(())
}

pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::metadata(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a link that leads nowhere")),
        Err(_) => Ok(None),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a file")),
        Ok(found) if found.len() > BYTES_MAX => Err(io::Error::other("it is larger than 4 MiB")),
        Ok(_) => fs::read_to_string(path).map(Some),
    }
}
