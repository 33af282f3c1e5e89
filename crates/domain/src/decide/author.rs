//! Keeping a report's author from judging it, under any name.

use super::turn::Turn;
use crate::journal::{Entry, Fact};
use crate::session::{BindingReason, same_agent};
use crate::state::Session;
use crate::{Code, Error, Result};

/// How the first session of a lineage came to be.
enum Door {
    Operator,
    /// `session start`, in an agent's shell to which its host gives no key.
    KeylessShell,
    /// Under a key of this host, or of `mcp` for a server to which its host gives none.
    Host(String),
}

pub fn require_other(turn: &Turn<'_>, report: &Entry) -> Result<()> {
    let refuse = |message: String| Error::new(Code::SelfReview, message);
    let same_caller = turn.origin.caller == report.by.caller;
    if same_caller && turn.origin.token.is_some() {
        let message = "this token wrote the report, so none of its sessions can judge it";
        return Err(refuse(message.into()).hint("Ask an agent with another token."));
    }
    let Some(judge) = &turn.actor.session else {
        return turn.actor.require_operator("judge a report with no session");
    };
    // Where a subagent reported for the holder, both are authors.
    let holder = report.attempt_id.map(|id| turn.state.attempt(id)).transpose()?;
    for author in [report.session()?].into_iter().chain(holder.map(|it| it.session_id)) {
        let author = turn.state.session(author)?;
        let name = &author.agent_id;
        for kin in turn.state.lineage(judge) {
            if same_agent(&kin?.agent_id, name) {
                return Err(refuse(format!(
                    "{name} wrote this report, so neither it nor its subagents can judge it"
                )));
            }
        }
        if same_caller && may_be_one_agent(&door(turn, judge)?, &door(turn, &author)?) {
            let message =
                format!("{name} wrote this report, and no key tells this session from it");
            let hint =
                "Ask a person, an agent of another host, or one whose session a person started.";
            return Err(refuse(message).hint(hint));
        }
    }
    Ok(())
}

/// Cursor gives its key to the shell and not to MCP calls, and Gemini CLI the other way round.
fn may_be_one_agent(judge: &Door, author: &Door) -> bool {
    match (judge, author) {
        (Door::KeylessShell, _) => true,
        (Door::Host(judge), Door::KeylessShell) => judge == "gemini",
        (Door::Host(judge), Door::Host(author)) => {
            matches!((&**judge, &**author), ("cursor", "mcp") | ("mcp", "cursor"))
        }
        (Door::Operator, _) | (_, Door::Operator) => false,
    }
}

fn door(turn: &Turn<'_>, session: &Session) -> Result<Door> {
    let first = turn.state.lineage(session).last().expect("a lineage starts with its session")?;
    let seq = first.session_id.seq();
    if let Some(host) = turn.origin.host.as_ref().filter(|_| seq > turn.head.seq) {
        // This very write opens it.
        return Ok(Door::Host(host.host.clone()));
    }
    let start = turn.state.entry(seq)?;
    let host = match &start.fact {
        Fact::SessionStarted(opening) => {
            opening.host_key.as_deref().and_then(|it| it.split_once(':'))
        }
        _ => None,
    };
    Ok(match host {
        Some((host, _)) => Door::Host(host.into()),
        None if start.by.reason == BindingReason::ApiClient => Door::KeylessShell,
        None => Door::Operator,
    })
}
