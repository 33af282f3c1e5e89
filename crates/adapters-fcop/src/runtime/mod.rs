//! The stores that the CodeFlowMu runtime keeps beside a project's documents.

mod activity;
mod dispatch;
mod files;
mod row;
pub mod skill_counts;
mod skill_journal;
mod statements;

use std::path::Path;

use activity::Activity;
use files::StorePath;
pub use skill_journal::read_skills;
use statements::Statements;
use tallybook_domain::diagnostic::{Evidence, Problem, RecordKind, Witness};

use crate::Error;

pub(crate) struct Stores {
    dispatch: StorePath,
    logs: StorePath,
    /// Where runtime events lay before they moved to `logs`.
    events: StorePath,
    ledger: StorePath,
    sessions: Vec<StorePath>,
}

impl Stores {
    /// `project` must be canonical. `sessions` is a further folder of session records, or the
    /// folder above one.
    pub fn of(project: &Path, sessions: Option<&Path>) -> Result<Self, Error> {
        let (fcop, runtime) = StorePath::roots(project);
        let mut folders = vec![runtime.join("state/sessions"), runtime.join("sessions")];
        if let Some(named) = sessions {
            let shown = named.to_string_lossy().replace('\\', "/");
            let real = crate::folder(named).map_err(|_| Error::NoSessions(named.into()))?;
            let top = StorePath::top(&real, shown.trim_end_matches('/'));
            folders.push(Some(top.join("sessions")).filter(StorePath::exists).unwrap_or(top));
        }
        Ok(Self {
            dispatch: runtime.join("dispatch/dispatch-state.json"),
            logs: fcop.join("logs/runtime"),
            events: runtime.join("events"),
            ledger: fcop.join("ledger/reports.jsonl"),
            sessions: folders,
        })
    }

    pub fn exist(&self) -> bool {
        !self.kept().is_empty() || self.ledger.exists()
    }

    /// Returns the kinds of record that have a store, readable or not. A daily log is created only
    /// with its first line, so the folder of logs counts as the store.
    fn kept(&self) -> Vec<RecordKind> {
        let mut executions = self.sessions.iter().chain([&self.logs, &self.events]);
        let kinds = [
            (RecordKind::Attempts, self.dispatch.exists()),
            (RecordKind::Leases, self.dispatch.exists()),
            (RecordKind::Executions, executions.any(StorePath::exists)),
            (RecordKind::Actions, self.logs.exists()),
        ];
        kinds.into_iter().filter_map(|(kind, kept)| kept.then_some(kind)).collect()
    }

    /// Adds the stores' records to those of the documents.
    pub fn read(&self, evidence: &mut Evidence) {
        if !self.exist() {
            return;
        }
        let kept = self.kept();
        evidence.not_recorded.retain(|kind| !kept.contains(kind));
        if self.dispatch.exists()
            && let Err(flaw) = dispatch::read(&self.dispatch, evidence)
        {
            evidence.problems.push(flaw.at(&self.dispatch.path));
        }
        let mut activity = Activity::of(evidence);
        self.read_executions(&mut activity, &mut evidence.problems);
        self.read_actions_and_ledger(&mut activity, evidence);
        evidence.executions.extend(activity.executions);
        evidence.actions.extend(activity.actions);
    }

    fn read_executions(&self, activity: &mut Activity, problems: &mut Vec<Problem>) {
        for folder in &self.sessions {
            for file in list(folder, "", ".json", problems).unwrap_or_default() {
                problems.extend(activity.session_record(&file).err().map(|it| it.at(&file.path)));
            }
        }
        for folder in [&self.logs, &self.events] {
            for file in list(folder, "runtime-events", ".jsonl", problems).unwrap_or_default() {
                file.rows(problems, |row, line| {
                    activity.event(row, || file.at_line(line));
                    Ok(())
                });
            }
        }
    }

    fn read_actions_and_ledger(&self, activity: &mut Activity, evidence: &mut Evidence) {
        let Evidence { reports, problems, report_witnesses, .. } = evidence;
        let mut statements = Statements::about(reports);
        if self.ledger.exists() {
            report_witnesses.push(Witness::Ledger);
            self.ledger.rows(problems, |row, line| {
                statements.ledger(row, || self.ledger.at_line(line));
                Ok(())
            });
        }
        let logs = list(&self.logs, "actions", ".jsonl", problems);
        if logs.as_ref().is_none_or(|files| !files.is_empty()) {
            report_witnesses.push(Witness::Action);
        }
        for file in logs.unwrap_or_default() {
            file.rows(problems, |row, line| {
                activity.action(row, || file.at_line(line));
                statements.action(row, || file.at_line(line));
                Ok(())
            });
        }
        for (report, statement) in statements.found {
            reports[report].also_stated.push(statement);
        }
    }
}

/// Returns `None`, and records a problem, if the folder cannot be read.
fn list(
    folder: &StorePath,
    start: &str,
    end: &str,
    problems: &mut Vec<Problem>,
) -> Option<Vec<StorePath>> {
    folder.list(start, end).map_err(|flaw| problems.push(flaw.at(&folder.path))).ok()
}
