//! Durable creates a second into a new ledger, checkpoints included, beside the peers.

use std::path;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::{Value, json};

use crate::clients::http::{self, Connection, Server};
use crate::clients::{Agent, Interface};
use crate::create_limit::keep_going;
use crate::floors::Floor;
use crate::peers::{Work, backlog, best, fcop};
use crate::round::{new_key, object};
use crate::subject::{self, StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, operations, process, table};

const CLIENTS: usize = 32;
/// A run this long includes the file store's sync of all its task files.
const LONG_RUN: usize = 10_000;
/// How many times as fast as a peer's MCP server ours should be.
const TO_MCP_PEERS: f64 = 30.0;

/// Creates per second, and peak memory.
type Rate = (f64, Option<u64>);

#[derive(Clone, Copy, PartialEq)]
enum Path {
    Peer { clients: usize },
    Floor { floor: Floor, piped: bool },
    BacklogMcp,
    FcopMcp,
    Alone(Interface),
    LongMcp,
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
        if bench.options.interfaces.contains(&Interface::Mcp) && store != StoreKind::Postgres {
            paths.splice(1..1, [Self::BacklogMcp, Self::FcopMcp]);
            paths.push(Self::LongMcp);
        }
        if bench.options.interfaces.contains(&Interface::Http) {
            let batches = Self::Floor { floor: Floor::SqliteBatches, piped: false };
            paths.extend((store == StoreKind::Sqlite).then_some(batches));
            paths.extend((store == StoreKind::Postgres).then_some(Self::Peer { clients: CLIENTS }));
            paths.push(Self::Crowd);
        }
        paths
    }

    fn clients(self) -> usize {
        match self {
            Self::Peer { clients } => clients,
            Self::Floor { floor, .. } => floor.clients(),
            Self::BacklogMcp | Self::FcopMcp | Self::Alone(_) | Self::LongMcp => 1,
            Self::Crowd => CLIENTS,
        }
    }

    /// Returns `None` for a peer that is left out.
    fn measure(self, bench: &Bench, store: StoreKind) -> Result<Option<(String, Rate)>> {
        let (most, postgres) = (bench.options.creates, bench.postgres(store)?);
        let mcp_peer = |program: &Option<path::PathBuf>,
                        rate: fn(&path::Path, &path::Path) -> Result<_>| {
            let program = program.as_ref()?;
            let rate = || rate(&path::absolute(program)?, &bench.new_folder()?);
            let (name, rate) = bench.failures.attempt("a peer's MCP server", rate)?;
            Some((name, (rate, None)))
        };
        Ok(Some(match self {
            Self::BacklogMcp => {
                return Ok(mcp_peer(&bench.options.backlog, backlog::create_by_mcp));
            }
            Self::FcopMcp => return Ok(mcp_peer(&bench.options.python, fcop::create_by_mcp)),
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
            Self::LongMcp => {
                let creates = LONG_RUN.div_ceil(bench.options.shrink);
                let subject = Subject::empty(bench, store)?;
                let rate = create_while(&subject, Interface::Mcp, |_, made| made < creates)?;
                (format!("MCP, a run of {creates}"), rate)
            }
            Self::Crowd => ("HTTP".into(), many_clients(&Subject::empty(bench, store)?, most)?),
        }))
    }

    /// Returns how many times as fast as the peer this path should be.
    fn target(self, store: StoreKind) -> Option<f64> {
        match (self, store) {
            (Self::Crowd, StoreKind::Postgres) => Some(2.0),
            (_, StoreKind::Postgres) => None,
            (Self::Alone(Interface::Library), _) => Some(2.5),
            (Self::Alone(Interface::Mcp) | Self::LongMcp, _) => Some(1.6),
            (Self::Crowd, StoreKind::Sqlite) => Some(12.0),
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
    let (mut peer, mut mcp_peers) = (None, Vec::new());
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
        match path {
            Path::BacklogMcp | Path::FcopMcp => mcp_peers.push((name, rate)),
            Path::Alone(Interface::Mcp) => {
                for &theirs in &mcp_peers {
                    targets.ratio(&title, "/s", rate, Some(theirs), Bound::AtLeast(TO_MCP_PEERS));
                }
            }
            Path::Crowd => targets.memory(&title, peak_bytes, 100.0),
            _ => {}
        }
    }
    Ok(())
}

fn one_client(subject: &Subject, interface: Interface, most: usize) -> Result<Rate> {
    if interface == Interface::Library {
        let run = process::output(&mut subject.worker(None, &["create", &most.to_string()])?)?;
        return Ok((run.stdout.trim().parse()?, run.peak_bytes));
    }
    create_while(subject, interface, |started, made| keep_going(started, made, most))
}

/// Each task has a title of its own, as in real use, so the index of titles grows all over.
fn task(key: &str) -> Value {
    json!({"title": format!("Task {key}"), "body": subject::body()})
}

/// `goes_on` is told when the run started, and how many tasks it has made.
fn create_while(
    subject: &Subject,
    interface: Interface,
    goes_on: impl Fn(Instant, usize) -> bool,
) -> Result<Rate> {
    let mut client = interface.connect(subject, None)?;
    let (started, mut made, mut busy, mut peak_bytes) = (Instant::now(), 0, Duration::ZERO, None);
    while goes_on(started, made) {
        let key = new_key();
        let mut arguments = object(task(&key));
        arguments.insert("key".into(), key.into());
        let answer = client.call(operations::named("create"), Agent::Author, arguments)?;
        (made, busy) = (made + 1, busy + answer.time);
        peak_bytes = peak_bytes.max(answer.peak_bytes);
    }
    Ok((made as f64 / busy.as_secs_f64(), peak_bytes))
}

fn many_clients(subject: &Subject, most: usize) -> Result<Rate> {
    let (token, server) = (http::token(subject, "crowd")?, Server::start(subject, None)?);
    let connections = (0..CLIENTS).map(|_| server.connect(&token)).collect::<Result<Vec<_>>>()?;
    let started = Instant::now();
    let create = async |mut connection: Connection| {
        let mut made = 0;
        while keep_going(started, made, most) {
            let key = new_key();
            connection.send("POST /v1/tasks", Some(&key), &task(&key).to_string()).await?;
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
