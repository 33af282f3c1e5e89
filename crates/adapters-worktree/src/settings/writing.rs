//! Adds checks to the settings file, for `init --check`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use tallybook_domain::gate::{CheckSpec, SETTINGS_FILE};
use tallybook_domain::{Error, Result};
use toml_edit::{DocumentMut, Item, Table, value};

use super::origin::Origin;
use super::reading::{parse, read_bytes};

const HEADING: &str =
    "# What a commit must pass before `tallybook gate` lets it be merged. Commit this file.\n";
const EXAMPLES: &str = r#"# dir = "backend"              # where the check runs; the default is this folder
# junit = "build/junit.xml"    # the test results that it writes, from `dir`

# [gate]
# approval = "agent"           # who must approve a change: "none", "agent" or "person"
# protected = [".github/**"]   # a change to these paths needs a person's look
"#;
/// A check is named after the first of these words that its command contains.
const PURPOSES: [&str; 9] =
    ["test", "lint", "clippy", "fmt", "format", "typecheck", "vet", "build", "check"];

/// Adds those of `checks` that the settings in `root` lack, and creates the file if there is none.
/// The rest of the file keeps its comments, line ends and encoding. Returns whether it changed.
pub fn add_checks(root: &Path, checks: &[CheckSpec]) -> Result<bool> {
    let old = read_bytes(root)?;
    let bytes = old.as_deref().unwrap_or_default();
    let mut known = parse(bytes, Origin::Folder)?.checks;
    let count_before = known.len();
    for check in checks {
        if known.iter().all(|other| other.id() != check.id()) {
            known.push(CheckSpec { name: Some(free_name(check, &known)), ..check.clone() });
        }
    }
    if known.len() == count_before {
        return Ok(false);
    }
    let (text, encoding, _) = UTF_8.decode(bytes);
    let mut new = with_checks(&text, &known[count_before..])?;
    if old.is_none() {
        new = format!("{HEADING}\n{new}{EXAMPLES}");
    }
    if text.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if Encoding::for_bom(bytes).is_some() {
        new.insert(0, '\u{feff}');
    }
    let new = encode(new, encoding);
    // The limits apply to the result too, and a file that breaks them is never written.
    parse(&new, Origin::Folder)?;
    save(&root.join(SETTINGS_FILE), &new, old.is_some()).map_err(|error| {
        Error::invalid(format!("{SETTINGS_FILE} could not be written: {error}"))
            .hint("Make the project's folder writable, or add the check to the file by hand.")
    })?;
    Ok(true)
}

fn with_checks(text: &str, checks: &[CheckSpec]) -> Result<String> {
    let mut document: DocumentMut =
        text.parse().map_err(|error| Error::invalid(format!("{error}")))?;
    let mut parent = Table::new();
    parent.set_implicit(true);
    let parent = document.entry("checks").or_insert(Item::Table(parent));
    let parent =
        parent.as_table_like_mut().expect("parsing the settings has shown it to be a table");
    for check in checks {
        let mut table = Table::new();
        table["run"] = value(&check.run);
        if !check.dir.is_empty() {
            table["dir"] = value(&check.dir);
        }
        if let Some(junit) = &check.junit {
            table["junit"] = value(junit);
        }
        parent.insert(check.name.as_deref().unwrap_or_default(), Item::Table(table));
    }
    Ok(document.to_string())
}

/// A name that says what the check does, such as `test`, with a number if that name is taken.
fn free_name(check: &CheckSpec, taken: &[CheckSpec]) -> String {
    let argv = check.argv();
    let program = argv.first().and_then(|it| Path::new(it).file_stem()?.to_str()).unwrap_or("");
    let words = || check.run.split(|c: char| !c.is_alphanumeric());
    let purpose = PURPOSES
        .into_iter()
        .find(|purpose| words().any(|word| word.trim_end_matches('s').ends_with(purpose)));
    let fallback = Some(program).filter(|it| (1..=40).contains(&it.len())).unwrap_or("check");
    let stem = check.name.as_deref().or(purpose).unwrap_or(fallback);
    let mut names =
        [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names
        .find(|name| taken.iter().all(|it| it.name.as_ref() != Some(name)))
        .expect("the names never end")
}

fn encode(text: String, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into_bytes()
    }
}

/// An existing file is replaced in one step, so that a failure leaves it whole.
fn save(path: &Path, bytes: &[u8], exists: bool) -> io::Result<()> {
    if !exists {
        return fs::File::create_new(path)?.write_all(bytes);
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(fs::metadata(path)?.permissions())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}
