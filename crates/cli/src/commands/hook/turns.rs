//! Follows an agent's turn, and sends it back once if it would stop on unproven work.

use tallybook_adapters_worktree::Checkout;
use tallybook_app::Gate;
use tallybook_domain::files::Files;
use tallybook_domain::gate::{CheckStanding, first_few};
use tallybook_domain::id::TaskId;
use tallybook_domain::request::Origin;
use tallybook_domain::text::printable;
use tallybook_domain::{GateScope, Result};
use tallybook_hosts::hook::{Turn, TurnEvent};
use tallybook_ports::Repository;

use super::unnoted;
use crate::delivery::{self, BRIEF_WAIT};
use crate::location::LedgerLocation;

/// Returns the message with which to send the agent back, if there is one.
pub async fn follow(
    event: TurnEvent,
    turn: &Turn,
    origin: &Origin,
    location: &LedgerLocation,
) -> Result<Option<String>> {
    let may_be_sent_back = match (event, turn.is_under_way()) {
        (TurnEvent::Edited | TurnEvent::Acted, _) => {
            return turn.note_activity(event).map(|()| None).map_err(unnoted);
        }
        (TurnEvent::Begins, false) => false,
        (TurnEvent::Stops { may_be_sent_back }, true) => may_be_sent_back,
        (TurnEvent::Begins, true) | (TurnEvent::Stops { .. }, false) => return Ok(None),
    };
    let Some(place) = &origin.place else { return Ok(None) };
    let checkout = location.trees().checkout(&place.worktree);
    // Outside git every file would have to be read, which only a project with settings asks for.
    let is_wanted = match checkout.policy()? {
        Some(policy) => !policy.never_sends_back,
        None => place.is_in_git(),
    };
    if !is_wanted {
        return Ok(None);
    }
    let files = checkout.files()?;
    let is_due = may_be_sent_back && turn.has_changed(&place.worktree, &files);
    turn.begin(&place.worktree, &files).map_err(unnoted)?;
    let message = if is_due { reminder(&checkout, &files, origin, location).await? } else { None };
    let is_first = message.is_some() && turn.note_sending_back(&files).map_err(unnoted)?;
    Ok(message.filter(|_| is_first))
}

async fn reminder(
    repository: &Checkout,
    files: &Files,
    origin: &Origin,
    location: &LedgerLocation,
) -> Result<Option<String>> {
    delivery::catch_up(location).await;
    let service = &*location.open_without_upgrades(BRIEF_WAIT)?;
    let held = service.read().await?.open_attempt(None, origin)?.map(|attempt| attempt.task_id);
    let scope =
        GateScope { tasks: Vec::from_iter(held.map(|id| id.to_string())), ..GateScope::default() };
    let examination =
        Gate { service, repository }.examine_working_files(files.clone(), &scope).await?;
    Ok(message(&examination.unproven_checks(held.is_some()), held))
}

fn message(unproven: &[CheckStanding], held: Option<TaskId>) -> Option<String> {
    let named = |check: &CheckStanding| {
        format!("`{}` ({})", printable(&check.check), check.result.in_words())
    };
    let checks = first_few(&unproven.iter().map(named).collect::<Vec<_>>());
    let lack = format!("Tallybook: the files that you changed have no pass of {checks}.");
    Some(match (held.map(|id| id.number), unproven.is_empty()) {
        (None, true) => return None,
        (None, false) => format!(
            "{lack} Run `tallybook check`, and fix what fails. If you cannot, stop and tell the user that you are blocked, and why."
        ),
        (Some(task), false) => format!(
            "{lack} Run `tallybook check`, fix what fails, and then `tallybook report {task} --outcome done`. If you cannot, report `--outcome blocked` and say why."
        ),
        (Some(task), true) => format!(
            "Tallybook: you hold task {task}, and have not reported. If it is finished, run `tallybook report {task} --outcome done`. If you cannot go on, report `--outcome blocked` and say why."
        ),
    })
}
