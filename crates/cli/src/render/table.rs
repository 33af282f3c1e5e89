//! Aligned columns, a page at a time.

use anstyle::Style;
use tallybook_domain::text::printable;
use unicode_width::UnicodeWidthStr;

use super::{DIM, Paint};

/// A wider cell shifts the rest of its own row, and does not widen the column.
const COLUMN_WIDTH_MAX: usize = 40;

pub type Cell = (String, Style);

pub fn plain(text: impl ToString) -> Cell {
    (text.to_string(), Style::new())
}

pub fn optional(text: Option<impl ToString>) -> Cell {
    text.map_or(("-".into(), DIM), plain)
}

pub trait Tabular {
    const HEADINGS: &[&str];

    fn cells(&self) -> Vec<Cell>;
}

/// Columns widen as later pages need, since earlier ones are already printed.
pub struct Table {
    paint: Paint,
    widths: Vec<usize>,
    width_max: usize,
}

impl Table {
    pub fn new(paint: Paint) -> Self {
        Self { paint, widths: Vec::new(), width_max: COLUMN_WIDTH_MAX }
    }

    /// Lets the columns grow to this width.
    pub fn up_to(self, width_max: usize) -> Self {
        Self { width_max, ..self }
    }

    pub fn page<T: Tabular>(&mut self, items: &[T]) -> String {
        let mut rows: Vec<Vec<Cell>> = Vec::new();
        if self.widths.is_empty() && !items.is_empty() {
            rows.push(T::HEADINGS.iter().map(|&heading| (heading.into(), DIM)).collect());
        }
        rows.extend(items.iter().map(T::cells));
        self.rows(rows)
    }

    /// Aligns rows that have no headings. Each gives one line.
    pub fn rows(&mut self, mut rows: Vec<Vec<Cell>>) -> String {
        for row in &mut rows {
            self.widths.resize(row.len(), 0);
            for ((text, _), width) in row.iter_mut().zip(&mut self.widths) {
                *text = printable(text).into_owned();
                *width = text.width().min(self.width_max).max(*width);
            }
        }
        let mut out = String::new();
        for row in &rows {
            let mut padding = 0;
            for ((text, style), width) in row.iter().zip(&self.widths) {
                out.extend(std::iter::repeat_n(' ', padding));
                out.push_str(&self.paint.with(*style, text));
                padding = width.saturating_sub(text.width()) + 2;
            }
            out.push('\n');
        }
        out
    }
}
