//! Reads the receipts that `gate` and `check` are given.

use std::io::Read;
use std::path::{Path, PathBuf};

use tallybook_adapters_receipt::{TEXT_BYTES_MAX, open};
use tallybook_adapters_worktree::{Checkout, notes};
use tallybook_app::Examination;
use tallybook_domain::gate::TrustedKey;
use tallybook_domain::{Result, limits};
use tallybook_ports::Repository;

use crate::input;

/// The text of the receipts that a command was given. It is read once, since one may be stdin.
pub struct ReceiptTexts(Vec<String>);

impl ReceiptTexts {
    /// `sources` are files, or `notes` for the git note on `tree`.
    pub fn read(sources: &[PathBuf], repository: &Checkout, tree: &str) -> Result<Self> {
        let read = |source: &PathBuf| match source.to_str() {
            Some("notes") => notes::fetch(
                Path::new(&repository.place().worktree),
                "origin",
                tree,
                TEXT_BYTES_MAX,
            ),
            _ => read_lossy(source),
        };
        sources.iter().map(read).collect::<Result<_>>().map(Self)
    }

    /// Verifies the receipts with the base's keys, and adds their facts. With no sources it does nothing.
    pub fn add_to(&self, examination: &mut Examination, repository: &Checkout) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let keys = TrustedKey::all_of(examination.range.base_policy.as_ref())?;
        let (mut verified, mut ignored) = (Vec::new(), Vec::new());
        for text in &self.0 {
            let opened = open(text, &examination.facts.tree, &keys)?;
            verified.extend(opened.verified);
            ignored.extend(opened.ignored);
        }
        examination.add_receipts(repository, verified, ignored)
    }
}

/// The prose around a receipt may be in any encoding, and only the envelopes matter.
fn read_lossy(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = input::lines(path)?.take(TEXT_BYTES_MAX as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| input::unreadable(path, error))? > TEXT_BYTES_MAX {
        return Err(limits::too_large("the receipt's file", TEXT_BYTES_MAX));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
