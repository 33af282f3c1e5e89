//! Durable creates a second into a new ledger, checkpoints included, beside the peers.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::json;

use crate::clients::http::{self, Connection, Server};
use crate::clients::{Agent, Interface};
use crate::create_limit::keep_going;
use crate::floors::Floor;
use crate::peers::{Work, best};
use crate::round::{new_key, new_task, object};
use crate::subject::{self, StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, operations, process, table};

const CLIENTS: usize = 32;

/// Creates per second, and peak memory.
type Rate = (f64, Option<u64>);

#[derive(Clone, Copy, PartialEq)]
enum Path {
    Peer { clients: usize },
    Floor { floor: Floor, piped: bool },
    Alone(Interface),
    Crowd,
}

impl Path {
    fn all(bench: &Bench, store: StoreKind) -> Vec<Self> {
        let floors: &[_] = match store {
            StoreKind::Sqlite => {
                &[(Floor::Sync, false), (Floor::Sqlite, false), (Floor::Sqlite, true)]
            }
            StoreKind::Fs => &[(Floor::Files, false), (Floor::Files, true)],
            StoreKind::Postgres => &[],
        };
        let mut paths = vec![Self::Peer { clients: 1 }];
        paths.extend(floors.iter().map(|&(floor, piped)| Self::Floor { floor, piped }));
        paths.extend(bench.options.interfaces.iter().copied().map(Self::Alone));
        if bench.options.interfaces.contains(&Interface::Http) {
            paths.extend((store == StoreKind::Postgres).then_some(Self::Peer { clients: CLIENTS }));
            paths.push(Self::Crowd);
        }
        paths
    }

    fn clients(self) -> usize {
        match self {
            Self::Peer { clients } => clients,
            Self::Floor { .. } | Self::Alone(_) => 1,
            Self::Crowd => CLIENTS,
        }
    }

    /// Returns `None` for a peer that is left out.
    fn measure(self, bench: &Bench, store: StoreKind) -> Result<Option<(String, Rate)>> {
        let (most, postgres) = (bench.options.creates, bench.postgres(store)?);
        Ok(Some(match self {
            Self::Peer { clients } => {
                let rates =
                    bench.peers.rates(Work::Create { clients, most, postgres }, &bench.failures);
                return Ok(best(&rates).map(|(name, rate)| (name.into(), (rate, None))));
            }
            Self::Floor { floor, piped } => {
                let name = format!(
                    "Floor: {}{}",
                    floor.name(),
                    if piped { ", through pipes" } else { "" }
                );
                (name, (floor.rate(bench, piped)?, None))
            }
            Self::Alone(interface) => (
                interface.name().into(),
                one_client(&Subject::empty(bench, store)?, interface, most)?,
            ),
            Self::Crowd => ("HTTP".into(), many_clients(&Subject::empty(bench, store)?, most)?),
        }))
    }

    /// Returns how many times as fast as the peer this path should be.
    fn target(self, store: StoreKind) -> Option<f64> {
        match (self, store) {
            (Self::Crowd, StoreKind::Postgres) => Some(2.0),
            (_, StoreKind::Postgres) => None,
            (Self::Alone(Interface::Library), _) => Some(3.0),
            (Self::Alone(Interface::Mcp), _) => Some(2.0),
            (Self::Crowd, StoreKind::Sqlite) => Some(10.0),
            _ => None,
        }
    }
}

pub fn run(bench: &Bench, store: StoreKind, targets: &mut Targets) -> Result<()> {
    let mut paths: Vec<_> =
        Path::all(bench, store).into_iter().map(|it| (it, Vec::new())).collect();
    for _ in 0..bench.options.trials {
        for (path, trials) in &mut paths {
            process::settle_disk()?;
            trials.extend(path.measure(bench, store)?);
        }
    }
    let columns = "Through | Clients | Creates a second | Least | Most | To the peer | Peak memory";
    table::start(&format!("Creates: {}", store.name()), 1, columns);
    let mut peer = None;
    for (path, trials) in paths.iter_mut().filter(|(_, trials)| !trials.is_empty()) {
        trials.sort_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b));
        let [least, rate, most] = [0, trials.len() / 2, trials.len() - 1].map(|at| trials[at].1.0);
        let (name, clients) = (trials[trials.len() / 2].0.as_str(), path.clients());
        let peak_bytes = trials.iter().filter_map(|(_, (_, bytes))| *bytes).max();
        if matches!(path, Path::Peer { .. }) {
            peer = Some((name, rate));
        }
        let ratio = peer.map(|(_, theirs)| format!("{:.2} ×", rate / theirs)).unwrap_or_default();
        let memory = table::memory(peak_bytes);
        println!(
            "| {name} | {clients} | {rate:.0} | {least:.0} | {most:.0} | {ratio} | {memory} |"
        );
        let title = format!("create, {name}, {clients} at a time, {}", store.name());
        if let Some(times) = path.target(store) {
            targets.ratio(&title, "/s", rate, peer, Bound::AtLeast(times));
        }
        if *path == Path::Crowd {
            targets.memory(&title, peak_bytes, 100.0);
        }
    }
    Ok(())
}

fn one_client(subject: &Subject, interface: Interface, most: usize) -> Result<Rate> {
    if interface == Interface::Library {
        let run = process::output(&mut subject.worker(None, &["create", &most.to_string()])?)?;
        return Ok((run.stdout.trim().parse()?, run.peak_bytes));
    }
    let mut client = interface.connect(subject, None)?;
    let (started, mut made, mut busy, mut peak_bytes) = (Instant::now(), 0, Duration::ZERO, None);
    while keep_going(started, made, most) {
        let answer = client.call(operations::named("create"), Agent::Author, object(new_task()))?;
        (made, busy) = (made + 1, busy + answer.time);
        peak_bytes = peak_bytes.max(answer.peak_bytes);
    }
    Ok((made as f64 / busy.as_secs_f64(), peak_bytes))
}

fn many_clients(subject: &Subject, most: usize) -> Result<Rate> {
    let (token, server) = (http::token(subject, "crowd")?, Server::start(subject, None)?);
    let connections = (0..CLIENTS).map(|_| server.connect(&token)).collect::<Result<Vec<_>>>()?;
    let started = Instant::now();
    let body = json!({"title": "A timed task", "body": subject::body()}).to_string();
    let create = async |mut connection: Connection| {
        let mut made = 0;
        while keep_going(started, made, most) {
            connection.send("POST /v1/tasks", Some(&new_key()), &body).await?;
            made += 1;
        }
        Result::Ok(made)
    };
    let clients = connections.into_iter().map(create);
    let made: usize = server.drive(try_join_all(clients))?.into_iter().sum();
    let rate = made as f64 / started.elapsed().as_secs_f64();
    let last = subject.json(&["activity", "--limit", "1"])?["events"][0]["seq"].as_u64();
    if last < Some(made as u64) {
        return Err(format!("{made} creates were answered, but the last entry is {last:?}").into());
    }
    Ok((rate, server.process.peak_bytes()))
}
