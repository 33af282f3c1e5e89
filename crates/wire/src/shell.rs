//! Command lines for the hints of every interface. No server runs a check, so even its client is
//! told what to type.

use tallybook_domain::GateScope;
use tallybook_domain::check::spell;
use tallybook_domain::id::TaskId;

/// `tallybook check` for the tasks and base of `scope`. It always runs on the working files.
pub fn check(scope: &GateScope) -> String {
    line("check", &GateScope { commit: None, ..scope.clone() })
}

/// `tallybook approve` for the tasks, commit and base of `scope`.
pub fn approve(scope: &GateScope) -> String {
    line("approve", scope)
}

/// A task's number, which is all that a command needs. Anything but a task's id stays as it is.
pub fn short_task_id(id: &str) -> String {
    id.parse::<TaskId>().map_or_else(|_| id.into(), |id| id.number.to_string())
}

fn line(command: &str, scope: &GateScope) -> String {
    let mut words = vec!["tallybook".into(), command.into()];
    words.extend(scope.tasks.iter().map(|id| short_task_id(id)));
    for (option, value) in [("--commit", &scope.commit), ("--base", &scope.base)] {
        words.extend(value.iter().flat_map(|value| [option.into(), value.clone()]));
    }
    spell(&words)
}
