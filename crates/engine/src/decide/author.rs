//! Keeping the author of a report or a change from judging it, under any name.

use tallybook_domain::gate::ChangeKey;
use tallybook_domain::id::Id;
use tallybook_domain::session::{BindingReason, OriginOverlap, SessionOrigin, same_agent};
use tallybook_domain::state::Order;
use tallybook_domain::{Code, Error, Result};

use super::context::DecisionContext;
use crate::Config;
use crate::journal::{Entry, Fact};
use crate::state::{Session, TaskState, keys};

/// Refuses the author of `report`. Where a subagent reported for the holder, both are authors.
pub fn require_other(context: &DecisionContext<'_>, report: &Entry) -> Result<()> {
    if context.origin.caller == report.by.caller && context.origin.token.is_some() {
        return Err(same_token("wrote the report"));
    }
    let Some(judge) = &context.actor.session else {
        return context.actor.require_operator("judge a report with no session");
    };
    let holder = report.attempt_id.map(|id| context.state.attempt(id)).transpose()?;
    let mut authors = [report.session()?].into_iter().chain(holder.map(|it| it.session_id));
    authors.try_for_each(|author| require_distinct(context, judge, author, "wrote this report"))
}

/// Refuses a session that claimed, reported or edited on one of `branches`, or that worked on one of
/// `tasks`. It never refuses an operator.
pub fn require_outsider(
    context: &DecisionContext<'_>,
    branches: &[ChangeKey],
    tasks: &[TaskState],
) -> Result<()> {
    let Some(judge) = &context.actor.session else {
        return context.actor.require_operator("approve with no session");
    };
    let state = context.state;
    let on_branches = branches.iter().map(keys::authors_on);
    let on_branches = on_branches.flat_map(|list| state.list(&list, Order::Descending).values());
    let holders = tasks.iter().flat_map(|task| task.last_attempt);
    let mut authors = on_branches.chain(holders.map(|id| Ok(state.attempt(id)?.session_id)));
    authors
        .try_for_each(|author| require_distinct(context, judge, author?, "worked on this change"))
}

/// `deed` says what `author` did, as in "wrote this report".
fn require_distinct(
    context: &DecisionContext<'_>,
    judge: &Session,
    author: Id,
    deed: &str,
) -> Result<()> {
    let author = context.state.session(author)?;
    let (name, same_caller) = (&author.agent_id, context.origin.caller == author.caller);
    if same_caller && context.origin.token.is_some() {
        return Err(same_token(deed));
    }
    // Naming another session does not make an agent someone else.
    let of_host = context.origin.host.as_ref().map(|host| context.state.hosted_session(host));
    let of_host = of_host.transpose()?.flatten();
    for kin in of_host.iter().chain([judge]).flat_map(|it| context.state.lineage(it)) {
        if same_agent(&kin?.agent_id, name) {
            let message = format!("{name} {deed}, so neither it nor its subagents can judge it");
            return Err(Error::new(Code::SelfReview, message));
        }
    }
    if may_be_one_subagent(context, judge, of_host.as_ref(), &author)? {
        let message = format!("{name} {deed}, and this call may come from that same agent");
        let hint = "An agent and its subagents share a shell. One that did no part of the work can \
                    judge it with the MCP tools. Or ask a person, or another agent.";
        return Err(Error::new(Code::SelfReview, message).hint(hint));
    }
    if same_caller
        && may_be_one_agent(
            context.config,
            origin_of(context, judge)?,
            origin_of(context, &author)?,
        )
    {
        let message = format!("{name} {deed}, and no key tells this session from it");
        let hint = "Ask a person, an agent of another host, or one whose session a person started.";
        return Err(Error::new(Code::SelfReview, message).hint(hint));
    }
    Ok(())
}

fn same_token(deed: &str) -> Error {
    Error::new(Code::SelfReview, format!("this token {deed}, so none of its sessions can judge it"))
        .hint("Ask an agent with another token.")
}

/// A shell with no key could be any agent. Which other origins overlap depends on the hosts, and
/// until that is stated, any two that differ may, unless a person started one of the sessions.
fn may_be_one_agent(config: &Config, judge: SessionOrigin, author: SessionOrigin) -> bool {
    judge == SessionOrigin::KeylessShell
        || match &config.origin_overlaps {
            Some(overlaps) => overlaps.contains(&OriginOverlap { judge, author }),
            None => judge != author && ![judge, author].contains(&SessionOrigin::Operator),
        }
}

/// An agent and its subagents are told apart only where their host names each one. It does not in
/// a shell that they share, or for a session that any of them may have started from a shell.
fn may_be_one_subagent(
    context: &DecisionContext<'_>,
    judge: &Session,
    of_host: Option<&Session>,
    author: &Session,
) -> Result<bool> {
    let family = topmost(context, author)?;
    let is_hosted = |it: &Session| -> Result<_> {
        Ok(matches!(opened_by(context, it)?, SessionOrigin::Host(_)))
    };
    let is_kin = |it| -> Result<_> { Ok(topmost(context, it)?.session_id == family.session_id) };
    if context.origin.host_is_shared && is_kin(of_host.unwrap_or(judge))? {
        return Ok(true);
    }
    Ok(is_kin(judge)? && is_hosted(&family)? && !(is_hosted(judge)? && is_hosted(author)?))
}

fn topmost(context: &DecisionContext<'_>, session: &Session) -> Result<Session> {
    context.state.lineage(session).last().expect("a lineage starts with its session")
}

fn origin_of(context: &DecisionContext<'_>, session: &Session) -> Result<SessionOrigin> {
    opened_by(context, &topmost(context, session)?)
}

fn opened_by(context: &DecisionContext<'_>, session: &Session) -> Result<SessionOrigin> {
    let seq = session.session_id.seq();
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
