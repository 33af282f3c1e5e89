//! Reads, the same for a ledger here and for one on a server.

use tallybook_domain::diagnostic::{Diagnosis, Evidence, diagnose};
use tallybook_domain::gate::Work;
use tallybook_domain::id::Id;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::query::{
    Answer, ColumnFilter, EventSearch, Moment, Query, TaskFilter, TraceFilter,
};
use tallybook_domain::request::{EraseTarget, Origin};
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::{
    Briefing, Column, ErasurePlan, EventPage, GateRecords, OpenAttempt, Skills, StatusView,
    TaskView, Trace,
};
use tallybook_domain::{Code, Error, Result};

/// Answers queries: from one snapshot here, or each from a fresh one on a server.
pub trait QuerySource: Send {
    /// Returns the variant of [`Answer`] that has the same name as `query`.
    fn answer(&self, query: Query) -> Result<Answer>;
}

/// Read-only access to a ledger. A reader cannot reach raw payloads.
///
/// A reader may hold a snapshot, which an erasure has to wait for. Drop the reader before you wait
/// for anything, such as output. [`Pages`](crate::Pages) can continue with a new reader.
pub struct Reader<'a> {
    source: Box<dyn QuerySource + 'a>,
    moment: Moment,
}

/// Asks, and takes the answer of the same name.
macro_rules! ask {
    ($source:expr, $name:ident $arguments:tt) => {
        match $source.answer(Query::$name $arguments)? {
            Answer::$name(answer) => answer,
            _ => return Err(Error::new(Code::StoreUnavailable, "the answer is to another query")),
        }
    };
}
pub(crate) use ask;

impl<'a> Reader<'a> {
    /// Makes a reader over `source`, and asks it once for the time and the head of the journal.
    pub fn new(source: Box<dyn QuerySource + 'a>) -> Result<Self> {
        Ok(Self { moment: ask!(source, Moment {}), source })
    }

    /// The moment at which this view judges leases.
    pub fn now(&self) -> Timestamp {
        self.moment.now
    }

    /// The `seq` of the last entry.
    pub fn head(&self) -> u64 {
        self.moment.head
    }

    /// Answers any query. A server uses this to answer for a remote reader.
    pub fn answer(&self, query: Query) -> Result<Answer> {
        self.source.answer(query)
    }

    /// Returns what needs the owner, and what is under way.
    pub fn status(&self) -> Result<StatusView> {
        Ok(ask!(self.source, Status {}))
    }

    /// Returns one page of a search backwards through the events.
    pub fn older_events(&self, search: EventSearch) -> Result<EventPage> {
        Ok(ask!(self.source, OlderEvents(search)))
    }

    /// Returns one task with its attempts, reports and reviews. `id` is its id or its number.
    pub fn task(&self, id: &str) -> Result<TaskView> {
        self.task_with_text_of(id, None)
    }

    /// As [`Self::task`], with the text of one attempt, report, review or EVAL however old it is.
    pub fn task_with_text_of(&self, id: &str, text_of: Option<Id>) -> Result<TaskView> {
        Ok(*ask!(self.source, Task { id: id.into(), text_of }))
    }

    /// Returns one column of the task board.
    pub fn column(&self, filter: ColumnFilter) -> Result<Column> {
        Ok(ask!(self.source, Column(filter)))
    }

    /// Returns the evidence of the given tasks. An empty list gives no evidence.
    pub fn evidence_of(&self, ids: &[String], all_reports: bool) -> Result<Evidence> {
        if ids.is_empty() {
            return Ok(Evidence::default());
        }
        let (ids, filter) = (ids.into(), TaskFilter::default());
        Ok(*ask!(self.source, Evidence { ids, filter, all_reports }))
    }

    /// Diagnoses the given tasks. An empty list gives an empty diagnosis.
    pub fn diagnosis_of(&self, ids: &[String]) -> Result<Diagnosis> {
        Ok(diagnose(&self.evidence_of(ids, false)?, self.now()))
    }

    /// Returns what the session of `origin` is working on, or could claim.
    pub fn briefing(&self, origin: &Origin) -> Result<Briefing> {
        Ok(*ask!(self.source, Briefing(origin.clone().into())))
    }

    /// The open attempt at `task_id` or, with none given, that of `origin`'s session.
    pub fn open_attempt(
        &self,
        task_id: Option<&str>,
        origin: &Origin,
    ) -> Result<Option<OpenAttempt>> {
        let (task_id, origin) = (task_id.map(Into::into), Box::new(origin.clone()));
        Ok(ask!(self.source, OpenAttempt { task_id, origin }).map(|attempt| *attempt))
    }

    pub(crate) fn traces(&self, filter: TraceFilter) -> Result<Vec<Trace>> {
        Ok(ask!(self.source, Traces(filter)))
    }

    pub(crate) fn gate_records(&self, tasks: Vec<String>, work: &Work) -> Result<GateRecords> {
        Ok(*ask!(self.source, GateRecords { tasks, work: Box::new(work.clone()) }))
    }

    /// What erasing `target` would take.
    pub fn erasure_plan(&self, target: &EraseTarget) -> Result<ErasurePlan> {
        Ok(ask!(self.source, ErasurePlan(target.clone())))
    }

    /// Returns the recorded uses of skills, for one task or for the whole ledger.
    pub fn skills(&self, task: Option<&str>) -> Result<Skills> {
        Ok(ask!(self.source, Skills { task: task.map(Into::into) }))
    }

    /// Returns the outcome that a retry with this idempotency key would get.
    pub fn submission(&self, key: &str) -> Result<Outcome> {
        Ok(*ask!(self.source, Submission { key: key.into() }))
    }
}
