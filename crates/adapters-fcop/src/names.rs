//! File names, and the ids that documents use for each other.

use tallybook_domain::diagnostic::bare_id;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Task,
    Report,
    Review,
    Eval,
    Issue,
}

impl Kind {
    pub fn of_id(id: &str) -> Option<Self> {
        let (prefix, _) = id.split_once('-')?;
        let kinds = [
            ("TASK", Self::Task),
            ("REPORT", Self::Report),
            ("REVIEW", Self::Review),
            ("OBSERVATION", Self::Eval),
            ("ISSUE", Self::Issue),
        ];
        kinds.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(prefix)).map(|it| it.1)
    }

    pub fn of_file(name: &str) -> Option<Self> {
        let stem = bare_id(name);
        let is_markdown = name.rsplit_once('.').is_some_and(|it| it.1.eq_ignore_ascii_case("md"));
        Self::of_id(stem).filter(|_| is_markdown)
    }

    /// Works like [`Self::id_in`], but returns every id of a value that is a comma-separated list
    /// of ids.
    pub fn ids_in(self, value: &str) -> impl Iterator<Item = String> {
        let is_comma = |c| ",;，；、".contains(c);
        let is_id = |part: &str| {
            !part.trim().contains(char::is_whitespace) && Self::of_id(bare_id(part)).is_some()
        };
        let is_list = value.contains(is_comma) && value.split(is_comma).all(is_id);
        value.split(move |c| is_list && is_comma(c)).filter_map(move |part| self.id_in(part))
    }

    /// The id in a key's value, if it is of this kind. The value may be a path, and may go on
    /// with a remark.
    pub fn id_in(self, value: &str) -> Option<String> {
        let mut words = (value.split(|c: char| {
            c.is_whitespace()
                || matches!(c, '(' | ')' | ',' | ';' | '[' | ']' | '（' | '）' | '，' | '；' | '：')
        }))
        .map(|word| {
            word.trim_matches(['`', '"', '\'', ':', '.', '*', '<', '>', '“', '”', '‘', '’', '。'])
        })
        .filter(|word| !word.is_empty());
        // A later word counts only as the end of a path with spaces in it, never as prose.
        let first = words.next();
        let ids = first.into_iter().chain(words.filter(|word| word.contains(['/', '\\'])));
        let (kind, id) = ids.map(bare_id).find_map(|id| Some((Self::of_id(id)?, id)))?;
        (kind == self).then(|| id.into())
    }
}

/// The `KIND-YYYYMMDD-NNN` that a stem begins with, before FCoP 4.0.
pub(crate) fn short_id(stem: &str) -> Option<&str> {
    let (kind, rest) = stem.split_once('-')?;
    let (date, rest) = rest.split_once('-')?;
    let number = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let dated = date.len() == 8 && date.bytes().all(|byte| byte.is_ascii_digit());
    (dated && number > 0).then(|| &stem[..kind.len() + date.len() + number + 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_found_in_each_spelling_but_not_in_prose() {
        for value in [
            "TASK-20270105-Z01",
            "`TASK-20270105-Z01.md`",
            "TASK-20270105-Z01 (see notes/TASK-20270105-002.md)",
            "TASK-20270105-Z01（已归档）",
            r"C:\My Work\fcop\tasks\TASK-20270105-Z01.MD",
        ] {
            assert_eq!(Kind::Task.id_in(value).as_deref(), Some("TASK-20270105-Z01"), "{value}");
        }
        for value in ["", "none", "unlike TASK-20270105-001", "h/TASK-20270105-001/REPORT-1.md"] {
            assert_eq!(Kind::Task.id_in(value), None, "{value}");
        }
    }

    #[test]
    fn only_dated_names_have_a_short_id() {
        assert_eq!(short_id("TASK-20270105-Z01-PM-to-QA"), Some("TASK-20270105-Z01"));
        assert_eq!(short_id("TASK-list-of-ideas"), None);
    }
}
