//! Ledgers of unusual shapes, each beside a plain one that takes the same commands in turn.

pub mod cache;
mod player;
pub mod seed;

use std::time::{Duration, Instant};

use clap::ValueEnum;

use self::player::Player;
use crate::subject::{BODY_BYTES, StoreKind};
use crate::{Bench, Result, table};

const ROUNDS: usize = 20;
const LIMIT: Duration = Duration::from_secs(2);

/// How many tasks have the large body, or the many labels.
const TASKS: usize = 100;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Shape {
    Actions,
    Chain,
    Bodies,
    Labels,
    Leases,
    Cold,
}

impl Shape {
    /// Returns the unit of the shape's size, the size, and the size of the plain ledger if that
    /// differs.
    fn sizes(self) -> (&'static str, usize, Option<usize>) {
        match self {
            Self::Actions => ("actions on one task", 100_000, Some(0)),
            Self::Chain => ("tasks in a chain", 10_000, Some(1)),
            Self::Bodies => ("bytes a body", 1 << 20, Some(BODY_BYTES)),
            Self::Labels => ("labels a task", 1_000, Some(1)),
            Self::Leases => ("lapsed leases", 5_000, Some(0)),
            Self::Cold => ("tasks, cold cache", 2_000, None),
        }
    }
}

pub fn run(bench: &Bench, store: StoreKind) {
    let columns = "Shape | Command | Runs | Median | p99 | Peak memory | Plain | To plain";
    table::start(&format!("Shapes: CLI, {}", store.name()), 2, columns);
    for &shape in Shape::value_variants() {
        let name = format!("{}, {}", shape.sizes().0, store.name());
        bench.failures.attempt(&name, || measure(bench, store, shape));
    }
}

fn measure(bench: &Bench, store: StoreKind, shape: Shape) -> Result<()> {
    let (unit, size, plain_size) = shape.sizes();
    let size = size.div_ceil(bench.options.shrink);
    if shape == Shape::Cold && !cache::CAN_EVICT {
        println!("| {size} {unit} | left out: no `posix_fadvise` | | | | | | |");
        return Ok(());
    }
    let mut players = [
        Player::seat(bench, store, shape, plain_size.unwrap_or(size), false)?,
        Player::seat(bench, store, shape, size, shape == Shape::Cold)?,
    ];
    let started = Instant::now();
    for round in 1..=ROUNDS {
        players.iter_mut().try_for_each(|player| player.play(round))?;
        if started.elapsed() > LIMIT {
            break;
        }
    }
    let [plain, shaped] = players.map(Player::finish);
    for ((name, plain), (_, shaped)) in plain?.into_iter().zip(shaped?) {
        println!(
            "| {size} {unit} | {name} | {} | {} | {:.1} × |",
            table::figures(&shaped),
            table::time(plain.median()),
            shaped.median().div_duration_f64(plain.median()),
        );
    }
    Ok(())
}
