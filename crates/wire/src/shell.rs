//! Command lines for hints. No server runs a check, so its client is told what to type.

use tallybook_domain::GateScope;
use tallybook_domain::check::spell;

/// `tallybook check` for the tasks and base of `scope`. It always runs on the working files.
pub fn check(scope: &GateScope) -> String {
    line("check", &GateScope { commit: None, ..scope.clone() })
}

/// `tallybook approve` for the tasks, commit and base of `scope`.
pub fn approve(scope: &GateScope) -> String {
    line("approve", scope)
}

fn line(command: &str, scope: &GateScope) -> String {
    let mut words = vec!["tallybook".into(), command.into()];
    words.extend(scope.tasks.iter().cloned());
    for (option, value) in [("--commit", &scope.commit), ("--base", &scope.base)] {
        words.extend(value.iter().flat_map(|value| [option.into(), value.clone()]));
    }
    spell(&words)
}
