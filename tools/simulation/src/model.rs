//! What was asked and what was answered, and so what the journal must hold.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Erase, EraseTarget, Request};
use tallybook_engine::journal::{Entry, Fact};

use crate::Checked;
use crate::board::Board;

/// The fields of an answer that describe the current state, and so may differ on a retry.
const PRESENT: [&str; 6] =
    ["disposition", "action_taken", "stage", "state", "title", "earlier_attempts"];

pub enum WriteStatus {
    /// Every attempt was refused.
    Absent,
    /// An attempt ended with no answer, so the write may or may not have happened.
    InDoubt,
    Acknowledged(Value),
}

#[derive(Default)]
pub struct Model {
    pub writes: BTreeMap<String, (Request, WriteStatus)>,
    /// The journal at the last audit. What a reader was shown may never be taken back.
    seen: Vec<Entry>,
}

impl Model {
    pub fn is_acknowledged(&self, key: &str) -> bool {
        matches!(self.writes[key].1, WriteStatus::Acknowledged(_))
    }

    /// Returns the idempotency key of the write that the request with `key` asks to erase.
    pub fn erased_by(&self, key: &str) -> Option<&str> {
        let Command::Erase(Erase { target: EraseTarget::Event(event), .. }) =
            &self.writes[key].0.command
        else {
            return None;
        };
        let made_it = |status: &WriteStatus| matches!(status, WriteStatus::Acknowledged(it) if it["event_id"] == **event);
        self.writes.iter().find(|(_, (_, status))| made_it(status)).map(|(key, _)| key.as_str())
    }

    /// An erased write may have lost its request digest, so a different request with its
    /// idempotency key may not conflict.
    pub fn may_be_erased(&self, key: &str) -> bool {
        self.writes.keys().any(|erasure| self.erased_by(erasure) == Some(key))
    }

    pub fn unanswered(&mut self, key: &str) {
        if let status @ WriteStatus::Absent = self.status(key) {
            *status = WriteStatus::InDoubt;
        }
    }

    pub fn refused(&mut self, key: &str, why: &str) -> Checked {
        ensure!(!self.is_acknowledged(key), "lost: {key} was acknowledged, and now: {why}");
        *self.status(key) = WriteStatus::Absent;
        Ok(())
    }

    pub fn answered(&mut self, key: &str, outcome: &Outcome) -> Checked {
        let mut answer = json!(outcome);
        PRESENT.iter().for_each(|&field| answer[field] = Value::Null);
        let digest_gone = answer.get("request_digest") == Some(&Value::Null);
        ensure!(!digest_gone || self.may_be_erased(key), "lost: the digest of {key}");
        match self.status(key) {
            WriteStatus::Absent => {
                ensure!(outcome.action_taken, "{key} is reused, but was never written")
            }
            WriteStatus::InDoubt => {}
            WriteStatus::Acknowledged(first) => {
                ensure!(!outcome.action_taken, "lost or doubled: {key} was carried out again");
                if digest_gone {
                    first["request_digest"] = Value::Null;
                }
                ensure!(*first == answer, "{key} was answered {first}, and then {answer}");
            }
        }
        *self.status(key) = WriteStatus::Acknowledged(answer);
        Ok(())
    }

    /// Checks the whole journal against the answers, and returns the tasks that the journal should
    /// produce.
    pub fn audit(&mut self, journal: Vec<Entry>) -> Checked<Board> {
        ensure!(journal.starts_with(&self.seen), "lost: entries that a reader had seen");
        let is_step = |entry: &Entry| matches!(entry.fact, Fact::ClockSteppedBack { .. });
        let in_order =
            journal.is_sorted_by(|before, after| before.at <= after.at || is_step(after));
        ensure!(in_order, "an entry's time steps back, and no entry says so");
        let (mut board, mut found) = (Board::default(), BTreeSet::new());
        for (index, entry) in journal.iter().enumerate() {
            let seq = entry.seq;
            if is_step(entry) {
                board.step_clock_back(entry.at.unix_ms());
                continue;
            }
            if entry.by.is_invalid_claim()
                || matches!(entry.fact, Fact::Reported { late: true, .. })
            {
                continue;
            }
            let Some(key) = entry.submission.as_ref().map(|it| &it.key) else {
                // Only an operator's decision writes two entries: a review, and then the decision.
                let next = journal.get(index + 1).map(|next| &next.fact);
                let whole =
                    matches!(next, Some(Fact::TaskAccepted { .. } | Fact::TaskRejected { .. }));
                ensure!(whole, "entry {seq} is half of a write");
                continue;
            };
            ensure!(found.insert(key), "doubled: {key} made a second entry, {seq}");
            let (request, status) = self.writes.get(key).ok_or("an entry that nobody asked for")?;
            match status {
                WriteStatus::Absent => {
                    return Err(format!("{key} was refused, but is entry {seq}").into());
                }
                WriteStatus::InDoubt => {}
                WriteStatus::Acknowledged(answer) => {
                    ensure!(answer["event_id"] == json!(entry.id), "lost: {key} is another entry");
                }
            }
            board.apply(request, entry).map_err(|why| format!("entry {seq} ({key}): {why}"))?;
        }
        for key in self.writes.keys().filter(|key| self.is_acknowledged(key)) {
            ensure!(found.contains(key), "lost: {key} was acknowledged, and has no entry");
        }
        self.seen = journal;
        Ok(board)
    }

    fn status(&mut self, key: &str) -> &mut WriteStatus {
        &mut self.writes.get_mut(key).expect("a request is noted before it is sent").1
    }
}
