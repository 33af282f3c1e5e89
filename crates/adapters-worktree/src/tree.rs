//! Computes git's object ids in memory, so that a tree can be named without being stored.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use bstr::ByteSlice;
use sha1::{Digest, Sha1};
use sha2::Sha256;

pub(crate) const FOLDER: u32 = 0o40000;
pub(crate) const FILE: u32 = 0o100644;
pub(crate) const EXECUTABLE: u32 = 0o100755;
pub(crate) const LINK: u32 = 0o120000;
pub(crate) const SUBMODULE: u32 = 0o160000;

/// What a tree holds under one name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub mode: u32,
    /// An object id in hexadecimal. For a submodule with uncommitted changes it is a [`digest`].
    pub id: String,
}

impl Entry {
    /// Reads a mode in octal and an id, as git prints them. Mode zero means that there is no entry.
    pub fn parse(mode: &[u8], id: &[u8]) -> Option<Self> {
        let mode = u32::from_str_radix(mode.to_str().ok()?, 8).ok().filter(|mode| *mode != 0)?;
        Some(Self { mode, id: id.to_str().ok()?.to_owned() })
    }
}

/// A path, and the entry that it gets. `None` deletes the path.
pub(crate) type Edit = (Vec<u8>, Option<Entry>);

/// The entries of one tree object, by name.
pub(crate) type Tree = BTreeMap<Vec<u8>, Entry>;

/// A folder of working files, with the id that its tree object would have.
pub(crate) struct Folder<'a> {
    pub id: String,
    pub children: Vec<(&'a [u8], Child<'a>)>,
}

pub(crate) enum Child<'a> {
    File(&'a Entry),
    Folder(Folder<'a>),
}

/// The hash function of a repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Sha1,
    Sha256,
}

impl Format {
    /// The format of the repository that `id` comes from.
    pub fn of(id: &str) -> Self {
        if id.len() == 64 { Self::Sha256 } else { Self::Sha1 }
    }

    /// The length of an id in bytes.
    pub fn width(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    pub fn empty_tree(self) -> String {
        self.id_of("tree", b"")
    }

    /// The id of an object of a `kind`, such as `tree`.
    pub fn id_of(self, kind: &str, content: &[u8]) -> String {
        self.hash(format!("{kind} {}\0", content.len()).as_bytes(), content)
    }

    /// The hash of `header` followed by `content`, in hexadecimal.
    pub fn hash(self, header: &[u8], content: &[u8]) -> String {
        match self {
            Self::Sha1 => {
                const_hex::encode(Sha1::new_with_prefix(header).chain_update(content).finalize())
            }
            Self::Sha256 => {
                const_hex::encode(Sha256::new_with_prefix(header).chain_update(content).finalize())
            }
        }
    }

    /// Reads a tree object, which is a series of `MODE NAME\0` and an id in binary.
    pub fn parse_tree(self, mut content: &[u8]) -> Option<Tree> {
        let mut tree = Tree::new();
        while !content.is_empty() {
            let (mode, rest) = content.split_once_str(" ")?;
            let (name, rest) = rest.split_once_str("\0")?;
            let (id, rest) = rest.split_at_checked(self.width())?;
            let mut entry = Entry::parse(mode, const_hex::encode(id).as_bytes())?;
            // Early versions of git stored modes such as 100664. Only the owner's `x` counts.
            if entry.mode & !0o777 == FILE & !0o777 {
                entry.mode = if entry.mode & 0o100 == 0 { FILE } else { EXECUTABLE };
            }
            tree.insert(name.to_vec(), entry);
            content = rest;
        }
        Some(tree)
    }

    /// `id` at the full length of an object id. This lets a [`digest`] stand in a tree.
    pub fn padded(self, id: &str) -> String {
        format!("{id:0<0$}", self.width() * 2)
    }

    /// Arranges `files`, which are in order of path, in folders. The first `prefix` bytes of each
    /// path name the folder itself.
    pub fn folder_of(self, files: &[(Vec<u8>, Entry)], prefix: usize) -> Folder<'_> {
        let (mut content, mut children, mut rest) = (Vec::new(), Vec::new(), files);
        while let [(path, entry), others @ ..] = rest {
            let Some(length) = path[prefix..].find_byte(b'/') else {
                self.append(&mut content, &path[prefix..], entry);
                children.push((&path[prefix..], Child::File(entry)));
                rest = others;
                continue;
            };
            let (name, inner) = (&path[prefix..][..length], &path[..=prefix + length]);
            let inside;
            (inside, rest) = rest.split_at(rest.partition_point(|it| it.0.starts_with(inner)));
            let folder = self.folder_of(inside, inner.len());
            self.append(&mut content, name, &Entry { mode: FOLDER, id: folder.id.clone() });
            children.push((name, Child::Folder(folder)));
        }
        Folder { id: self.id_of("tree", &content), children }
    }

    /// The id of one tree object.
    pub fn id_of_tree(self, tree: &Tree) -> String {
        let mut entries: Vec<_> = tree.iter().collect();
        // Git sorts a folder as if its name ended with a slash.
        entries.sort_by_cached_key(|(name, entry)| {
            [&name[..], if entry.mode == FOLDER { &b"/"[..] } else { b"" }].concat()
        });
        let mut content = Vec::new();
        entries.into_iter().for_each(|(name, entry)| self.append(&mut content, name, entry));
        self.id_of("tree", &content)
    }

    fn append(self, content: &mut Vec<u8>, name: &[u8], entry: &Entry) {
        let digits = if entry.mode == FOLDER { 0..5 } else { 0..6 };
        content.extend(digits.rev().map(|place| b'0' + (entry.mode >> (3 * place) & 7) as u8));
        content.push(b' ');
        content.extend_from_slice(name);
        content.push(0);
        self.append_id(content, &entry.id);
    }

    /// Adds `id` in binary. A digest is shorter than an id, and zeros fill the rest.
    pub fn append_id(self, content: &mut Vec<u8>, id: &str) {
        let start = content.len();
        content.resize(start + self.width(), 0);
        let place = &mut content[start..][..self.width().min(id.len() / 2)];
        let _ = const_hex::decode_to_slice(id, place);
    }
}

/// The SHA-1 id of a blob that may be too large to hold in memory.
pub(crate) fn blob_id(length: u64, mut content: impl BufRead) -> io::Result<String> {
    let mut hasher = Sha1::new_with_prefix(format!("blob {length}\0"));
    while let chunk @ [_, ..] = content.fill_buf()? {
        hasher.update(chunk);
        let read = chunk.len();
        content.consume(read);
    }
    Ok(const_hex::encode(hasher.finalize()))
}

/// A digest of 32 hexadecimal digits. No git id can equal it, since those have 40 or 64.
pub(crate) fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}
