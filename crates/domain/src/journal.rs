//! Journal entries as a store keeps them: opaque text, chained by hashes.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use crate::names::ParseError;

/// A BLAKE3 digest, written as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schemars", schemars(with = "String", inline))]
pub struct Hash(pub [u8; 32]);

impl Hash {
    /// Hashes `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        Self(*blake3::hash(bytes).as_bytes())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Hash {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let digits = const_hex::decode_to_array(text).ok().filter(|_| text.len() == 64);
        digits.map(Self).ok_or(ParseError("expected 64 hex digits"))
    }
}

serde_as_text!(Hash);

/// A position in the journal, with a hash that covers every entry up to that position. It is
/// written `SEQ:HASH`. The default is the start of an empty journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Anchor {
    /// The entry's position in the journal, counted from 1.
    pub seq: u64,
    /// The chained hash of all entries up to and including `seq`.
    pub hash: Hash,
}

impl Anchor {
    /// Returns the anchor that results from appending `entry` at this position.
    pub fn followed_by(self, entry: &str) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.hash.0).update(entry.as_bytes());
        Self { seq: self.seq + 1, hash: Hash(*hasher.finalize().as_bytes()) }
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seq, self.hash)
    }
}

impl FromStr for Anchor {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let parse = || {
            let (seq, hash) = text.trim().split_once(':')?;
            Some(Self { seq: seq.parse().ok()?, hash: hash.parse().ok()? })
        };
        parse().ok_or(ParseError("expected SEQ:HASH, as a verification gives it"))
    }
}

serde_as_text!(Anchor);

named_enum! {
    /// Erasable data that is stored alongside an entry. The entry holds only a digest of the data,
    /// so erasing the data leaves the hash chain intact.
    pub enum Part {
        /// Free text: titles, bodies, reasons.
        Text = "text",
        /// A raw payload, or a command's arguments and output.
        Raw = "raw",
        /// The digest of a request that had an idempotency key.
        Request = "request",
    }
}

/// One optional value for each [`Part`].
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Parts<T = String> {
    /// The value for [`Part::Text`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<T>,
    /// The value for [`Part::Raw`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw: Option<T>,
    /// The value for [`Part::Request`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<T>,
}

impl<T> Parts<T> {
    /// Returns whether no part has a value.
    pub fn is_empty(&self) -> bool {
        self.present().next().is_none()
    }

    /// Iterates over the parts that have a value.
    pub fn present(&self) -> impl Iterator<Item = (Part, &T)> {
        Part::ALL.iter().filter_map(|&part| Some((part, self[part].as_ref()?)))
    }
}

impl<T> Default for Parts<T> {
    fn default() -> Self {
        Self { text: None, raw: None, request: None }
    }
}

impl<T> Index<Part> for Parts<T> {
    type Output = Option<T>;

    fn index(&self, part: Part) -> &Option<T> {
        match part {
            Part::Text => &self.text,
            Part::Raw => &self.raw,
            Part::Request => &self.request,
        }
    }
}

impl<T> IndexMut<Part> for Parts<T> {
    fn index_mut(&mut self, part: Part) -> &mut Option<T> {
        match part {
            Part::Text => &mut self.text,
            Part::Raw => &mut self.raw,
            Part::Request => &mut self.request,
        }
    }
}

/// A stored entry. `entry` and each part are one compact JSON object with no line break in it;
/// a store gives back exactly the bytes it was given and need not look inside.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The entry's position in the journal. Positions count from 1, with no gaps.
    pub seq: u64,
    /// The chained hash of all entries up to and including this one.
    pub hash: Hash,
    /// The entry, as JSON.
    pub entry: String,
    /// The erasable data that is stored alongside the entry.
    pub parts: Parts,
}

impl Record {
    /// Returns a copy that has only the named `parts`.
    pub fn with_only(&self, parts: &[Part]) -> Self {
        let mut kept = Parts::default();
        parts.iter().for_each(|&part| kept[part].clone_from(&self.parts[part]));
        Self { seq: self.seq, hash: self.hash, entry: self.entry.clone(), parts: kept }
    }

    /// Returns this record's position and hash.
    pub fn anchor(&self) -> Anchor {
        Anchor { seq: self.seq, hash: self.hash }
    }

    /// Returns the length of the entry and of all its parts together.
    pub fn content_bytes(&self) -> usize {
        self.entry.len() + self.parts.present().map(|(_, part)| part.len()).sum::<usize>()
    }
}
