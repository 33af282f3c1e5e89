//! The binary: one process a command, from its start to its exit.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Agent, Answer, Arguments, Client, for_both};
use crate::Result;
use crate::operations::{Operation, fill, text};
use crate::process::{self, Run};
use crate::subject::{Subject, body};
use crate::syncs::Trace;

pub struct Cli<'a> {
    subject: &'a Subject,
    trace: Option<&'a Trace>,
    sessions: [String; 2],
    /// A host's session, and the task that it holds, for hooks to record into.
    host: String,
    watched: String,
}

impl<'a> Cli<'a> {
    pub fn start(
        subject: &'a Subject,
        trace: Option<&'a Trace>,
        agents: [String; 2],
    ) -> Result<Self> {
        let sessions = for_both(&agents, |agent| subject.session(agent))?;
        let [host, _] = agents;
        let watched = text(&subject.json(&["task", "create", "A watched task"])?, "task_id")?;
        let mut claim = subject.command(&["task", "claim", &watched]);
        process::output(claim.env("CLAUDE_CODE_SESSION_ID", &host))?;
        Ok(Self { subject, trace, sessions, host, watched })
    }

    /// A hook exits 0 whatever happens, so its entry is looked for afterwards.
    fn hook(&self, words: &[&str], call: &Value) -> Result<Run> {
        let payload = json!({
            "hook_event_name": "PostToolUse", "session_id": self.host, "tool_name": "Bash",
            "tool_use_id": call, "tool_input": {"command": "ls -l"},
            "tool_response": {"stdout": body(), "stderr": ""}, "duration_ms": 12,
        });
        let (input, mut feed) = std::io::pipe()?;
        feed.write_all(payload.to_string().as_bytes())?;
        drop(feed);
        let mut command = self.subject.traced(self.trace, words);
        let run = process::run_fed(command.stdout(Stdio::null()), input.into())?;
        let last = &self.subject.json(&["activity", "--limit", "1"])?["events"][0];
        if last["event_type"] != "command.run" || last["task_id"] != *self.watched {
            return Err(format!("it was not recorded; the last event is {last}").into());
        }
        Ok(run)
    }
}

impl Client for Cli<'_> {
    fn has(&self, operation: &Operation) -> bool {
        operation.cli.is_some()
    }

    fn call(
        &mut self,
        operation: &Operation,
        agent: Agent,
        arguments: Arguments,
    ) -> Result<Answer> {
        let template = operation.cli.ok_or("not a command")?;
        let words: Vec<_> = template.split(' ').map(|word| fill(word, &arguments)).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let run = if operation.name == "hook" {
            self.hook(&words, &arguments["call"])?
        } else {
            let mut command = self.subject.traced(self.trace, &["--json"]);
            command.args(words).env("TALLYBOOK_SESSION", &self.sessions[agent as usize]);
            process::output(&mut command)?
        };
        let reply = match &*run.stdout {
            "" => Value::Null,
            stdout => serde_json::from_str(stdout)?,
        };
        Ok(Answer { reply, time: run.time, peak_bytes: run.peak_bytes })
    }
}
