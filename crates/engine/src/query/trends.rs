//! What a run of events adds up to.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tallybook_domain::id::Id;
use tallybook_domain::projection::Event;
use tallybook_domain::request::Verdict;
use tallybook_domain::session::Binding;
use tallybook_domain::stage::Stage;
use tallybook_domain::time::Timestamp;

const DAY_MS: i64 = 86_400_000;

/// Sums over the events of some whole UTC days. An invalid claim counts only as such.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Trends {
    /// Oldest first.
    pub days: Vec<Day>,
    pub events: u64,
    /// From a final report to its first decision, where both lie in the window.
    pub review_waits: Vec<Duration>,
    /// How many reports were approved or accepted. A review and the acceptance after it count once.
    pub approved: u64,
    /// How many reports were rejected, by a review, by the rejection of their task, or by both.
    pub rejected: u64,
    /// By event type, the actions, runs and skills that failed.
    pub failures: BTreeMap<String, u64>,
    /// Those whose outcome is known, good or bad.
    pub outcomes: u64,
    pub invalid_claims: u64,
    /// By skill, how often it was invoked.
    pub skills: BTreeMap<String, u64>,
    undecided: BTreeMap<Id, Timestamp>,
    decided: BTreeSet<(Id, Verdict)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Day {
    pub start: Timestamp,
    /// How often a task came into each stage.
    pub entered: BTreeMap<Stage, u64>,
}

impl Trends {
    /// For the day of `now` and those before it, `days` in all.
    pub fn new(now: Timestamp, days: u16) -> Self {
        let today = now.unix_ms() / DAY_MS;
        let day = |number| Day {
            start: Timestamp::from_unix_ms(number * DAY_MS),
            entered: BTreeMap::new(),
        };
        let first = (today + 1 - i64::from(days)).max(0);
        Self { days: (first..=today).map(day).collect(), ..Self::default() }
    }

    /// Takes events oldest first, and passes over those before the first day.
    pub fn add(&mut self, event: &Event) {
        let Some(day) = self.days.iter_mut().rfind(|day| day.start <= event.at) else { return };
        self.events += 1;
        if event.session_binding == Binding::InvalidClaim {
            self.invalid_claims += 1;
            return;
        }
        if let Some(stage) = stage_entered(event) {
            *day.entered.entry(stage).or_default() += 1;
            if stage == Stage::Review {
                self.undecided.insert(event.event_id, event.at);
            }
        }
        let payload = &event.payload;
        if let Some((report_id, verdict)) = payload.subject_id.zip(verdict_of(event))
            && self.decided.insert((report_id, verdict))
        {
            match verdict {
                Verdict::Approve => self.approved += 1,
                Verdict::Reject => self.rejected += 1,
            }
            let reported = self.undecided.remove(&report_id);
            let wait = |at: Timestamp| event.at.unix_ms().abs_diff(at.unix_ms());
            self.review_waits.extend(reported.map(wait).map(Duration::from_millis));
        }
        if let Some(succeeded) = payload.fields.succeeded() {
            self.outcomes += 1;
            if !succeeded {
                *self.failures.entry(event.event_type.clone()).or_default() += 1;
            }
        }
        if let Some(skill) = payload.skill.as_ref().filter(|_| event.event_type == "skill.invoked")
        {
            *self.skills.entry(skill.clone()).or_default() += 1;
        }
    }

    /// Of an even number of waits, the shorter of the middle two.
    pub fn median_review_wait(&self) -> Option<Duration> {
        let middle = self.review_waits.len().checked_sub(1)? / 2;
        Some(*self.review_waits.clone().select_nth_unstable(middle).1)
    }
}

/// An agent rejects a task without writing a review, so the move itself is a verdict too.
fn verdict_of(event: &Event) -> Option<Verdict> {
    match event.event_type.as_str() {
        "task.accepted" => Some(Verdict::Approve),
        "task.rejected" => Some(Verdict::Reject),
        _ => event.payload.verdict,
    }
}

fn stage_entered(event: &Event) -> Option<Stage> {
    Some(match event.event_type.as_str() {
        "task.created" | "task.released" | "task.rejected" | "task.answered" | "task.reopened" => {
            Stage::Inbox
        }
        // The end of a session names a task only if it releases that task.
        "session.ended" if event.task_id.is_some() => Stage::Inbox,
        "task.claimed" => Stage::Active,
        "report.submitted" => Stage::Review,
        "task.accepted" => Stage::Done,
        "task.archived" => Stage::Archive,
        "task.cancelled" => Stage::Cancelled,
        _ => return None,
    })
}
