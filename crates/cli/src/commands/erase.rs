//! `tallybook erase`: say what is about to be destroyed, then destroy it.

use serde_json::json;
use tallybook_app::store_error;
use tallybook_domain::Result;
use tallybook_domain::request::{self, Command, EraseTarget};
use tallybook_domain::view::ErasurePlan;
use tallybook_hosts::erase_notes;
use tallybook_ports::StoreError;

use crate::args::Erase;
use crate::context::Context;
use crate::location::LedgerLocation;
use crate::output::{self, Output};
use crate::render::{self, counted, moment};

pub async fn erase(context: &Context, args: Erase, out: &mut Output) -> Result<()> {
    let target = match args.older_than {
        Some(age) => EraseTarget::RawOlderThan { seconds: age.as_secs() },
        None => EraseTarget::Event(args.event.unwrap_or_default()),
    };
    let plan = async { context.service()?.read().await?.erasure_plan(&target) };
    if args.dry_run {
        let plan = plan.await?;
        let answer = json!({"dry_run": true, "would_erase": plan});
        return out.show(&answer, |_, _| format!("Would erase {}.\n", described(&plan)));
    }
    // If the erasure cannot be planned, the ledger's own refusal explains why.
    if context.origin().is_operator()
        && let Ok(plan) = plan.await
    {
        output::note(&format!("erasing {}", described(&plan)));
    }
    let erase = Command::Erase(request::Erase { target: target.clone(), reason: args.reason });
    let outcome = context.execute(erase, context.key.clone()).await?;
    // A ledger erases the notes in its own folder, but a server cannot reach those on this machine.
    // Erasing by age takes only raw payloads, which no note holds.
    if let (EraseTarget::Event(_), LedgerLocation::Server { state, .. }) =
        (&target, context.location()?)
    {
        erase_notes(state).map_err(|error| {
            store_error(StoreError::unavailable("erase the hooks' notes", error))
        })?;
    }
    out.show(&outcome, render::outcome)
}

fn described(plan: &ErasurePlan) -> String {
    match plan {
        ErasurePlan::Event { event_type, task_id, events } => {
            let task = task_id.map(|id| format!(" of {id}")).unwrap_or_default();
            let event_type = tallybook_domain::text::printable(event_type);
            let others = match events.len() {
                1 => "",
                _ if event_type.contains("report") => ", from each try under its key",
                _ => ", and of the other events of its run",
            };
            format!("the text, names and raw of the {event_type} event {}{task}{others}", events[0])
        }
        ErasurePlan::Task { task_id, .. } => {
            format!("every title, body and check that {task_id} has had")
        }
        ErasurePlan::Raw { cutoff, from, through } => {
            let events = counted(through + 1 - from, "event");
            format!("the raw of {events}, recorded up to {}", moment(*cutoff))
        }
    }
}
