//! Turns a settings file into a [`Policy`]. Every mistake is reported with its key and its place.

use std::fs::{self, File};
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use tallybook_domain::gate::{ApprovalRule, CheckSpec, Policy, SETTINGS_FILE, TrustedKey};
use tallybook_domain::{Error, Result, check};
use toml_edit::{Document, Item, TableLike};

use super::origin::Origin;
use crate::errors::{at, if_present, unreadable};
use crate::patterns;

const BYTES_MAX: usize = 1 << 20;
const CHECKS_MAX: usize = 100;
const NAME_CHARS_MAX: usize = 100;

/// The settings in the folder `root`, if it has a settings file.
pub fn read(root: &Path) -> Result<Option<Policy>> {
    read_bytes(root)?.map(|bytes| parse(&bytes, Origin::Folder)).transpose()
}

/// Reads no more of the file than it takes to see that the file is too large.
pub(super) fn read_bytes(root: &Path) -> Result<Option<Vec<u8>>> {
    let path = root.join(SETTINGS_FILE);
    let Some(found) = if_present(fs::symlink_metadata(&path), &path).map_err(unreadable)? else {
        return Ok(None);
    };
    // A commit holds only the target's name for a link, so the gate could not read the same settings.
    if !found.is_file() {
        return Err(Origin::Folder.not_a_file());
    }
    let mut bytes = Vec::new();
    let read =
        File::open(&path).and_then(|file| file.take(BYTES_MAX as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| unreadable(at(&path, error)))?;
    Ok(Some(bytes))
}

/// Parses a settings file, which is UTF-8, or UTF-16 with a byte order mark.
pub fn parse(bytes: &[u8], origin: Origin) -> Result<Policy> {
    if bytes.len() > BYTES_MAX {
        return Err(origin.too_large());
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let source = Source { text: &text, origin };
    if let Some(offset) = text.find(|c| c == '\0' || (is_malformed && c == '\u{fffd}')) {
        return Err(source.error(
            Some(offset..offset),
            "the text is not UTF-8",
            "Save the file as UTF-8.",
        ));
    }
    let document = Document::parse(&*text).map_err(|error| {
        let line =
            error.span().and_then(|span| text.split('\n').nth(source.line_at(span.start) - 1));
        let problem = format!(
            "{}, in `{:.80}`",
            error.message().trim(),
            line.unwrap_or_default().trim().replace(char::is_control, " ")
        );
        source.error(
            error.span(),
            &problem,
            "Correct the TOML. Text needs straight quotes, as in run = \"pytest -q\".",
        )
    })?;
    let mut policy = Policy::default();
    for field in source.fields("", document.as_table()) {
        match field.name {
            "checks" => policy.checks = checks(&field)?,
            "gate" => read_gate(&field, &mut policy)?,
            "hooks" => read_hooks(&field, &mut policy)?,
            _ => {
                return Err(field
                    .unknown("The file may have the tables [checks.NAME], [gate] and [hooks]."));
            }
        }
    }
    Ok(policy)
}

fn checks(table: &Field) -> Result<Vec<CheckSpec>> {
    let fields = table.table()?;
    if let Some(extra) = fields.get(CHECKS_MAX) {
        return Err(extra.error(
            &format!("is past the limit of {CHECKS_MAX} checks"),
            "Combine some checks in a script.",
        ));
    }
    fields.iter().map(check).collect()
}

fn check(table: &Field) -> Result<CheckSpec> {
    let name = table.name;
    if name.trim().is_empty()
        || name.chars().count() > NAME_CHARS_MAX
        || name.contains(char::is_control)
    {
        return Err(table.error(
            "is no name for a check",
            "Give it a short name on one line, as in [checks.test].",
        ));
    }
    let (mut run, mut dir, mut junit) = (None, None, None);
    for field in table.table()? {
        match field.name {
            "run" => run = Some(field),
            "dir" => dir = Some(field),
            "junit" => junit = Some(field),
            _ => return Err(field.unknown("A check may have `run`, `dir` and `junit`.")),
        }
    }
    let example = "Give the command, as in run = \"pytest -q\" or run = [\"pytest\", \"-q\"].";
    let run = run.ok_or_else(|| table.error("has no `run`", example))?;
    let line = match run.item.as_str() {
        Some(line) => line.to_owned(),
        None => check::spell(
            &run.strings()
                .map_err(|_| run.error("must be a string or an array of strings", example))?,
        ),
    };
    let mut spec = CheckSpec::new(&line).map_err(|error| run.refused(&error, example))?;
    spec.name = Some(name.into());
    if let Some(dir) = dir {
        let advice = "Name a folder from the project's root, as in dir = \"backend\".";
        spec = spec.in_dir(dir.string()?).map_err(|error| dir.refused(&error, advice))?;
    }
    if let Some(junit) = junit {
        spec.junit = Some(junit.string()?.into());
        patterns::junit(&spec).map_err(|error| junit.refused(&error, "Correct the pattern."))?;
    }
    Ok(spec)
}

fn read_gate(table: &Field, policy: &mut Policy) -> Result<()> {
    for field in table.table()? {
        match field.name {
            "approval" => {
                policy.approval = match field.item.as_str() {
                    Some("none") => ApprovalRule::None,
                    Some("agent") => ApprovalRule::Agent,
                    Some("person") => ApprovalRule::Person,
                    _ => {
                        return Err(field.error(
                            "must be \"none\", \"agent\" or \"person\"",
                            "Choose one of the three, in lower case.",
                        ));
                    }
                }
            }
            "protected" => {
                policy.protected = field.strings()?;
                // Git would read these as a blank line or a comment, and they would protect nothing.
                let is_void = |it: &&String| {
                    it.trim().is_empty() || it.starts_with('#') || it.contains(char::is_control)
                };
                if let Some(void) = policy.protected.iter().find(is_void) {
                    return Err(field.error(
                        &format!("has the pattern {void:?}, which matches nothing"),
                        "Remove it, or put a backslash before a leading #.",
                    ));
                }
                patterns::gitignore(&policy.protected)
                    .map_err(|error| field.refused(&error, "Correct the pattern."))?;
            }
            "signers" => policy.signers = keys(&field)?,
            "approvers" => policy.approvers = keys(&field)?,
            _ => {
                return Err(field.unknown(
                    "[gate] may have `approval`, `protected`, `signers` and `approvers`.",
                ));
            }
        }
    }
    Ok(())
}

fn keys(field: &Field) -> Result<Vec<String>> {
    let lines = field.strings()?;
    let mut keys = lines.iter().map(|line| TrustedKey::parse(line, false));
    keys.try_for_each(|key| key.map(drop))
        .map_err(|error| field.refused(&error, "Correct the key."))?;
    Ok(lines)
}

fn read_hooks(table: &Field, policy: &mut Policy) -> Result<()> {
    for field in table.table()? {
        policy.never_sends_back = match (field.name, field.item.as_bool()) {
            ("send_back", Some(sends_back)) => !sends_back,
            ("send_back", None) => {
                return Err(field.error("must be true or false", "Write it without quotes."));
            }
            _ => return Err(field.unknown("[hooks] may have `send_back`.")),
        };
    }
    Ok(())
}

/// The text that is being read, which errors refer to.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    origin: Origin<'a>,
}

impl<'a> Source<'a> {
    fn line_at(self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
    }

    /// Columns count characters, from 1, as editors do.
    fn column_at(self, offset: usize) -> usize {
        let before = self.text.char_indices().take_while(|(at, _)| *at < offset);
        before.fold(1, |column, (_, c)| if c == '\n' { 1 } else { column + 1 })
    }

    fn error(self, span: Option<Range<usize>>, problem: &str, advice: &str) -> Error {
        let place = span.map_or_else(String::new, |Range { start, .. }| {
            format!(", line {}, column {}", self.line_at(start), self.column_at(start))
        });
        self.origin.error(format!("{}{place}: {problem}", self.origin), advice)
    }

    fn fields(self, prefix: &str, table: &'a dyn TableLike) -> Vec<Field<'a>> {
        let field = |(name, item): (&'a str, &'a Item)| Field {
            source: self,
            key: format!("{prefix}{:.100}", name.replace(char::is_control, " ")),
            span: table.key(name).and_then(|key| key.span()).or_else(|| item.span()),
            name,
            item,
        };
        table.iter().map(field).collect()
    }
}

/// One key of the file, and its value.
struct Field<'a> {
    source: Source<'a>,
    /// The whole dotted key, such as `checks.test.run`.
    key: String,
    /// The last part of the key.
    name: &'a str,
    item: &'a Item,
    span: Option<Range<usize>>,
}

impl<'a> Field<'a> {
    fn error(&self, problem: &str, advice: &str) -> Error {
        self.source.error(self.span.clone(), &format!("`{}` {problem}", self.key), advice)
    }

    fn unknown(&self, advice: &str) -> Error {
        self.error("is an unknown key", advice)
    }

    /// Locates the error of another rule. That error's own hint is kept, if it has one.
    fn refused(&self, error: &Error, advice: &str) -> Error {
        let located = self.error(&format!("is not valid: {error}"), advice);
        if error.next_step == error.code.next_step() {
            located
        } else {
            located.next(error.next_step.clone())
        }
    }

    fn table(&self) -> Result<Vec<Field<'a>>> {
        let example = if self.key == "checks" { "checks.NAME" } else { &self.key };
        let table = self.item.as_table_like().ok_or_else(|| {
            self.error(
                "must be a table",
                &format!("Write [{example}] on a line of its own, with the settings below it."),
            )
        })?;
        Ok(self.source.fields(&format!("{}.", self.key), table))
    }

    fn string(&self) -> Result<&'a str> {
        self.item
            .as_str()
            .ok_or_else(|| self.error("must be a string", "Give one value, in quotes."))
    }

    fn strings(&self) -> Result<Vec<String>> {
        let strings = self.item.as_array().and_then(|array| {
            array.iter().map(|value| value.as_str().map(str::to_owned)).collect()
        });
        strings.ok_or_else(|| {
            self.error(
                "must be an array of strings",
                &format!("Write it as {} = [\"one\", \"another\"].", self.name),
            )
        })
    }
}
