//! The work under way, which is the same in a ledger of any size.

use tallybook_domain::status::Situation::{self, *};

/// The situations of the ledger's oldest tasks, and again of its newest.
#[rustfmt::skip]
const MIX: [Situation; 20] = [
    Question, Unproven, Doubtful, Conflict, GaveUp, ReviewRejected, Stuck, Question, Unproven,
    Proven, Proven, Proven, Unchecked, Working, Working, Working, Ready, Ready, Ready, Waiting,
];

pub struct OpenTask {
    /// No title is part of another.
    pub title: String,
    pub situation: Situation,
}

pub fn oldest() -> Vec<OpenTask> {
    mix("Old")
}

pub fn newest() -> Vec<OpenTask> {
    mix("New")
}

pub fn all() -> impl Iterator<Item = OpenTask> {
    oldest().into_iter().chain(newest())
}

fn mix(age: &str) -> Vec<OpenTask> {
    let task =
        |(number, situation)| OpenTask { title: format!("{age} work {number:02}"), situation };
    (1..).zip(MIX).map(task).collect()
}
