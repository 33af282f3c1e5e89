//! The names in a fact that can be erased: paths, branches, tools, programs and skills.
//!
//! They are taken out of a fact before it is hashed, and are stored beside it with its text.
//! Format 1 stored them inside the entry. There they stay, and are no longer shown once erased.

use std::mem::take;

use serde::{Deserialize, Serialize};
use tallybook_domain::place::Place;
use tallybook_domain::text::ERASED;

use super::Fact;

/// The default is what an erasure leaves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Names {
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<Place>,
    /// The working tree in which a check ran.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    worktree: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skills: Vec<String>,
}

impl Names {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Fact {
    /// Whether this kind of fact has any [`Names`].
    pub(crate) fn can_hold_names(&self) -> bool {
        self.registered().is_some()
            || matches!(
                self,
                Self::TaskClaimed { .. } | Self::Reported { .. } | Self::Reviewed { .. }
            )
    }

    /// Removes the names. Each skill leaves an empty string behind, so their number is kept.
    pub(crate) fn take_names(&mut self) -> Names {
        let skills = self.skills_mut().iter_mut().map(take).collect();
        let mut names = Names { skills, ..Names::default() };
        self.swap_other_names(&mut names);
        names
    }

    /// Puts back what [`Self::take_names`] removed. A skill that `names` lacks reads [`ERASED`].
    pub(crate) fn restore_names(&mut self, mut names: Names) {
        self.swap_other_names(&mut names);
        let mut kept = names.skills.into_iter();
        self.skills_mut().fill_with(|| kept.next().unwrap_or_else(|| ERASED.into()));
    }

    fn skills_mut(&mut self) -> &mut [String] {
        match self {
            Self::Skill { name, .. } => std::slice::from_mut(name),
            Self::Reviewed { skills, .. } => skills,
            _ => &mut [],
        }
    }

    fn swap_other_names(&mut self, names: &mut Names) {
        use std::mem::swap;
        if let Self::RunStarted { check: Some(check), .. } = self {
            swap(&mut check.worktree, &mut names.worktree);
        }
        match self {
            Self::TaskClaimed { place, .. } | Self::Reported { place, .. } => {
                swap(place, &mut names.place);
            }
            Self::Action { fields, .. }
            | Self::Skill { fields, .. }
            | Self::RunStarted { fields, .. }
            | Self::RunFinished { fields, .. } => {
                swap(&mut fields.tool, &mut names.tool);
                swap(&mut fields.program, &mut names.program);
                swap(&mut fields.path, &mut names.path);
            }
            _ => {}
        }
    }
}
