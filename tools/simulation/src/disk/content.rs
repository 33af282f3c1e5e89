//! A file's bytes, as the page cache has them and as the medium does.

use fastrand::Rng;

const SECTOR: usize = 512;

#[derive(Default)]
pub struct Content {
    pub cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
}

enum Change {
    /// Whole sectors as they stood after a write, and the file's size then.
    Write {
        offset: usize,
        sectors: Vec<u8>,
        size: usize,
    },
    Resize(usize),
}

impl Content {
    pub fn write(&mut self, bytes: &[u8], offset: usize) {
        put(&mut self.cached, bytes, offset);
        let size = self.cached.len();
        let start = offset - offset % SECTOR;
        let end = (offset + bytes.len()).next_multiple_of(SECTOR).min(size);
        let sectors = self.cached[start..end].to_vec();
        self.unsynced.push(Change::Write { offset: start, sectors, size });
    }

    pub fn resize(&mut self, size: usize) {
        resize(&mut self.cached, size);
        self.unsynced.push(Change::Resize(size));
    }

    pub fn sync(&mut self) {
        for change in self.unsynced.drain(..) {
            match change {
                Change::Write { offset, sectors, .. } => put(&mut self.durable, &sectors, offset),
                Change::Resize(size) => resize(&mut self.durable, size),
            }
        }
    }

    /// Each unsynced sector and file size is kept or lost at random, independently of the others.
    pub fn cut_power(&mut self, rng: &mut Rng) {
        if self.unsynced.is_empty() {
            return;
        }
        let odds = [0.0, 0.5, 0.9, 1.0][rng.usize(..4)];
        let mut final_size = self.durable.len();
        for change in self.unsynced.drain(..) {
            match change {
                Change::Write { offset, sectors, size } => {
                    for (index, sector) in sectors.chunks(SECTOR).enumerate() {
                        if rng.f32() < odds {
                            put(&mut self.durable, sector, offset + index * SECTOR);
                        }
                    }
                    if rng.f32() < odds.max(0.3) {
                        final_size = size;
                    }
                }
                Change::Resize(size) if rng.f32() < odds => {
                    resize(&mut self.durable, size);
                    final_size = size;
                }
                Change::Resize(_) => {}
            }
        }
        resize(&mut self.durable, final_size);
        self.cached.clone_from(&self.durable);
    }

    /// Whether `text` can be read now, or could be after a power cut.
    pub fn holds(&self, text: &str) -> bool {
        let written = self.unsynced.iter().filter_map(|change| match change {
            Change::Write { sectors, .. } => Some(sectors),
            Change::Resize(_) => None,
        });
        let finder = memchr::memmem::Finder::new(text);
        [&self.cached, &self.durable].into_iter().chain(written).any(|it| finder.find(it).is_some())
    }
}

fn put(file: &mut Vec<u8>, bytes: &[u8], offset: usize) {
    let end = offset + bytes.len();
    resize(file, file.len().max(end));
    file[offset..end].copy_from_slice(bytes);
}

/// `Vec::resize` goes byte by byte in a debug build.
fn resize(file: &mut Vec<u8>, size: usize) {
    file.truncate(size);
    file.extend_from_slice(&vec![0; size - file.len()]);
}
