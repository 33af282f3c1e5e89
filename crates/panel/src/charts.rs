//! Charts of the `analytics` projection. Every bar carries its number.

use std::collections::BTreeMap;
use std::time::Duration;

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::projection::Consumer;
use tallybook_domain::query::ActivityFilter;
use tallybook_domain::stage::Stage;
use tallybook_engine::query::{Day, Trends};

use crate::{SourceKind, render, show};

const DAYS: u16 = 14;
const EVENTS_MAX: usize = 20_000;
const BARS_MAX: usize = 8;
const FLOW: [(Stage, &str); 4] = [
    (Stage::Inbox, "Into the inbox"),
    (Stage::Active, "Claimed"),
    (Stage::Review, "Handed in"),
    (Stage::Done, "Accepted"),
];
/// The buckets of waiting time, each with its upper bound in seconds.
const WAITS: [(&str, u64); 5] = [
    ("under 5 min", 300),
    ("5 to 30 min", 1_800),
    ("30 min to 4 h", 14_400),
    ("4 to 24 h", 86_400),
    ("a day or more", u64::MAX),
];

#[derive(Template)]
#[template(path = "charts.html")]
struct ChartsPage {
    source_kind: SourceKind,
    window: String,
    /// For each stage of [`FLOW`], a bar for each day. All are drawn to one scale.
    flow: [Chart; 4],
    charts: [Chart; 4],
}

impl ChartsPage {
    const PATH: &'static str = "/charts";
}

struct Chart {
    title: &'static str,
    note: String,
    bars: Vec<Bar>,
}

struct Bar {
    label: String,
    tone: &'static str,
    value: u64,
    /// The length, as a percentage of the chart's longest bar. A non-zero value gets a minimum
    /// length, so that its bar stays visible.
    percent: u64,
}

impl Bar {
    fn new(label: &str, tone: &'static str, value: u64, peak: u64) -> Self {
        Self { label: label.into(), tone, value, percent: (value * 100).div_ceil(peak.max(1)) }
    }
}

pub fn charts(reader: &Reader<'_>) -> Result<String> {
    let (mut trends, mut first) = (Trends::new(reader.now(), DAYS), None);
    let consumer = Consumer::Analytics;
    let filter = ActivityFilter { consumer, limit: EVENTS_MAX, ..ActivityFilter::default() };
    reader.activity(&filter, |events| {
        first = first.or(events.first().map(|event| (event.seq, event.at)));
        events.iter().for_each(|event| trends.add(event));
        Ok(())
    })?;
    let events = show::count(trends.events, "event");
    let window = match first {
        Some((seq, at)) if seq > 1 && trends.events == EVENTS_MAX as u64 => {
            trends.days.retain(|day| day.start.date_digits() >= at.date_digits());
            format!("The latest {events}, which reach back to {} UTC.", show::moment(&at))
        }
        _ => format!("The last {DAYS} days, in UTC: {events}."),
    };
    let entered = trends.days.iter().flat_map(|day| day.entered.values());
    let peak = entered.copied().max().unwrap_or(0);
    Ok(render(&ChartsPage {
        source_kind: SourceKind::Ledger,
        window,
        flow: FLOW.map(|(stage, title)| flow(&trends, stage, title, peak)),
        charts: [decisions(&trends), waits(&trends), failures(&trends), skills(&trends)],
    }))
}

fn flow(trends: &Trends, stage: Stage, title: &'static str, peak: u64) -> Chart {
    let bar = |day: &Day| {
        let entered = day.entered.get(&stage).copied().unwrap_or(0);
        Bar::new(&show::moment(&day.start)[..10], stage.as_str(), entered, peak)
    };
    let bars: Vec<_> = trends.days.iter().map(bar).collect();
    let note = format!("{} in all", show::number(bars.iter().map(|bar| bar.value).sum::<u64>()));
    Chart { title, note, bars }
}

fn waits(trends: &Trends) -> Chart {
    let bucket = |wait: &Duration| WAITS.iter().position(|&(_, end)| wait.as_secs() < end);
    let count = |at| trends.review_waits.iter().filter(|it| bucket(it) == Some(at)).count() as u64;
    let rows = WAITS.iter().enumerate().map(|(at, &(label, _))| (label, "review", count(at)));
    let median =
        trends.median_review_wait().map(|it| format!(" The median is {}.", show::span(it)));
    let note =
        format!("From a final report to the first decision on it.{}", median.unwrap_or_default());
    chart("Time to review", note, rows.collect())
}

fn decisions(trends: &Trends) -> Chart {
    let rows =
        vec![("approved", "active", trends.approved), ("rejected", "failed", trends.rejected)];
    let note = "Reports that were approved or rejected, by a person or by an agent.";
    chart("Decisions", note.into(), rows)
}

fn failures(trends: &Trends) -> Chart {
    let note = format!(
        "Failed: {} of {} actions with a known outcome. Invalid session claims: {}.",
        show::number(trends.failures.values().sum::<u64>()),
        show::number(trends.outcomes),
        show::number(trends.invalid_claims),
    );
    chart("Failures", note, ranked(&trends.failures, "conflict"))
}

fn skills(trends: &Trends) -> Chart {
    let note = "How often each was invoked, which does not say that it helped.";
    chart("Skills", note.into(), ranked(&trends.skills, "active"))
}

type Row<'a> = (&'a str, &'static str, u64);

/// Returns the largest counts, and the sum of the remaining ones.
fn ranked<'a>(counts: &'a BTreeMap<String, u64>, tone: &'static str) -> Vec<Row<'a>> {
    let mut rows: Vec<_> = counts.iter().map(|(name, &count)| (&**name, tone, count)).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.2));
    if rows.len() > BARS_MAX {
        let rest = rows.drain(BARS_MAX - 1..).map(|row| row.2).sum();
        rows.push(("all others", "inbox", rest));
    }
    rows
}

fn chart(title: &'static str, note: String, rows: Vec<Row<'_>>) -> Chart {
    let peak = rows.iter().map(|row| row.2).max().unwrap_or(0);
    let bar = |(label, tone, value)| Bar::new(label, tone, value, peak);
    Chart { title, note, bars: rows.into_iter().filter(|_| peak > 0).map(bar).collect() }
}
