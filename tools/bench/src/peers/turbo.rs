//! Turborepo's command line.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use super::isolated;
use crate::process::{self, Run};
use crate::{Bench, Result};

pub const DIFFERENCE: &str = "Turborepo: `turbo run test` with a hit in its local cache, as the \
    native binary, without Node, daemon or telemetry. It hashes the working files as `check` does, \
    and knows nothing of tasks, approvals or a base.";

pub struct Turbo {
    program: PathBuf,
    project: PathBuf,
    /// Its own settings go here, since in the project they would change the files.
    home: PathBuf,
    pub name: String,
}

impl Turbo {
    /// Runs the project's check once, which fills the cache.
    pub fn prepare(bench: &Bench, program: &Path, project: &Path) -> Result<Self> {
        let (program, home) = (path::absolute(program)?, bench.new_folder()?);
        let version = process::output(isolated(&program, &home).arg("--version"))?.stdout;
        let name = format!("Turborepo {}", version.trim());
        let turbo = Self { program, project: project.to_owned(), home, name };
        process::output(&mut turbo.run_test())?;
        Ok(turbo)
    }

    pub fn cache_hit(&self) -> Result<Run> {
        let run = process::output(&mut self.run_test())?;
        if !run.stdout.contains("cache hit") {
            return Err(format!("Turborepo missed its cache: {}", run.stdout).into());
        }
        Ok(run)
    }

    fn run_test(&self) -> Command {
        let mut turbo = isolated(&self.program, &self.home);
        turbo.current_dir(&self.project).args(["run", "test", "--cache=local:rw"]);
        turbo.env("TURBO_TELEMETRY_DISABLED", "1").env("TURBO_DAEMON", "false");
        turbo.env("TURBO_NO_UPDATE_NOTIFIER", "1").stderr(Stdio::null());
        turbo
    }
}
