//! Figures, as Markdown.

use std::time::Duration;

use crate::samples::Samples;

/// The first `words` columns hold words, and the rest figures.
pub fn start(title: &str, words: usize, columns: &str) {
    let figures = columns.split('|').count() - words;
    println!("\n## {title}\n\n| {columns} |\n|{}{}", "---|".repeat(words), "--:|".repeat(figures));
}

pub fn memory(bytes: Option<u64>) -> String {
    bytes.map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6)).unwrap_or_default()
}

pub fn figures(samples: &Samples) -> String {
    let (median, p99) = (time(samples.median()), time(samples.percentile(99)));
    format!("{} | {median} | {p99} | {}", samples.count(), memory(samples.peak_bytes))
}

pub fn time(duration: Duration) -> String {
    match duration.as_micros() {
        micros @ ..1000 => format!("{micros} µs"),
        micros @ 1000..1_000_000 => format!("{:.2} ms", micros as f64 / 1e3),
        _ => format!("{:.2} s", duration.as_secs_f64()),
    }
}
