//! Measures floors: the time that this machine needs for the least work that a path must do.

mod storing;

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use serde_json::json;
pub use storing::{Floor, Worker};

use crate::create_limit::keep_going;
use crate::process::ChildProcess;
use crate::samples::Samples;
use crate::{Bench, Result, process};

/// About the size of a journal entry.
const APPEND_BYTES: usize = 512;

pub struct Floors {
    pub sync: Samples,
    pub start: Samples,
}

impl Floors {
    pub fn measure(folder: &Path, runs: usize) -> Result<Self> {
        let mut file = tempfile::tempfile_in(folder)?;
        let mut times = Vec::new();
        for _ in 0..runs {
            let started = Instant::now();
            file.write_all(&[b'x'; APPEND_BYTES])?;
            file.sync_data()?;
            times.push(started.elapsed());
        }
        // The process is started by its full path and with no environment, like the binary under
        // test.
        let start = process::time_each((0..=runs).map(|_| {
            let mut command = Command::new("/usr/bin/true");
            command.env_clear();
            command
        }))?;
        Ok(Self { sync: Samples::new(times, None)?, start })
    }
}

impl Floor {
    /// Returns writes per second, either in one loop or with each write requested through a pipe.
    pub fn rate(self, bench: &Bench, piped: bool) -> Result<f64> {
        let name = self.to_possible_value().expect("none is hidden");
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["floor", name.get_name()]).current_dir(bench.new_folder()?);
        let mut worker = ChildProcess::start(&mut command)?;
        worker.ask(&json!(0))?;
        let (started, mut made, mut busy) = (Instant::now(), 0, Duration::ZERO);
        while keep_going(started, made, bench.options.creates * self.clients()) {
            let count = if piped { 1 } else { 128 };
            let (own, whole) = worker.ask(&json!(count))?;
            made += count;
            busy +=
                if piped { whole } else { Duration::from_secs_f64(serde_json::from_value(own)?) };
        }
        Ok(made as f64 / busy.as_secs_f64())
    }
}

/// Times signing in to PostgreSQL without TLS, and one trivial query.
pub fn connecting(url: &str, runs: usize) -> Result<Samples> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let url = url.split('?').next().unwrap_or(url);
    let connect = async || -> Result<Duration> {
        let started = Instant::now();
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await?;
        tokio::spawn(connection);
        client.batch_execute("SELECT 1").await?;
        Ok(started.elapsed())
    };
    Samples::new((0..runs).map(|_| runtime.block_on(connect())).collect::<Result<_>>()?, None)
}
