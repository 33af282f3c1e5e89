//! Events as rows, with a name for whoever acted and a title for each task.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::projection::{Consumer, Event};
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::session::{Binding, BindingReason, EvidenceSource};

pub(crate) struct EventRow {
    pub event: Event,
    /// The title of the event's task, unless the page is that task's own.
    pub title: Option<String>,
}

impl EventRow {
    pub fn untitled(event: Event) -> Self {
        Self { event, title: None }
    }

    pub fn titled(reader: &Reader<'_>, events: Vec<Event>) -> Result<Vec<Self>> {
        let mut titles = BTreeMap::new();
        for id in events.iter().filter_map(|event| event.task_id) {
            if let Entry::Vacant(unknown) = titles.entry(id) {
                unknown.insert(title_of(reader, id)?);
            }
        }
        let title = |event: &Event| titles.get(&event.task_id?)?.clone();
        Ok(events.into_iter().map(|event| Self { title: title(&event), event }).collect())
    }

    pub fn actor(&self) -> &str {
        actor(&self.event)
    }

    /// Who saw an action. The ledger's own bookkeeping needs no witness.
    pub fn witness(&self) -> Option<&'static str> {
        match self.event.evidence_source {
            EvidenceSource::WrappedRun => Some("run by Tallybook"),
            EvidenceSource::SdkToolCall => Some("seen by the host"),
            EvidenceSource::SelfReported => Some("self-reported"),
            EvidenceSource::RuntimeInternal => None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.event.payload.fields.succeeded() == Some(false)
    }

    pub fn is_invalid_claim(&self) -> bool {
        self.event.session_binding == Binding::InvalidClaim
    }
}

/// The name of whoever acted: the agent, or the kind of caller that has no session.
pub(crate) fn actor(event: &Event) -> &str {
    event.agent_id.as_deref().unwrap_or(match event.binding_reason {
        BindingReason::OperatorCommand => "Operator",
        BindingReason::ApiClient => "API client",
        BindingReason::RuntimeInternal => "Tallybook",
        _ => "Unverified",
    })
}

pub(crate) fn find(reader: &Reader<'_>, id: Id) -> Result<Option<Event>> {
    let after = Some(id.seq().saturating_sub(1));
    let filter = ActivityFilter { task_id: None, consumer: Consumer::WebPanel, after, limit: 1 };
    Ok(reader.event_list(&filter)?.pop().filter(|event| event.event_id == id))
}

/// Reads the task's card alone, since the whole task may bring megabytes of reports with it.
fn title_of(reader: &Reader<'_>, id: TaskId) -> Result<Option<String>> {
    let after = (id.number > 1).then(|| (id.number - 1).to_string());
    let card = reader.task_list(&TaskFilter { after, ..TaskFilter::default() }, 1)?.pop();
    Ok(card.filter(|card| card.task_id == id).map(|card| card.title))
}
