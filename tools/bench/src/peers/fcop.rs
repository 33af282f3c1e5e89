//! The `fcop` library, timed inside its own process.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{LIMIT, Timed};
use crate::samples::Samples;
use crate::subject::body;
use crate::{Result, process};

pub const DIFFERENCE: &str = "fcop: `create_task(operation_id=)` in a running Python, so no \
    process start is counted. It syncs by default, and writes Markdown files with no journal. \
    Its workspace starts empty, and a create slows as that fills.";

const SCRIPT: &str = include_str!("../../peers/fcop_create.py");

pub fn create(python: &Path, folder: &Path) -> Result<Timed> {
    let mut command = Command::new(python);
    command.args(["-c", SCRIPT]).arg(folder).args([body(), LIMIT.as_secs().to_string()]);
    let run = process::output(&mut command)?;
    let (name, seconds): (String, Vec<f64>) = serde_json::from_str(&run.stdout)?;
    let times = seconds.into_iter().map(Duration::from_secs_f64).collect();
    Ok((format!("{name}: `create_task`, in its process"), Samples::new(times, run.peak_bytes)?))
}
