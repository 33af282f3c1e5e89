//! The names of failed tests, without their parameters.

use tallybook_domain::test_results::TestResults;

/// What opens a test's parameters, in one runner or another.
const OPENERS: [char; 7] = ['[', '(', '{', '<', '"', '`', '='];
const WORD_LETTERS_MAX: usize = 16;
const ACRONYM_LETTERS_MAX: usize = 4;
const NUMBER_DIGITS_MAX: usize = 3;
const MASK: &str = "…";

/// The first few names, each once.
#[derive(Debug, Clone, Default)]
pub(crate) struct Names(Vec<String>);

impl Names {
    pub fn is_full(&self) -> bool {
        self.0.len() >= TestResults::NAMES_MAX
    }

    /// Adds a name whose parameters are already removed.
    pub fn add(&mut self, name: &str) {
        if self.is_full() {
            return;
        }
        let visible = name.trim().chars().filter(|&c| !c.is_control() && !is_invisible(c));
        let mut name: String = visible.take(TestResults::NAME_CHARS_MAX).collect();
        name.truncate(name.trim_end().len());
        if !name.is_empty() && !self.0.contains(&name) {
            self.0.push(name);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|name| self.add(name));
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }
}

/// These reorder, break or hide text, although Unicode does not class them as controls.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// A name from the source code, such as a function's, up to its parameters.
pub(crate) fn identifier(name: &str) -> &str {
    name.split(OPENERS).next().unwrap_or_default().trim()
}

/// A Python test's name. `parameterized` and `ddt` append a number and then the parameters, as in
/// `test_login_0_sesame`, so what follows a number is left out. `test_1_login` only sets an order.
pub(crate) fn python_test(name: &str) -> String {
    let parts: Vec<_> = name.split('_').collect();
    let is_index = |at: &usize| parts[*at].parse::<u32>().is_ok() && parts[at - 1] != "test";
    match (1..parts.len() - 1).find(is_index) {
        Some(at) => format!("{}_{MASK}", parts[..=at].join("_")),
        None => name.to_owned(),
    }
}

/// A name in free text. Runners write parameters into such a title with nothing to mark them, so it
/// ends at the first bracket or quote, and only its ordinary words are kept.
pub(crate) fn title(text: &str) -> String {
    let (text, mut words) = (text.replace("()", ""), Vec::new());
    for word in identifier(&text).split_whitespace() {
        let kept = if is_ordinary(word) { word } else { MASK };
        if kept != MASK || words.last() != Some(&MASK) {
            words.push(kept);
        }
        if word.starts_with('\'') {
            break;
        }
    }
    words.join(" ")
}

/// The full name of a test with a title: its file, if known, then its suites and its own title.
pub(crate) fn titles<'a>(file: &str, texts: impl IntoIterator<Item = &'a str>) -> String {
    let parts = std::iter::once(file.to_owned()).chain(texts.into_iter().map(title));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" › ")
}

/// Whether `word` looks like prose, a short number, a sign or a camel-case name, as keys and tokens
/// do not.
pub(crate) fn is_ordinary(word: &str) -> bool {
    let word = word.trim_end_matches([',', '.', ':', ';']).trim_start_matches(['#', '.']);
    let word = word.strip_suffix("'t").or(word.strip_suffix("'s")).unwrap_or(word);
    let length = word.chars().count();
    if length <= 1 || word.chars().all(|c| c.is_ascii_digit()) {
        return length <= NUMBER_DIGITS_MAX;
    }
    if word.chars().all(char::is_uppercase) {
        return length <= ACRONYM_LETTERS_MAX;
    }
    let mut humps = word.split(char::is_uppercase).map(|hump| hump.chars().count());
    word.chars().all(char::is_alphabetic)
        && humps.next().is_some_and(|first| first <= WORD_LETTERS_MAX)
        && humps.all(|letters| (1..WORD_LETTERS_MAX).contains(&letters))
        && word.chars().filter(|c| c.is_uppercase()).count() * 3 <= length + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_keeps_only_its_ordinary_words() {
        for (text, kept) in [
            ("cart › adds 1 + 2, and doesn't round", "cart › adds 1 + 2, and doesn't round"),
            ("#parseConfig() reads JSON", "#parseConfig reads JSON"),
            ("größe 很大", "größe 很大"),
            ("logs in with hunter2 twice", "logs in with … twice"),
            ("takes sk-live-abc tb_key 123456 SWORDFISH aGVsbGxvXyQz", "takes …"),
            ("takes abcdefghijklmnopqrstuvwxyz", "takes …"),
            ("takes \"open sesame\" too", "takes"),
            ("takes 'open sesame now' too", "takes …"),
            ("takes password=sesame", "takes password"),
            ("takes { key: sesame }", "takes"),
        ] {
            assert_eq!(title(text), kept);
        }
    }

    #[test]
    fn a_python_name_ends_after_the_number_of_its_case() {
        assert_eq!(python_test("test_login_0_open_sesame"), "test_login_0_…");
        for name in ["test_1_login", "test_error_404", "test", ""] {
            assert_eq!(python_test(name), name);
        }
    }

    #[test]
    fn names_are_few_short_distinct_and_visible() {
        let mut names = Names::default();
        for name in ["a\x07\u{202e}\u{9b}b", "ab", " ", &"é".repeat(999)] {
            names.add(name);
        }
        (0..99).for_each(|number| names.add(&number.to_string()));
        let names = names.into_vec();
        assert_eq!(names[..3], ["ab", &"é".repeat(TestResults::NAME_CHARS_MAX), "0"]);
        assert_eq!(names.len(), TestResults::NAMES_MAX);
    }
}
