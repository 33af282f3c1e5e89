//! One request's turn at the ledger: who acts, when, and how drafts become entries.

use serde_json::Value;
use tallybook_domain::gate::{ChangeKey, Work};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::{Anchor, Hash, Parts, Record};
use tallybook_domain::request::{Origin, RequestDigest, bounded_raw};
use tallybook_domain::time::Timestamp;

use super::actor::CheckedActor;
use crate::journal::{Actor, ENTRY_VERSION, Entry, Fact, Submission, Text, salted};
use crate::state::{Head, State, TaskState};
use crate::{Config, Rng};

pub(crate) struct DecisionContext<'a> {
    pub state: State<'a>,
    pub config: &'a Config,
    pub at: Timestamp,
    pub origin: &'a Origin,
    pub actor: CheckedActor,
    pub rng: Rng,
    pub head: Anchor,
    /// What must come before the command's own entries: the opening or naming of a host's session.
    pub opening: Vec<Draft>,
}

/// An entry that has no place in the journal yet.
pub(crate) struct Draft {
    /// Set only if a later entry of the same write must refer to this one.
    pub id: Option<Id>,
    pub fact: Fact,
    pub task_id: Option<TaskId>,
    pub thread_key: Option<String>,
    pub attempt_id: Option<Id>,
    pub branch: Option<ChangeKey>,
    pub work: Option<Box<Work>>,
    pub by: Actor,
    pub text: Text,
    pub raw: Value,
}

impl Draft {
    pub fn about(self, task: &TaskState) -> Self {
        Self { task_id: Some(task.task_id), thread_key: task.spec.thread.clone(), ..self }
    }

    pub fn with_body(self, body: Option<String>) -> Self {
        Self { text: Text { body, ..self.text }, ..self }
    }

    /// Notes the branch on which the request was made, if it was made in git.
    pub fn on_branch_of(self, origin: &Origin) -> Self {
        Self { branch: origin.place.as_ref().and_then(ChangeKey::of_place), ..self }
    }

    /// Records the files that the request is about.
    pub fn with_work_of(self, origin: &Origin) -> Self {
        Self { work: origin.work.clone(), ..self }
    }
}

impl<'a> DecisionContext<'a> {
    /// The ledger itself is the actor until the caller has been identified.
    pub fn new(
        state: State<'a>,
        config: &'a Config,
        head: Head,
        now: Timestamp,
        rng: Rng,
        origin: &'a Origin,
    ) -> Self {
        let (at, actor, opening) = (head.moment(now), CheckedActor::internal(origin), Vec::new());
        Self { state, config, at, origin, actor, rng, head: head.anchor, opening }
    }

    /// A draft by this turn's actor, in the attempt that it serves. Until the actor has been
    /// checked, that is the ledger itself.
    pub fn draft(&self, fact: Fact) -> Draft {
        Draft {
            id: None,
            fact,
            task_id: None,
            thread_key: None,
            attempt_id: self.actor.lease().map(|lease| lease.attempt_id),
            branch: None,
            work: None,
            by: self.actor.by.clone(),
            text: Text::default(),
            raw: Value::Null,
        }
    }

    /// An id that leads to the next entry to be drafted, and so sorts after all earlier ones.
    pub fn ordered_id(&mut self) -> Id {
        Id::of_entry(self.at, self.head.seq + 1 + self.opening.len() as u64, self.rng.next_u128())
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
        let (seq, rng) = (self.head.seq + 1, &mut self.rng);
        let id = draft.id.unwrap_or_else(|| Id::of_entry(self.at, seq, rng.next_u128()));
        draft.text.names = draft.fact.take_names();
        let work = draft.work.as_ref().map(|work| Box::new(work.without_names()));
        draft.text.work = draft.work.filter(|named| Some(named) != work.as_ref());
        let parts = Parts {
            text: (draft.text != Text::default()).then(|| salted(&draft.text, rng)),
            raw: (!draft.raw.is_null()).then(|| salted(&bounded_raw(draft.raw), rng)),
            request: keyed.map(|(_, _, digest)| salted(digest, rng)),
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
            branch: draft.branch,
            work,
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
