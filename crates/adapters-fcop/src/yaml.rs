//! YAML as a small tree whose scalars stay text, so that `001` and `no` are what they look like.

use std::borrow::Cow;
use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::error::FileError;

const DEPTH_MAX: usize = 64;
/// Anchors and aliases may copy this many times the length of the text.
const COPIES_MAX: usize = 4;

#[derive(Clone, Default)]
pub(crate) enum Node<'a> {
    #[default]
    Null,
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    /// Keys and values, alternating.
    Map(Vec<Node<'a>>),
}

impl<'a> Node<'a> {
    fn size(&self) -> usize {
        1 + match self {
            Self::Null => 0,
            Self::Text(text) => text.len(),
            Self::List(items) | Self::Map(items) => items.iter().map(Self::size).sum(),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
            _ => None,
        }
    }

    /// What a map holds under a key in any letter case: a list's items, or the single value.
    /// A repeated key yields all its values.
    pub fn items<'s>(&'s self, key: &'s str) -> impl Iterator<Item = &'s Node<'a>> {
        let entries = if let Self::Map(entries) = self { &entries[..] } else { &[] };
        (entries.chunks_exact(2))
            .filter(
                move |entry| matches!(&entry[0], Self::Text(it) if it.eq_ignore_ascii_case(key)),
            )
            .flat_map(|entry| match &entry[1] {
                Self::List(items) => &items[..],
                single => std::slice::from_ref(single),
            })
    }

    pub fn texts<'s>(&'s self, key: &'s str) -> impl Iterator<Item = &'s str> {
        self.items(key).filter_map(|item| item.unwrapped().as_text())
    }

    /// To YAML, the wiki link `[[TASK-1]]` is a list in a list.
    fn unwrapped(&self) -> &Self {
        match self {
            Self::List(items) if items.len() == 1 => items[0].unwrapped(),
            other => other,
        }
    }

    pub fn text<'s>(&'s self, key: &'s str) -> Option<&'s str> {
        self.texts(key).next()
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(value))
    }
}

/// Parses a map that begins on line `first_line` of its file. Empty text is an empty map.
pub(crate) fn parse_map<'a>(text: &'a str, first_line: usize) -> Result<Node<'a>, FileError> {
    let flaw = |line: usize, cause: &str| FileError::Syntax {
        line: first_line + line.saturating_sub(1),
        cause: cause.into(),
    };
    let mut anchors = HashMap::new();
    let mut copy_budget = text.len() * COPIES_MAX;
    let mut copy = |node: &Node<'a>, line| {
        let left = copy_budget.checked_sub(node.size());
        copy_budget = left.ok_or_else(|| flaw(line, "anchors and aliases repeat too much"))?;
        Ok::<_, FileError>(node.clone())
    };
    let mut open: Vec<(usize, Vec<Node>)> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| flaw(error.marker().line(), error.info()))?;
        let (anchor, node) = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == DEPTH_MAX => {
                return Err(flaw(span.start.line(), "values are nested too deeply"));
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, items) = open.pop().unwrap_or_default();
                let collection = if event == Event::MappingEnd { Node::Map } else { Node::List };
                (anchor, collection(items))
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, _) if is_null(&text) => {
                (anchor, Node::Null)
            }
            Event::Scalar(text, _, anchor, _) => (anchor, Node::Text(text)),
            Event::Alias(anchor) => {
                (0, copy(anchors.get(&anchor).unwrap_or(&Node::Null), span.start.line())?)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, copy(&node, span.start.line())?);
        }
        match (open.last_mut(), node) {
            (Some((_, items)), node) => items.push(node),
            (None, node @ (Node::Map(_) | Node::Null)) => return Ok(node),
            (None, _) => return Err(flaw(1, "expected `key: value`")),
        }
    }
    Ok(Node::Null)
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}
