//! What can wait in the spool. This is a stored format: it may grow, but nothing is renamed.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tallybook_domain::gate::Work;
use tallybook_domain::id::Id;
use tallybook_domain::place::Place;
use tallybook_domain::request::{
    Claims, Command, FinishRun, HostSession, Origin, RecordAction, RecordCheck, RecordSkill,
    Request, SkillLevel,
};
use tallybook_domain::session::EvidenceSource;

/// Something that Tallybook saw happen. Recording it twice does no harm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub caller: String,
    pub session: Option<String>,
    pub host: Option<HostSession>,
    pub place: Option<Place>,
    pub key: Option<String>,
    #[serde(rename = "deed")]
    pub observed: Observed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observed {
    Resume,
    Suspend,
    Action {
        action_type: String,
        payload: Value,
    },
    Skill {
        name: String,
        payload: Value,
    },
    RunEnd(FinishRun),
    /// A check that a hook saw, with the files before it.
    Check {
        run: Box<RecordCheck>,
        before: Box<Work>,
    },
    /// The fingerprint of the files after a check.
    RunFiles {
        run: Id,
        tree: String,
        /// The paths that changed while it ran.
        #[serde(default)]
        changed: Vec<String>,
    },
}

impl Observation {
    /// An observation about a run. It needs no session, since it belongs where the run started.
    pub fn of_run(caller: String, observed: Observed) -> Self {
        Self { caller, session: None, host: None, place: None, key: None, observed }
    }

    pub(crate) fn is_of_run(&self) -> bool {
        matches!(
            self.observed,
            Observed::RunEnd(_) | Observed::RunFiles { .. } | Observed::Check { .. }
        )
    }

    pub fn request(&self) -> Request {
        let Self { caller, session, host, place, key, observed } = self.clone();
        let records_as = EvidenceSource::SdkToolCall;
        let mut origin = Origin { session, host, place, records_as, ..Origin::operator(caller) };
        let claims = Claims::default();
        let command = match observed {
            Observed::Resume => Command::ResumeSession {},
            Observed::Suspend => Command::SuspendSession {},
            Observed::Action { action_type, payload } => {
                Command::RecordAction(RecordAction { action_type, claims, payload: payload.into() })
            }
            Observed::Skill { name, payload } => {
                let level = SkillLevel::Invoked;
                Command::RecordSkill(RecordSkill { name, level, claims, payload: payload.into() })
            }
            Observed::Check { run, before } => {
                origin.work = Some(before);
                Command::RecordCheck(*run)
            }
            Observed::RunEnd(end) => Command::FinishRun(end),
            Observed::RunFiles { run, tree, changed } => {
                Command::RecordRunFiles { run, tree, changed }
            }
        };
        Request { command, key, origin }
    }
}
