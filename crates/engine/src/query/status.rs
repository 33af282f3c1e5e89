//! What needs the owner. The cost follows the work that is under way, and not the history.

use tallybook_domain::Result;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;
use tallybook_domain::status::Situation;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::StatusView;

use super::card::{card, cards};
use super::ready::{Audience, ready_tasks};
use crate::state::{State, keys};

pub fn status(state: State<'_>, now: Timestamp) -> Result<StatusView> {
    let mut ready =
        ready_tasks(state, now, Audience::Anyone, None, StatusView::READY_MAX + 1, |_| Ok(true))?;
    let more_ready = ready.len() > StatusView::READY_MAX;
    ready.truncate(StatusView::READY_MAX);
    let (ready, counts) = (cards(state, now, ready)?, state.stage_counts()?);
    let mut status = StatusView { ready, more_ready, counts, ..StatusView::default() };

    let lists =
        [keys::in_stage(Stage::Review), keys::in_stage(Stage::Active), keys::STRANDED.into()];
    for number in lists.iter().flat_map(|list| state.list(list, Order::Ascending).numbers()) {
        let card = card(state, now, state.task(number?)?)?;
        match card.situation {
            it if it.needs_owner() => status.needs_you.push(card),
            it if it.is_ready_to_accept() => status.ready_to_accept.push(card),
            Situation::Working => status.in_progress.push(card),
            _ => {}
        }
    }
    for list in [&mut status.needs_you, &mut status.ready_to_accept, &mut status.in_progress] {
        list.sort_by_key(|card| (card.situation, card.priority, card.task_id));
    }
    Ok(status)
}
