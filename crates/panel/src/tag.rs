//! The coloured labels of the pages. Green is kept for proven work and for checks that passed.

use std::time::Duration;

use tallybook_domain::diagnostic::{Status, Summary};
use tallybook_domain::gate::{CheckResult, CheckStanding, GateFinding};
use tallybook_domain::status::Situation;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::TaskCard;

use crate::show;

pub(crate) struct Tag {
    /// A class of the style sheet.
    pub tone: &'static str,
    pub text: String,
}

impl Tag {
    pub fn new(tone: &'static str, text: impl Into<String>) -> Self {
        Self { tone, text: text.into() }
    }

    pub fn of_situation(situation: &Situation) -> Self {
        let (tone, text) = match situation {
            Situation::Question => ("question", "Question"),
            Situation::Unproven => ("failed", "Not proven"),
            Situation::Doubtful => ("missing", "In doubt"),
            Situation::Conflict => ("conflict", "Conflict"),
            Situation::GaveUp => ("missing", "Gave up"),
            Situation::ReviewRejected => ("failed", "Review rejects"),
            Situation::Stuck => ("missing", "Stuck"),
            Situation::Proven => ("proven", "Proven"),
            Situation::Unchecked => ("plain", "Unchecked"),
            Situation::Working => ("active", "Working"),
            Situation::Ready => ("plain", "Ready"),
            Situation::Waiting => ("plain", "Waiting"),
            Situation::Accepted => ("plain", "Accepted"),
            Situation::AcceptedDespite => ("missing", "Accepted anyway"),
            Situation::Cancelled => ("plain", "Cancelled"),
        };
        Self::new(tone, text)
    }

    /// A pass against which one of `findings` is held is not green.
    pub fn of_check(check: &CheckStanding, findings: &[GateFinding]) -> Self {
        let words = check.result.in_words();
        match check.result {
            CheckResult::Passed if findings.iter().any(|it| it.concerns(&check.id)) => {
                Self::new("missing", "passed, in doubt")
            }
            CheckResult::Passed => Self::new("proven", words),
            CheckResult::Stale | CheckResult::NotRun => Self::new("missing", words),
            _ => Self::new("failed", words),
        }
    }

    /// Counts the findings in each notable state, the most serious first.
    pub fn of_summary(summary: &Summary) -> Vec<Self> {
        let tag = |status: Status| {
            let count = Some(summary.count(status)).filter(|&count| count > 0)?;
            let text = format!("{} {}", show::number(count), show::status(&status).to_lowercase());
            Some(Self::new(status.as_str(), text))
        };
        let states = [Status::Conflict, Status::Missing, Status::ObserverOnly, Status::Linked];
        states.into_iter().filter_map(tag).collect()
    }

    /// How long a task's lease lasts, its role and its first labels.
    pub fn of_task(task: &TaskCard, now: Timestamp, labels_max: usize) -> Vec<Self> {
        let lease = task.expires_at.filter(|&expiry| expiry > now).map(|expiry| {
            let left = Duration::from_millis(expiry.unix_ms().abs_diff(now.unix_ms()));
            format!("lease ends in {}", show::span(left))
        });
        let role = task.to.as_ref().map(|role| format!("to {role}"));
        let labels = task.labels.iter().take(labels_max).cloned();
        let left_out = task.labels.len().saturating_sub(labels_max);
        let more = (left_out > 0).then(|| format!("+{left_out}"));
        let texts = lease.into_iter().chain(role).chain(labels).chain(more);
        texts.map(|text| Self::new("plain", text)).collect()
    }
}
