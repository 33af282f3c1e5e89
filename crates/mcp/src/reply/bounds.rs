//! Keeps an answer small enough for a model's context, and says how to get the rest.

use serde::Serialize;
use tallybook_domain::id::Id;
use tallybook_domain::view::AttemptView;

use super::{Reply, quoted};

/// The most characters shown of a task's body, or of any text that is read on its own.
pub const PAGE_CHARS: usize = 8_000;
/// The most characters shown of each report, review, EVAL, note, answer and reason.
const EXCERPT_CHARS: usize = 1_000;
/// How many of the latest attempts, reports, reviews, EVALs and notes are shown, of each kind.
const SHOWN_MAX: usize = 5;

/// Keeps the latest items, and returns whether any were dropped.
pub fn keep_latest<T>(items: &mut Vec<T>, needed: impl Fn(&T) -> bool) -> bool {
    let (count, mut left) = (items.len(), items.len());
    items.retain(|item| {
        left -= 1;
        left < SHOWN_MAX || needed(item)
    });
    items.len() < count
}

/// The arguments with which `task_show` continues a shortened text.
#[derive(Serialize)]
struct Cut {
    text_of: String,
    offset: usize,
}

#[derive(Default)]
pub struct Cuts(Vec<Cut>);

impl Cuts {
    /// Shortens `text`, which began at the character `start`, and gives its lines.
    pub fn quote(&mut self, id: &str, text: &mut String, start: usize, max: usize) -> String {
        let Some((end, _)) = text.char_indices().nth(max) else { return quoted(text) };
        text.truncate(end);
        let offset = start + max;
        self.0.push(Cut { text_of: id.into(), offset });
        format!(
            "{}\nCut. For the rest: task_show with text_of: {id}, offset: {offset}",
            quoted(text)
        )
    }

    pub fn excerpt(&mut self, id: Id, text: &mut Option<String>) -> Option<String> {
        Some(self.quote(&id.to_string(), text.as_mut()?, 0, EXCERPT_CHARS))
    }

    pub fn attempt(&mut self, attempt: &mut AttemptView) -> impl Iterator<Item = String> + use<> {
        let AttemptView { attempt_id, agent_id, observed_actions, .. } = &attempt;
        let end = attempt.ended.map_or("open", |end| end.as_str());
        let head = format!(
            "Attempt {attempt_id} by {agent_id}: {end}; observed actions: {observed_actions}"
        );
        [head].into_iter().chain(self.excerpt(attempt.attempt_id, &mut attempt.reason))
    }

    pub fn noted_in(self, mut reply: Reply) -> Reply {
        if !self.0.is_empty() {
            reply.json["cut"] = serde_json::json!(self.0);
            reply.add_step(
                "Some text is cut. For the rest, call task_show with an item of `cut`.".into(),
            );
        }
        reply
    }
}
