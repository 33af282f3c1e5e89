//! The head mark: the last acknowledged anchor, in a small file that is never synced.
//!
//! SQLite silently drops a damaged log frame and all after it. The mark is how that is noticed.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use tallybook_domain::journal::{Anchor, Hash};

const LINE_BYTES: usize = 20 + 1 + 64 + 1 + 16 + 1;

/// Formats the mark. The line has a fixed length, so it overwrites the previous line whole, and a
/// checksum, so a mixture of two lines is detected.
fn line(mark: Anchor) -> String {
    let anchor = format!("{:020}:{}", mark.seq, mark.hash);
    format!("{anchor} {:.16}\n", Hash::of(anchor.as_bytes()))
}

/// Returns `None` when the file is missing, empty or torn, as it may be after a power cut.
pub(crate) fn read(path: &Path) -> Option<Anchor> {
    let mut bytes = [0; LINE_BYTES];
    File::open(path).ok()?.read_exact(&mut bytes).ok()?;
    let text = str::from_utf8(&bytes).ok()?;
    let mark = text.split_once(' ')?.0.parse().ok()?;
    (line(mark) == text).then_some(mark)
}

pub(crate) fn write(path: &Path, mark: Anchor) -> io::Result<()> {
    let mut file = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => create(path)?,
        opened => opened?,
    };
    file.write_all(line(mark).as_bytes())
}

fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(path)?;
    tallybook_files::inherit_owner_of_open(&file, path).map(|()| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_torn_at_any_byte_is_the_old_one_the_new_one_or_none() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let old = Anchor { seq: 99, hash: Hash::of(b"old") };
        let new = old.followed_by("{}");
        for cut in 0..=LINE_BYTES {
            let torn = [&line(new)[..cut], &line(old)[cut..]].concat();
            std::fs::write(&file, &torn).unwrap();
            let whole = [old, new].into_iter().find(|&mark| line(mark) == torn);
            assert_eq!(read(file.path()), whole, "cut at {cut}");
        }
    }
}
