//! What a change must meet: the base's policy, and the checks that the change adds.

use serde::{Deserialize, Serialize};

use super::policy::{ApprovalRule, CheckId, CheckSpec, Policy, SETTINGS_FILE};
use super::range::Range;
use crate::files::ChangedFile;

/// The rules that apply to one change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Requirements {
    /// The project's checks. A task's own checks come with the task.
    pub checks: Vec<RequiredCheck>,
    /// Who must approve the change.
    pub approval: ApprovalRule,
    /// Gitignore patterns of the paths whose changes need a person's look.
    pub protected: Vec<String>,
}

/// A check that a change must pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequiredCheck {
    /// The identity of the check, under which its runs are found.
    pub id: CheckId,
    /// What to run, or `None` once that text has been erased.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec: Option<CheckSpec>,
    /// Whether the base has the check and the change removes or alters it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// What to call it if it has no `spec` because a receipt leaves that out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub described_as: Option<String>,
}

impl From<CheckSpec> for RequiredCheck {
    fn from(spec: CheckSpec) -> Self {
        Self { id: spec.id(), spec: Some(spec), dropped: false, described_as: None }
    }
}

impl RequiredCheck {
    /// The command and its folder, for people.
    pub fn label(&self) -> String {
        let stand_in = || self.described_as.as_deref().unwrap_or(crate::text::ERASED).into();
        self.spec.as_ref().map_or_else(stand_in, ToString::to_string)
    }

    /// Removes every later check that has the id of an earlier one. A check that is asked for in
    /// any other way than as a dropped one does not count as dropped.
    pub fn distinct(checks: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut distinct: Vec<Self> = Vec::new();
        for check in checks {
            match distinct.iter_mut().find(|it| it.id == check.id) {
                Some(first) => first.dropped &= check.dropped,
                None => distinct.push(check),
            }
        }
        distinct
    }
}

impl From<&Policy> for Requirements {
    fn from(policy: &Policy) -> Self {
        Self {
            checks: RequiredCheck::distinct(policy.checks.iter().cloned().map(Into::into)),
            approval: policy.approval,
            protected: policy.protected.clone(),
        }
    }
}

impl Requirements {
    /// The rules for `range`, which changes the files `changed`.
    ///
    /// They come from the base, so that a change cannot loosen the rules that judge it. It can only
    /// add checks. Its own settings apply in full only if the base has none.
    pub fn of(range: &Range, changed: &[ChangedFile]) -> Self {
        let Some(base) = &range.base_policy else {
            return range.own_policy.as_ref().map(Self::from).unwrap_or_default();
        };
        let mut requirements = Self::from(base);
        // Settings that the change leaves alone may be older than the base's, and add nothing.
        if changed.iter().any(|file| file.path == SETTINGS_FILE) {
            requirements.checks.iter_mut().for_each(|check| check.dropped = true);
            let own = range.own_policy.iter().flat_map(|policy| policy.checks.clone());
            requirements.checks =
                RequiredCheck::distinct(requirements.checks.into_iter().chain(own.map(Into::into)));
        }
        requirements
    }
}
