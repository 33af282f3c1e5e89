//! Simulated agents and an operator. They act on the last answers that they got, which are often
//! stale.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::request::*;
use tallybook_domain::stage::Stage;

const AGENTS: usize = 3;

pub struct Clients {
    rng: Rng,
    sessions: [Option<String>; AGENTS],
    held: [Option<u64>; AGENTS],
    /// The stage and revision of each task.
    tasks: BTreeMap<u64, (Stage, u32)>,
    last_report: Option<String>,
    /// Events that an operator may want erased.
    events: Vec<String>,
    sent: u64,
}

impl Clients {
    pub fn new(rng: Rng) -> Self {
        let (sessions, held, tasks, last_report, events, sent) = Default::default();
        Self { rng, sessions, held, tasks, last_report, events, sent }
    }

    /// Returns a request with a new idempotency key.
    pub fn request(&mut self) -> Request {
        self.sent += 1;
        let agent = self.rng.usize(..AGENTS);
        let operator = Origin::operator("simulation");
        let (command, origin) = match self.sessions[agent].clone() {
            _ if self.tasks.is_empty() || self.rng.u8(..3) == 0 => (self.as_operator(), operator),
            Some(session) => (self.as_agent(agent), operator.in_session(session)),
            None => {
                let start = StartSession { agent: agent.to_string(), ..StartSession::default() };
                (Command::StartSession(start), operator)
            }
        };
        Request { command, key: Some(format!("key-{}", self.sent)), origin }
    }

    pub fn hear(&mut self, request: &Request, outcome: &Outcome) {
        self.events.push(outcome.event_id.to_string());
        let number = outcome.task_id.map(|id| id.number);
        if let Some((number, stage)) = number.zip(outcome.stage) {
            let task = self.tasks.entry(number).or_insert((stage, 1));
            task.0 = stage;
            if let Detail::Edit { revision } = outcome.detail {
                task.1 = task.1.max(revision);
            }
            if stage != Stage::Active {
                self.held = self.held.map(|held| held.filter(|&held| held != number));
            }
        }
        let agent = self.sessions.iter().position(|it| *it == request.origin.session);
        match (&request.command, &outcome.detail, agent) {
            (Command::StartSession(start), Detail::Session { session_id }, _) => {
                let agent: usize = start.agent.parse().expect("agents are numbered");
                (self.sessions[agent], self.held[agent]) = (Some(session_id.to_string()), None);
            }
            (Command::EndSession {}, _, Some(agent)) => self.sessions[agent] = None,
            (_, Detail::Claim { .. }, Some(agent)) => self.held[agent] = number,
            (_, Detail::Report { report_id, .. }, _) => {
                self.last_report = Some(report_id.to_string())
            }
            _ => {}
        }
    }

    fn as_operator(&mut self) -> Command {
        match (self.rng.u8(..10), self.task_in(Stage::Review), self.task_in(Stage::Inbox)) {
            (0..4, Some(task), _) => self.judge(task),
            (4..7, _, Some(task)) => Command::EditTask(EditTask {
                task_id: task.to_string(),
                revision: self.tasks[&task].1,
                set: self.fields(),
                clear: Vec::new(),
            }),
            (7, ..) if let Some(task) = self.task_in(Stage::Active) => self.release(task),
            (8, ..) if let Some(event) = self.rng.choice(&self.events).cloned() => {
                Command::Erase(Erase { target: EraseTarget::Event(event), reason: self.body() })
            }
            _ => Command::CreateTask(self.fields()),
        }
    }

    fn as_agent(&mut self, agent: usize) -> Command {
        match (self.rng.u8(..20), self.held[agent]) {
            (0, _) => Command::EndSession {},
            (1..4, _) => Command::RecordAction(RecordAction {
                action_type: "tool.call".into(),
                claims: Claims::default(),
                payload: json!({"ok": true, "output": self.body()}).into(),
            }),
            (4..6, _) if let Some(report_id) = self.last_report.clone() => {
                let verdict = if self.rng.bool() { Verdict::Approve } else { Verdict::Reject };
                let body = Some(self.body());
                Command::Review(SubmitReview { report_id, verdict, skills: Vec::new(), body })
            }
            (6, _) if let Some(task) = self.task_in(Stage::Review) => self.judge(task),
            (7..9, Some(task)) => self.release(task),
            (9..18, Some(task)) => Command::Report(SubmitReport {
                task_id: task.to_string(),
                outcome: (self.rng.u8(..4) > 0).then_some(WorkOutcome::Done),
                body: Some(self.body()),
            }),
            _ => {
                let stage = if self.rng.bool() { Stage::Inbox } else { Stage::Active };
                let task_id = self.task_in(stage).map(|task| task.to_string());
                Command::ClaimTask(ClaimTask { task_id, ttl_seconds: Some(self.rng.u64(60..3600)) })
            }
        }
    }

    fn judge(&mut self, task: u64) -> Command {
        let reason = Some(self.body());
        let decision = DecideTask { task_id: task.to_string(), reason, ..DecideTask::default() };
        if self.rng.bool() { Command::AcceptTask(decision) } else { Command::RejectTask(decision) }
    }

    fn release(&mut self, task: u64) -> Command {
        Command::ReleaseTask(MoveTask { task_id: task.to_string(), reason: Some(self.body()) })
    }

    fn task_in(&mut self, stage: Stage) -> Option<u64> {
        let found = self.tasks.iter().filter(|(_, task)| task.0 == stage).map(|(&it, _)| it);
        self.rng.choice(found.collect::<Vec<_>>())
    }

    fn fields(&mut self) -> TaskFields {
        let labels = if self.rng.u8(..10) == 0 { 30 } else { 1 };
        TaskFields {
            title: Some(format!("Task {}", marker(&format!("key-{}", self.sent)))),
            body: Some(self.body()),
            labels: (0..labels).map(|label| format!("label-{label}")).collect(),
            ..TaskFields::default()
        }
    }

    /// Returns a body that fits within a sector, spans sectors or spans pages.
    fn body(&mut self) -> String {
        let bytes = [0, 0, 0, 300, 300, 1_500, 1_500, 9_000][self.rng.usize(..8)];
        marker(&format!("key-{}", self.sent)) + &"x".repeat(self.rng.usize(..=bytes))
    }
}

/// Returns text that only the request with the idempotency key `key` contains.
pub fn marker(key: &str) -> String {
    format!("(secret of {key})")
}
