//! `tallybook doctor`: looks at the whole connection, changes nothing, and says what to mend.

mod hosts;
mod ledger;
mod programs;
mod project;
mod report;

use tallybook_domain::Result;
use tallybook_hosts::Host;

use self::report::Report;
use super::Exit;
use crate::args::Doctor;
use crate::context::Context;
use crate::output::Output;

pub async fn doctor(context: &Context, args: Doctor, out: &mut Output) -> Result<Exit> {
    let only = args.host.map(|name| name.to_lowercase().parse::<Host>()).transpose()?;
    let mut report = Report::new();
    programs::examine_tallybook(&mut report);
    let has_git = programs::examine_git(&mut report);
    let permit = ledger::examine(context, &mut report).await;
    let examined = project::examine(context, has_git, &mut report)
        .and_then(|()| hosts::examine(context, only, &mut report));
    if let Err(error) = examined {
        report.about("project").error("folder", &error);
    }
    ledger::examine_shell(context, permit.as_ref(), &mut report);
    out.show(&report, Report::to_text)?;
    Ok(if report.healthy { Exit::Fine } else { Exit::Findings })
}
