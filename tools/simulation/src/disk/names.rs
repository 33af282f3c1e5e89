//! Directory entries, each of which becomes durable by itself.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::content::Content;

#[derive(Default)]
pub struct Inode {
    pub content: Content,
    pub shared_locks: usize,
    pub exclusive_lock: bool,
}

#[derive(Clone)]
pub enum Node {
    Folder,
    File(Arc<Mutex<Inode>>),
}

/// For each path, the nodes that it has named since its folder was synced: the durable node first,
/// and the current node last.
#[derive(Default)]
pub struct Names(BTreeMap<String, Vec<Option<Node>>>);

impl Names {
    pub fn get(&self, path: &str) -> io::Result<Node> {
        if path.is_empty() {
            return Ok(Node::Folder);
        }
        let node = self.0.get(path).and_then(|history| history.last()?.clone());
        node.ok_or_else(|| ErrorKind::NotFound.into())
    }

    pub fn require_folder(&self, path: &str) -> io::Result<()> {
        match self.get(path)? {
            Node::Folder => Ok(()),
            Node::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub fn set(&mut self, path: &str, node: Option<Node>) {
        self.0.entry(path.into()).or_insert_with(|| vec![None]).push(node);
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let present =
            self.0.keys().filter(|path| split(path).0 == folder && self.get(path).is_ok());
        present.map(|path| split(path).1.into()).collect()
    }

    pub fn sync(&mut self, in_folder: impl Fn(&str) -> bool) {
        for (path, history) in &mut self.0 {
            if history.len() > 1 && in_folder(split(path).0) {
                history.drain(..history.len() - 1);
            }
        }
    }

    /// Each path reverts to a random one of its earlier nodes. The files of a lost folder are lost
    /// too.
    pub fn cut_power(&mut self, rng: &mut Rng) {
        for (path, mut history) in std::mem::take(&mut self.0) {
            let node = history.swap_remove(rng.usize(..history.len()));
            if node.is_some() && self.require_folder(split(&path).0).is_ok() {
                self.0.insert(path, vec![node]);
            }
        }
    }

    /// Every file that has a name, or may get one back in a power cut.
    pub fn files(&self) -> impl Iterator<Item = (&str, &Mutex<Inode>)> {
        self.0.iter().flat_map(|(path, history)| {
            history.iter().filter_map(move |node| match node {
                Some(Node::File(inode)) => Some((path.as_str(), &**inode)),
                _ => None,
            })
        })
    }
}

/// The folder and the last name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
