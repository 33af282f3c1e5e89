//! Small pieces of parsing that the runners share.

use tallybook_domain::test_results::TestCounts;

/// The rest of `line` as text, if it starts with `prefix`. It ends where it stops being UTF-8.
#[inline]
pub(super) fn after<'a>(line: &'a [u8], prefix: &str) -> Option<&'a str> {
    line.strip_prefix(prefix.as_bytes()).map(text)
}

pub(super) fn text(line: &[u8]) -> &str {
    str::from_utf8(line).unwrap_or_else(|error| text(&line[..error.valid_up_to()]))
}

/// The number of spaces that `line` starts with, and the rest of it.
#[inline]
pub(super) fn indented(line: &[u8]) -> (usize, &[u8]) {
    let indent = line.iter().take_while(|&&byte| byte == b' ').count();
    (indent, &line[indent..])
}

/// The path of a JavaScript or TypeScript file among `words`.
pub(super) fn script_path(words: &str) -> Option<&str> {
    const EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    let is_script =
        |word: &&str| word.rsplit_once('.').is_some_and(|it| EXTENSIONS.contains(&it.1));
    words.split(' ').find(is_script).map(|path| path.trim_start_matches("./"))
}

/// Splits `3 passed` into its number and its label.
pub(super) fn numbered(item: &str) -> Option<(u64, &str)> {
    let (number, label) = item.trim().split_once(' ')?;
    Some((number.parse().ok()?, label))
}

/// The labels that a runner gives to each count.
pub(super) struct Labels {
    pub passed: &'static [&'static str],
    pub failed: &'static [&'static str],
    pub skipped: &'static [&'static str],
}

impl Labels {
    /// Adds up items such as `3 passed`. One with another label adds nothing, and one without a
    /// number shows that this is no summary.
    pub fn count<'a>(&self, items: impl IntoIterator<Item = &'a str>) -> Option<TestCounts> {
        let mut counts = TestCounts::default();
        for item in items {
            let (number, label) = numbered(item)?;
            let count = match label {
                _ if self.passed.contains(&label) => &mut counts.passed,
                _ if self.failed.contains(&label) => &mut counts.failed,
                _ if self.skipped.contains(&label) => &mut counts.skipped,
                _ => continue,
            };
            *count = count.checked_add(number)?;
        }
        Some(counts)
    }
}
