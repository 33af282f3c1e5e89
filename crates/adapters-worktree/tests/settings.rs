//! Reading `tallybook.toml` as people save it, and adding checks to it.

use std::fs;

use tallybook_adapters_worktree::settings::{add_checks, read};
use tallybook_domain::Result;
use tallybook_domain::gate::{ApprovalRule, CheckSpec, Policy, SETTINGS_FILE};
use tempfile::TempDir;

const SETTINGS: &str = r#"# Ask Zoë before changing this.
[checks.test]
run = "pytest -q"  # quick
dir = "backend"
junit = "build/*.xml"

[gate]
approval = "agent"
protected = [
    ".github/**",  # CI
]
signers = ["box ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB"]
"#;

fn folder_with(bytes: impl AsRef<[u8]>) -> TempDir {
    let temp = TempDir::new().unwrap();
    fs::write(temp.path().join(SETTINGS_FILE), bytes).unwrap();
    temp
}

fn policy_of(bytes: impl AsRef<[u8]>) -> Result<Policy> {
    read(folder_with(bytes).path()).map(Option::unwrap)
}

fn checks(lines: &[&str]) -> Vec<CheckSpec> {
    lines.iter().map(|line| CheckSpec::new(line).unwrap()).collect()
}

/// `text` as it is, as Notepad saves it, and as Windows PowerShell does.
fn saved_forms(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), windows.into(), utf16]
}

#[test]
fn every_saved_form_reads_the_same() {
    let check = CheckSpec::new("pytest -q").unwrap().in_dir("backend").unwrap();
    let check = CheckSpec { name: Some("test".into()), junit: Some("build/*.xml".into()), ..check };
    let expected = Policy {
        checks: vec![check],
        approval: ApprovalRule::Agent,
        protected: vec![".github/**".into()],
        signers: vec![
            "box ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB"
                .into(),
        ],
        approvers: vec![],
        never_sends_back: false,
    };
    for text in [SETTINGS, &SETTINGS.replace("\"pytest -q\"", "['pytest', '-q']")] {
        for bytes in saved_forms(text) {
            assert_eq!(policy_of(bytes).unwrap(), expected);
        }
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_column() {
    let mistakes = [
        ("[check.test]\nrun = 'a'", "1, column 2: `check` is an unknown key"),
        ("[checks.a]\nrun = 'a'\n  cwd = 'b'", "3, column 3: `checks.a.cwd` is an unknown key"),
        ("gate = { protected = ['é'], x = 1 }", "1, column 29: `gate.x` is an unknown key"),
        ("[checks.a]\ndir = 'b'", "1, column 9: `checks.a` has no `run`"),
        ("[checks]\na = 'b'", "2, column 1: `checks.a` must be a table"),
        ("[checks.a]\nrun = 'a && b'", "2, column 1: `checks.a.run` is not valid"),
        ("[checks.a]\nrun = []", "2, column 1: `checks.a.run` is not valid"),
        ("[checks.a]\nrun = 'a'\ndir = '../b'", "3, column 1: `checks.a.dir` is not valid"),
        ("[checks.a]\nrun = 'a'\njunit = '/b'", "3, column 1: `checks.a.junit` is not valid"),
        ("[checks.a]\nrun = “a”", "2, column 7: "),
        ("[checks.a]\nrun = 'a'\nrun = 'b'", "3, column 1: duplicate key"),
        ("[gate]\napproval = 'Person'", "2, column 1: `gate.approval` must be"),
        ("[gate]\nprotected = 'a'", "2, column 1: `gate.protected` must be an array"),
        ("[gate]\nprotected = ['[a']", "2, column 1: `gate.protected` is not valid"),
        ("[gate]\nprotected = ['#a']", "2, column 1: `gate.protected` has the pattern"),
    ];
    for (text, expected) in mistakes {
        for bytes in saved_forms(text) {
            let said = policy_of(bytes).unwrap_err().to_string();
            assert!(said.starts_with(&format!("tallybook.toml, line {expected}")), "{said}");
        }
    }
    let said = policy_of(b"\n# Zo\xeb").unwrap_err().to_string();
    assert_eq!(said, "tallybook.toml, line 2, column 5: the text is not UTF-8");
}

#[test]
fn a_new_file_gets_named_checks_once() {
    let temp = TempDir::new().unwrap();
    assert_eq!(read(temp.path()).unwrap(), None);
    let wanted = checks(&["pytest -q", "npm test", "./verify.sh 'a \"b\"'", "pytest  '-q'"]);
    assert!(add_checks(temp.path(), &wanted).unwrap());
    assert!(!add_checks(temp.path(), &wanted).unwrap());
    let found = read(temp.path()).unwrap().unwrap().checks;
    let names: Vec<_> = found.iter().map(|it| it.name.as_deref().unwrap()).collect();
    assert_eq!(names, ["test", "test-2", "verify"]);
    assert!(found.iter().map(CheckSpec::id).eq(wanted[..3].iter().map(CheckSpec::id)));
}

#[test]
fn adding_a_check_keeps_comments_line_ends_and_encoding() {
    let expected = SETTINGS.replace("[gate]", "[checks.lint]\nrun = \"make lint\"\n\n[gate]");
    for (before, after) in saved_forms(SETTINGS).into_iter().zip(saved_forms(&expected)) {
        let temp = folder_with(before);
        assert!(add_checks(temp.path(), &checks(&["make lint"])).unwrap());
        assert_eq!(fs::read(temp.path().join(SETTINGS_FILE)).unwrap(), after);
    }
}

#[test]
fn a_check_is_added_however_the_others_are_written() {
    for text in ["checks.a.run = 'a'", "checks = { a = { run = 'a' } }", "[checks]\na.run = 'a'"] {
        let temp = folder_with(text);
        add_checks(temp.path(), &checks(&["b"])).unwrap();
        assert_eq!(read(temp.path()).unwrap().unwrap().checks.len(), 2, "{text}");
    }
}

#[test]
fn a_file_with_a_mistake_is_left_as_it_is() {
    let temp = folder_with("[gates]\n");
    assert!(add_checks(temp.path(), &checks(&["a"])).is_err());
    assert_eq!(fs::read(temp.path().join(SETTINGS_FILE)).unwrap(), b"[gates]\n");
}
