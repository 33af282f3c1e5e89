//! Whether each host that is set up has current settings, may write the ledger, and runs its hooks.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tallybook_domain::Result;
use tallybook_domain::gate::first_few;
use tallybook_hosts::setup::{Hindrance, Inspection, PROGRAM, Setup, UserSettings};
use tallybook_hosts::{Host, join};

use super::report::{Report, Section, ago, short};
use crate::commands::setup::Site;
use crate::context::Context;
use crate::location::LedgerLocation;

struct Connection<'a> {
    setup: Setup<'a>,
    settings: Inspection,
    user: UserSettings,
    last_hook: Option<Duration>,
}

pub fn examine(context: &Context, only: Option<Host>, report: &mut Report) -> Result<()> {
    let (site, root) = (Site::find(context)?, PathBuf::from(context.place()?.worktree));
    let location = context.location().ok();
    let mut all = Vec::new();
    for host in Host::ALL {
        // A program that is not on PATH is a fault of its own, and settings should not work around it.
        let setup = site.setup(host, Path::new(PROGRAM))?;
        all.push(Connection {
            settings: setup.inspect(&site.trees),
            user: UserSettings::of(host, &root, join::process_env),
            last_hook: location.and_then(|it| it.heartbeat(host, &root).age()),
            setup,
        });
    }
    let in_use = in_use(&all);
    for connection in all.iter().filter(|it| only.is_none_or(|host| host == it.setup.host)) {
        let host = connection.setup.host;
        let section = &mut report.about(host.name());
        if in_use.contains(&host) || (only.is_some() && !connection.settings.present.is_empty()) {
            connection.examine_settings(section);
            // Without a ledger, there is nowhere to write and hooks leave no trace.
            if let Some(location) = location {
                connection.examine_sandbox(location, section);
                connection.examine_hooks(location, section);
            }
        } else if only.is_some() {
            section.fault("settings", "is not set up in this project", run_setup(host));
        } else if let Some(age) = connection.last_hook {
            let message = format!("is not set up in this project, but a hook fired {}", ago(age));
            section.note("hooks", message, None);
        }
    }
    if in_use.is_empty() && only.is_none() {
        let names = Host::ALL.map(Host::name).join(", ");
        let pointer = format!("To connect one, run `tallybook setup HOST` ({names}).");
        report.about("hosts").note("settings", "no agent host is set up", Some(pointer));
    }
    Ok(())
}

/// The hosts that are set up. A file that several hosts read is put down to those that show another
/// sign of use, or else to the first of them.
fn in_use(all: &[Connection]) -> Vec<Host> {
    let readers = |file| all.iter().filter(move |it| it.settings.files.contains(file));
    let mut hosts = Vec::new();
    for it in all {
        let mut present = it.settings.present.iter();
        if it.user.has_plugin()
            || present.any(|file| it.last_hook.is_some() || readers(file).count() == 1)
        {
            hosts.push(it.setup.host);
        }
    }
    for it in all {
        let mut present = it.settings.present.iter();
        if present.any(|file| readers(file).all(|reader| !hosts.contains(&reader.setup.host))) {
            hosts.push(it.setup.host);
        }
    }
    hosts
}

impl Connection<'_> {
    fn examine_settings(&self, section: &mut Section) {
        let (Inspection { present, outdated, errors, .. }, host) =
            (&self.settings, self.setup.host);
        for error in errors {
            let fix = format!("Correct that file, and run `tallybook setup {host}`.");
            section.fault("settings", &error.message, fix);
        }
        let has_plugin = self.user.has_plugin();
        // The plugin stands in for any file that has nothing of Tallybook's.
        let stale = outdated.iter().filter(|file| !has_plugin || present.contains(file));
        let stale: Vec<_> = stale.map(|file| short(file)).collect();
        if !stale.is_empty() {
            let message = format!("settings are missing or out of date in {}", first_few(&stale));
            section.fault("settings", message, run_setup(host));
        } else if errors.is_empty() {
            let state =
                if has_plugin { "the plugin is enabled" } else { "settings are up to date" };
            section.ok("settings", state);
        }
    }

    fn examine_sandbox(&self, location: &LedgerLocation, section: &mut Section) {
        if matches!(location, LedgerLocation::Server { .. }) {
            return;
        }
        match (self.user.against_writing(), self.settings.opens_ledger) {
            (Some(it), _) => {
                hindered("sandbox", "keeps its commands from writing to the ledger", &it, section);
            }
            (None, Some(true)) => section.ok("sandbox", "its sandbox may write to the ledger"),
            (None, Some(false)) => {
                let fix = run_setup(self.setup.host);
                section.fault("sandbox", "its sandbox may not write to the ledger", fix);
            }
            (None, None) => {}
        }
    }

    fn examine_hooks(&self, location: &LedgerLocation, section: &mut Section) {
        match (self.user.against_hooks(), self.last_hook) {
            (Some(it), _) => hindered("hooks", "turns every hook off", &it, section),
            (None, Some(age)) => section.ok("hooks", format!("a hook last fired {}", ago(age))),
            (None, None) => {
                let remote = match location {
                    LedgerLocation::Folder(_) => "",
                    LedgerLocation::Server { .. } => {
                        " It needs this shell's TALLYBOOK_URL and TALLYBOOK_TOKEN."
                    }
                };
                let fix = format!("{}{remote}", self.setup.hook_advice());
                section.fault("hooks", "no hook has fired yet", fix);
            }
        }
    }
}

fn hindered(aspect: &'static str, effect: &str, hindrance: &Hindrance, section: &mut Section) {
    let fix = format!("Take it out of {}.", short(&hindrance.file));
    section.fault(aspect, format!("`{}` {effect}", hindrance.setting), fix);
}

fn run_setup(host: Host) -> String {
    format!("Run `tallybook setup {host}`.")
}
