//! Keeping a report's author from judging it, under any name.

use tallybook_domain::session::{BindingReason, OriginOverlap, SessionOrigin, same_agent};
use tallybook_domain::{Code, Error, Result};

use super::context::DecisionContext;
use crate::Config;
use crate::journal::{Entry, Fact};
use crate::state::Session;

pub fn require_other(context: &DecisionContext<'_>, report: &Entry) -> Result<()> {
    let refuse = |message: String| Error::new(Code::SelfReview, message);
    let same_caller = context.origin.caller == report.by.caller;
    if same_caller && context.origin.token.is_some() {
        let message = "this token wrote the report, so none of its sessions can judge it";
        return Err(refuse(message.into()).hint("Ask an agent with another token."));
    }
    let Some(judge) = &context.actor.session else {
        return context.actor.require_operator("judge a report with no session");
    };
    // Where a subagent reported for the holder, both are authors.
    let holder = report.attempt_id.map(|id| context.state.attempt(id)).transpose()?;
    for author in [report.session()?].into_iter().chain(holder.map(|it| it.session_id)) {
        let author = context.state.session(author)?;
        let name = &author.agent_id;
        for kin in context.state.lineage(judge) {
            if same_agent(&kin?.agent_id, name) {
                return Err(refuse(format!(
                    "{name} wrote this report, so neither it nor its subagents can judge it"
                )));
            }
        }
        if same_caller
            && may_be_one_agent(
                context.config,
                origin_of(context, judge)?,
                origin_of(context, &author)?,
            )
        {
            let message =
                format!("{name} wrote this report, and no key tells this session from it");
            let hint =
                "Ask a person, an agent of another host, or one whose session a person started.";
            return Err(refuse(message).hint(hint));
        }
    }
    Ok(())
}

/// A shell with no key could be any agent. Which other origins overlap depends on the hosts.
fn may_be_one_agent(config: &Config, judge: SessionOrigin, author: SessionOrigin) -> bool {
    judge == SessionOrigin::KeylessShell
        || config.origin_overlaps.contains(&OriginOverlap { judge, author })
}

fn origin_of(context: &DecisionContext<'_>, session: &Session) -> Result<SessionOrigin> {
    let first =
        context.state.lineage(session).last().expect("a lineage starts with its session")?;
    let seq = first.session_id.seq();
    if let Some(host) = context.origin.host.as_ref().filter(|_| seq > context.head.seq) {
        // This very write opens it.
        return Ok(SessionOrigin::Host(host.host.clone()));
    }
    let start = context.state.entry(seq)?;
    let host = match &start.fact {
        Fact::SessionStarted(opening) => {
            opening.host_key.as_deref().and_then(|it| it.split_once(':'))
        }
        _ => None,
    };
    Ok(match host {
        Some((host, _)) => SessionOrigin::Host(host.into()),
        None if start.by.reason == BindingReason::ApiClient => SessionOrigin::KeylessShell,
        None => SessionOrigin::Operator,
    })
}
