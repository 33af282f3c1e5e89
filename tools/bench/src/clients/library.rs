//! The library, in a worker that times each call itself.

use serde_json::json;

use super::{Agent, Answer, Arguments, Client};
use crate::Result;
use crate::operations::Operation;
use crate::process::ChildProcess;
use crate::subject::Subject;
use crate::syncs::Trace;

pub struct Library {
    worker: ChildProcess,
    agents: [String; 2],
}

impl Library {
    pub fn start(subject: &Subject, trace: Option<&Trace>, agents: [String; 2]) -> Result<Self> {
        Ok(Self { worker: ChildProcess::start(&mut subject.worker(trace, &["answer"])?)?, agents })
    }
}

impl Client for Library {
    fn has(&self, operation: &Operation) -> bool {
        operation.library
    }

    fn call(
        &mut self,
        operation: &Operation,
        agent: Agent,
        arguments: Arguments,
    ) -> Result<Answer> {
        let asked = json!([operation.name, self.agents[agent as usize], arguments]);
        let (reply, time) = serde_json::from_value(self.worker.ask(&asked)?.0)?;
        Ok(Answer { reply, time, peak_bytes: self.worker.peak_bytes() })
    }
}
