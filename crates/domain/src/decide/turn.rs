//! One request's turn at the ledger: who acts, when, and how drafts become entries.

use serde_json::Value;

use super::actor::Acting;
use crate::Result;
use crate::id::{Chance, Id, TaskId};
use crate::journal::beside::{bounded_raw, salted};
use crate::journal::{
    Actor, Anchor, ENTRY_VERSION, Entry, Fact, Hash, Head, Parts, Record, Submission, Text,
};
use crate::request::{Command, Origin, RequestDigest};
use crate::state::{State, Task};
use crate::time::Timestamp;

pub struct Turn<'a> {
    pub state: State<'a>,
    pub at: Timestamp,
    pub origin: &'a Origin,
    pub actor: Acting,
    pub chance: Chance,
    pub head: Anchor,
    /// What must come before the command's own entries: the opening or naming of a host's session.
    pub opening: Vec<Draft>,
}

/// An entry that has no place in the journal yet.
pub struct Draft {
    pub fact: Fact,
    pub task_id: Option<TaskId>,
    pub thread_key: Option<String>,
    pub attempt_id: Option<Id>,
    pub by: Actor,
    pub text: Text,
    pub raw: Value,
}

impl Draft {
    pub fn about(self, task: &Task) -> Self {
        Self { task_id: Some(task.task_id), thread_key: task.spec.thread.clone(), ..self }
    }

    pub fn saying(self, body: Option<String>) -> Self {
        Self { text: Text { body, ..Text::default() }, ..self }
    }
}

impl<'a> Turn<'a> {
    pub fn begin(
        state: State<'a>,
        head: Head,
        now: Timestamp,
        chance: Chance,
        origin: &'a Origin,
        command: &Command,
    ) -> Result<Self> {
        let mut turn = Self::internal(state, head, now, chance, origin);
        turn.actor = Acting::check(&mut turn, command)?;
        Ok(turn)
    }

    /// A turn in which the ledger itself acts.
    pub fn internal(
        state: State<'a>,
        head: Head,
        now: Timestamp,
        chance: Chance,
        origin: &'a Origin,
    ) -> Self {
        let (at, actor, opening) = (head.moment(now), Acting::internal(origin), Vec::new());
        Self { state, at, origin, actor, chance, head: head.anchor, opening }
    }

    /// A draft by this turn's actor, in the attempt that it serves. Until the actor has been
    /// checked, that is the ledger itself.
    pub fn draft(&self, fact: Fact) -> Draft {
        Draft {
            fact,
            task_id: None,
            thread_key: None,
            attempt_id: self.actor.lease().map(|lease| lease.attempt_id),
            by: self.actor.by.clone(),
            text: Text::default(),
            raw: Value::Null,
        }
    }

    /// An id that leads to the next entry to be drafted, and so sorts after all earlier ones.
    pub fn ordered_id(&mut self) -> Id {
        Id::of_entry(self.at, self.head.seq + 1 + self.opening.len() as u64, &mut self.chance)
    }

    /// Chains `drafts` onto the journal. The last one takes the key, unless the claim was invalid
    /// or the request has more to do.
    pub fn seal(
        mut self,
        drafts: Vec<Draft>,
        keyed: Option<(&str, &str, &RequestDigest)>,
    ) -> Vec<(Entry, Record)> {
        let last = drafts.len() - 1;
        let seal = |(index, draft): (usize, Draft)| {
            let is_done = !draft.by.is_invalid_claim() && !draft.fact.is_unfinished();
            let keyed = keyed.filter(|_| index == last && is_done);
            self.seal_one(draft, keyed)
        };
        drafts.into_iter().enumerate().map(seal).collect()
    }

    fn seal_one(
        &mut self,
        mut draft: Draft,
        keyed: Option<(&str, &str, &RequestDigest)>,
    ) -> (Entry, Record) {
        let (seq, chance) = (self.head.seq + 1, &mut self.chance);
        let id = Id::of_entry(self.at, seq, chance);
        draft.text.names = draft.fact.take_names();
        let parts = Parts {
            text: (draft.text != Text::default()).then(|| salted(&draft.text, chance)),
            raw: (!draft.raw.is_null()).then(|| salted(&bounded_raw(draft.raw), chance)),
            request: keyed.map(|(_, _, digest)| salted(digest, chance)),
        };
        let mut beside = Parts::default();
        for (part, stored) in parts.present() {
            beside[part] = Some(Hash::of(stored.as_bytes()));
        }
        let opens_attempt = matches!(draft.fact, Fact::TaskClaimed { .. });
        let entry = Entry {
            v: ENTRY_VERSION,
            seq,
            id,
            at: self.at,
            fact: draft.fact,
            task_id: draft.task_id,
            thread_key: draft.thread_key,
            attempt_id: if opens_attempt { Some(id) } else { draft.attempt_id },
            by: draft.by,
            submission: keyed
                .map(|(key, command, _)| Submission { key: key.into(), command: command.into() }),
            beside,
        };
        let stored = serde_json::to_string(&entry).expect("entries serialise");
        self.head = self.head.followed_by(&stored);
        (entry, Record { seq, hash: self.head.hash, entry: stored, parts })
    }
}
