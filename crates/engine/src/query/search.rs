//! Finding tasks by their words.

use tallybook_domain::Result;
use tallybook_domain::gate::ChangeKey;
use tallybook_domain::id::TaskId;
use tallybook_domain::state::Order;
use tallybook_domain::text::folded;

use crate::state::{State, TaskState, keys};

/// The words of a search. A task must have all of them, in any order.
pub(super) struct Search(Vec<Word>);

struct Word {
    folded: String,
    /// Set if the word is a number, such as `14` or `#14`.
    number: Option<u64>,
    /// The key that a branch of this name would have.
    as_branch: ChangeKey,
}

impl Search {
    pub fn new(words: &str) -> Self {
        let word = |word: &str| {
            let digits = word.strip_prefix('#').unwrap_or(word);
            let number = digits.parse().ok().filter(|_| !digits.starts_with('+'));
            let folded = folded(if number.is_some() { digits } else { word });
            Word { folded, number, as_branch: ChangeKey::of_branch(word) }
        };
        Self(words.split_whitespace().map(word).collect())
    }

    /// It reads the task's branches, and then its body, only while some word is still missing.
    pub fn finds(&self, state: State<'_>, task: &TaskState) -> Result<bool> {
        let mut missing: Vec<_> = self.0.iter().filter(|word| !word.names(task.task_id)).collect();
        let link = task.link.iter().map(|(link, _)| link);
        for text in task.title.iter().chain(&task.spec.labels).chain(link) {
            strike_out(&mut missing, text);
        }
        if let Some(id) = task.last_attempt.filter(|_| !missing.is_empty()) {
            let attempt = state.attempt(id)?;
            // A run records only the key of its branch.
            missing.retain(|word| attempt.branch.as_ref() != Some(&word.as_branch));
            for event in attempt.report_id.or(attempt.latest_work).into_iter().chain([id]) {
                let branch = state.place_of(event)?.and_then(|place| place.branch);
                strike_out(&mut missing, &branch.unwrap_or_default());
            }
        }
        if !missing.is_empty() {
            strike_out(&mut missing, &state.body_of(task)?.unwrap_or_default());
        }
        Ok(missing.is_empty())
    }
}

fn strike_out(missing: &mut Vec<&Word>, text: &str) {
    let text = folded(text);
    missing.retain(|word| !word.is_in(&text));
}

impl Word {
    /// Every id holds the word "task" and most digits, so only a larger part of one counts.
    fn names(&self, id: TaskId) -> bool {
        match self.number {
            Some(number) => number == id.number || number == u64::from(id.date),
            None => self.folded.contains('-') && folded(&id.to_string()).contains(&self.folded),
        }
    }

    fn is_in(&self, text: &str) -> bool {
        match self.number {
            Some(_) => text.split(|c: char| !c.is_ascii_digit()).any(|it| it == self.folded),
            None => text.contains(&self.folded),
        }
    }
}

/// The oldest open task that was created before `task` and has its title.
pub fn older_namesake(state: State<'_>, task: &TaskState) -> Result<Option<TaskId>> {
    let Some(title) = &task.title else { return Ok(None) };
    let list = keys::titled(title);
    let end = keys::item(&list, task.task_id.number);
    for number in state.range(list, end, Order::Ascending).numbers() {
        let other = state.task(number?)?;
        if other.title.is_some_and(|other| folded(&other) == folded(title)) {
            return Ok(Some(other.task_id));
        }
    }
    Ok(None)
}
