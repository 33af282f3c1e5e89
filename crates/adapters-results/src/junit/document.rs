//! Counts the `testcase` elements of one file. The totals in attributes are often absent or wrong.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use tallybook_domain::test_results::TestCounts;

use crate::names::{Names, identifier, is_ordinary, python_test, title};

const FILE_MIB_MAX: u64 = 256;
/// The parser holds one tag or one stretch of text at a time.
const PIECE_MIB_MAX: u64 = 16;
const DEPTH_MAX: usize = 64;
const TAG_NAME_BYTES_MAX: usize = 1024;

/// No message quotes the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("it cannot be read ({})", .0.kind())]
    Io(#[from] io::Error),
    #[error("it is larger than {FILE_MIB_MAX} MiB")]
    TooLarge,
    #[error("it has a tag or a text larger than {PIECE_MIB_MAX} MiB")]
    PieceTooLarge,
    #[error("its elements are nested more than {DEPTH_MAX} deep")]
    TooDeep,
    #[error("it is not well-formed XML near byte {0}")]
    Malformed(u64),
    #[error("it ends before its elements are closed")]
    CutShort,
    #[error("it declares entities, which are never expanded")]
    Entities,
    #[error("it is not JUnit XML, whose root is `testsuites` or `testsuite`")]
    NotJunit,
    #[error("it gives a number of tests, but has no `testcase` elements")]
    NoCases,
}

pub(super) fn read(path: &Path, failed: &mut Names) -> Result<TestCounts, Unreadable> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    if bytes > FILE_MIB_MAX << 20 {
        return Err(Unreadable::TooLarge);
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true);
    let mut reader = Reader::from_reader(BufReader::new(decoder.build(file.take(bytes))).take(0));
    reader.config_mut().expand_empty_elements = true;
    let (mut document, mut buffer) = (Document::default(), Vec::new());
    loop {
        buffer.clear();
        reader.get_mut().set_limit(PIECE_MIB_MAX << 20);
        match reader.read_event_into(&mut buffer) {
            _ if reader.get_ref().limit() == 0 => return Err(Unreadable::PieceTooLarge),
            Ok(Event::Start(tag)) if tag.name().as_ref().len() > TAG_NAME_BYTES_MAX => {
                return Err(Unreadable::NotJunit);
            }
            Ok(Event::Start(tag)) => document.open(&tag)?,
            Ok(Event::End(_)) => document.close(failed),
            Ok(Event::DocType(text)) if text.contains("<!ENTITY") => {
                return Err(Unreadable::Entities);
            }
            Ok(Event::Eof) => return document.finish(),
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) => return Err(io::Error::from(error.kind()).into()),
            Err(_) => return Err(Unreadable::Malformed(reader.error_position())),
        }
    }
}

#[derive(Default)]
struct Document {
    depth: usize,
    has_root: bool,
    claims_tests: bool,
    case: Option<Case>,
    counts: TestCounts,
}

struct Case {
    depth: usize,
    class: String,
    name: String,
    failed: bool,
    skipped: bool,
}

impl Document {
    fn open(&mut self, tag: &BytesStart) -> Result<(), Unreadable> {
        self.depth += 1;
        match (tag.local_name().as_ref(), &mut self.case) {
            _ if self.depth > DEPTH_MAX => return Err(Unreadable::TooDeep),
            ("testsuites" | "testsuite", _) => {
                self.has_root = true;
                self.claims_tests |= attribute(tag, "tests").parse().is_ok_and(|n: u64| n > 0);
            }
            _ if self.depth == 1 => return Err(Unreadable::NotJunit),
            ("testcase", None) => {
                self.case = Some(Case {
                    depth: self.depth,
                    class: attribute(tag, "classname"),
                    name: attribute(tag, "name"),
                    failed: false,
                    // GoogleTest and CTest mark a disabled test in this way.
                    skipped: matches!(&*attribute(tag, "status"), "notrun" | "disabled"),
                });
            }
            ("failure" | "error", Some(case)) if self.depth == case.depth + 1 => case.failed = true,
            ("skipped", Some(case)) => case.skipped = true,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, failed: &mut Names) {
        match self.case.take_if(|case| case.depth == self.depth) {
            Some(case) if case.failed => {
                self.counts.failed += 1;
                failed.add(&case.full_name());
            }
            Some(case) if case.skipped => self.counts.skipped += 1,
            Some(_) => self.counts.passed += 1,
            None => {}
        }
        self.depth = self.depth.saturating_sub(1);
    }

    fn finish(self) -> Result<TestCounts, Unreadable> {
        match self {
            Self { has_root: false, .. } => Err(Unreadable::NotJunit),
            Self { depth: 1.., .. } => Err(Unreadable::CutShort),
            Self { claims_tests: true, counts, .. } if counts.total() == 0 => {
                Err(Unreadable::NoCases)
            }
            Self { counts, .. } => Ok(counts),
        }
    }
}

impl Case {
    fn full_name(&self) -> String {
        // Go writes a subtest's parameters after a slash, and PHPUnit after these words.
        let name = self.name.split(" with data set ").next().unwrap_or_default();
        let name = if name.starts_with("Test") { name.split('/').next() } else { Some(name) };
        let (class, name) = (without_values(&self.class), without_values(name.unwrap_or_default()));
        match &*name {
            "" => class,
            _ if name.starts_with(&class) => name,
            _ => format!("{class} › {name}"),
        }
    }
}

/// The file does not say whether a name is from source code or is free text. It is taken for code
/// if it has no spaces, and speaks of tests or is made of ordinary words.
fn without_values(name: &str) -> String {
    let code = identifier(name);
    let is_code = !code.contains(char::is_whitespace)
        && (code.starts_with("test")
            || code.contains("Test")
            || code.split(['.', ':', '/', '\\']).any(|part| matches!(part, "test" | "tests"))
            || code.split(['.', ':', '/', '\\', '_']).all(is_ordinary)
            || code.contains('.') && code.split(['.', '/', '_', '-']).all(is_ordinary));
    match code {
        _ if !is_code => title(name),
        _ if code.starts_with("test_") => python_test(code),
        _ => code.to_owned(),
    }
}

/// Empty if the attribute is absent, or refers to an entity that XML does not define.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let mut attributes = tag.attributes();
    let found =
        attributes.with_checks(false).map_while(Result::ok).find(|it| it.key.as_ref() == name);
    found.and_then(|it| Some(unescape(&it.value).ok()?.into_owned())).unwrap_or_default()
}
