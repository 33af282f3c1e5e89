//! Look-ups that follow a session's parents.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::request::{HostSession, Origin};

use super::{Session, State, TaskState, keys};

/// `HOST:ID`, by which entries and rows name a host's session.
pub(crate) fn host_key(session: &HostSession) -> String {
    format!("{}:{}", session.host, session.id)
}

impl<'a> State<'a> {
    /// The ledger's session for one that a host names.
    pub(crate) fn hosted_session(self, host: &HostSession) -> Result<Option<Session>> {
        let id: Option<Id> = self.get(&keys::hosted(&host_key(host)))?;
        id.map(|id| self.session(id)).transpose()
    }

    /// The session that `origin` names, unjudged.
    pub(crate) fn own_session(self, origin: &Origin) -> Result<Option<Session>> {
        match (origin.claims_session.as_ref().or(origin.session.as_ref()), &origin.host) {
            (Some(id), _) => id.parse::<Id>().map_or(Ok(None), |id| self.get(&keys::session(id))),
            (None, Some(host)) => self.hosted_session(host),
            (None, None) => Ok(None),
        }
    }

    /// `session`, then its parent, and so on. A parent that the same write opens is not there yet.
    pub(crate) fn lineage(
        self,
        session: &Session,
    ) -> impl Iterator<Item = Result<Session>> + use<'a> {
        let parent = move |child: &Result<Session>| {
            self.get(&keys::session(child.as_ref().ok()?.parent?)).transpose()
        };
        std::iter::successors(Some(Ok(session.clone())), parent)
    }

    /// The task that `session` holds, or else that of the nearest parent which holds one.
    pub(crate) fn task_served_by(self, session: &Session) -> Result<Option<TaskState>> {
        let holder = self.lineage(session).find_map(|it| it.map(|it| it.task_id).transpose());
        holder.transpose()?.map(|id| self.task(id.number)).transpose()
    }
}
