//! The choices that an interface makes when it renders a result.

use crate::diagnostic::reason::{Reason, Status};

/// The role that a piece of rendered text plays, from which a [`Theme`] chooses its style.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// A heading, a task's id or the closing summary.
    Strong,
    /// Supporting detail, such as the sources of a finding.
    Dim,
    /// A mark or a word that stands for this status.
    Status(Status),
}

/// The styles and wording of one interface. The default is plain text that names no interface.
///
/// ```
/// use tallybook_domain::diagnostic::{Evidence, Format, Theme, Tone, reconcile};
///
/// let theme = Theme::PLAIN.with_paint(|tone, text| match tone {
///     Tone::Strong => format!("*{text}*"),
///     _ => text.to_owned(),
/// });
/// assert!(reconcile(&Evidence::default()).render(Format::Text, theme).starts_with("*0 reports"));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Theme {
    pub(super) paint: fn(Tone, &str) -> String,
    advice: fn(Reason) -> Option<String>,
    pub(super) json_output: &'static str,
}

impl Theme {
    /// The default theme, which adds no styles and uses the advice of [`Reason::explanation`].
    pub const PLAIN: Self =
        Self { paint: |_, text| text.to_owned(), advice: |_| None, json_output: "the JSON output" };

    /// Sets the function that styles text. Only the text format is styled.
    pub const fn with_paint(self, paint: fn(Tone, &str) -> String) -> Self {
        Self { paint, ..self }
    }

    /// Sets the function that words a reason's advice. Where it returns `None`, the default applies.
    pub const fn with_advice(self, advice: fn(Reason) -> Option<String>) -> Self {
        Self { advice, ..self }
    }

    /// Sets the phrase that refers a reader to the JSON output when a long result is abridged.
    pub const fn with_json_output(self, json_output: &'static str) -> Self {
        Self { json_output, ..self }
    }

    /// Styles `text` for its role.
    pub fn paint(&self, tone: Tone, text: &str) -> String {
        (self.paint)(tone, text)
    }

    /// Returns what to do about `reason` in this theme's words, or `None` if nothing needs doing.
    pub fn advice(&self, reason: Reason) -> Option<String> {
        (self.advice)(reason).or_else(|| reason.explanation().advice.map(String::from))
    }
}

impl Default for Theme {
    fn default() -> Self {
        Self::PLAIN
    }
}
