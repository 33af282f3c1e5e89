//! The lines of an export. `docs/format.md` describes them for other programs.

use serde::{Deserialize, Serialize};
use tallybook_domain::id::Id;
use tallybook_domain::journal::{Anchor, Hash, Part, Parts, Record};
use tallybook_domain::{Code, Error, Result};

/// The version of a ledger's folder and of an export.
pub const FORMAT: u32 = 2;
/// The longest line: a body of control characters, escaped twice, fits.
pub const LINE_BYTES_MAX: usize = 16 << 20;
/// Stands in for raw that an export left out, there and in the ledger that imports it.
pub const LEFT_OUT: &str = r#"{"left_out":true}"#;

/// What a ledger has besides its journal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LedgerIdentity {
    pub ledger_id: Id,
    /// A finished task addressed to one of these roles needs an EVAL.
    pub eval_roles: Vec<String>,
}

/// The first line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportHeader {
    pub tallybook_export: u32,
    #[serde(flatten)]
    pub identity: LedgerIdentity,
    pub anchor: Anchor,
}

/// The last line, without which the export is incomplete.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExportTotals {
    pub entries: u64,
    pub anchor: Anchor,
    pub raw_left_out: u64,
}

/// Any line after the first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExportLine {
    Record(Record),
    End(ExportTotals),
}

/// An entry and its parts are strings, so that any JSON library gives back the bytes that were hashed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordLine {
    seq: u64,
    hash: Hash,
    entry: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct EndLine {
    end: ExportTotals,
}

impl ExportHeader {
    pub fn parse(line: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            tallybook_export: u32,
        }
        let foreign = |_| Error::invalid("it does not begin as a Tallybook export does");
        let Versioned { tallybook_export: format } = serde_json::from_str(line).map_err(foreign)?;
        require_format("export", format)?;
        serde_json::from_str(line).map_err(foreign)
    }

    pub fn to_line(&self) -> String {
        line(self)
    }
}

impl ExportLine {
    pub fn parse(line: &str) -> Result<Self> {
        let RecordLine { seq, hash, entry, text, raw, request } = match serde_json::from_str(line) {
            Ok(record) => record,
            Err(error) => {
                let end = serde_json::from_str(line).map(|it: EndLine| Self::End(it.end));
                return end.map_err(|_| Error::invalid(malformed(&error)));
            }
        };
        let parts = Parts { text, raw, request };
        let is_one_line = |json: &String| {
            json.starts_with('{') && json.ends_with('}') && !json.contains(['\n', '\r'])
        };
        if !is_one_line(&entry) || !parts.present().all(|(_, part)| is_one_line(part)) {
            return Err(Error::invalid(format!("entry {seq} is not compact JSON")));
        }
        Ok(Self::Record(Record { seq, hash, entry, parts }))
    }

    pub fn into_line(self) -> String {
        match self {
            Self::End(end) => line(&EndLine { end }),
            Self::Record(Record { seq, hash, entry, parts: Parts { text, raw, request } }) => {
                line(&RecordLine { seq, hash, entry, text, raw, request })
            }
        }
    }
}

/// Accepts this program's format and every earlier one. `what` is "ledger" or "export".
pub fn require_format(what: &str, format: u32) -> Result<()> {
    let message = format!("this {what} has format {format}; this program knows {FORMAT}");
    if (1..=FORMAT).contains(&format) {
        Ok(())
    } else {
        Err(Error::new(Code::FormatUnsupported, message))
    }
}

/// The parser's own message may quote the line, and so a secret.
fn malformed(error: &serde_json::Error) -> String {
    let fault = match error.classify() {
        serde_json::error::Category::Eof => "is cut short",
        serde_json::error::Category::Data => "is not an entry",
        _ => "is not valid JSON",
    };
    format!("it {fault} (column {})", error.column())
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("lines serialise") + "\n"
}

/// Whether `part` of `record` is only the note that an export left it out.
pub(super) fn is_left_out(record: &Record, part: Part) -> bool {
    part == Part::Raw && record.parts.raw.as_deref() == Some(LEFT_OUT)
}
