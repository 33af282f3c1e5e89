//! JUnit files: which are read, and what is made of them.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tallybook_adapters_results::JunitFiles;
use tallybook_domain::test_results::{TestCounts, TestResults};

const ONE_PASS: &str = r#"<testsuite><testcase name="a"/></testsuite>"#;
const MIXED: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<testsuites tests="99"><testsuite><testsuite>
  <testcase classname="a" name="passes"><system-out><![CDATA[<testcase><failure/>]]></system-out></testcase>
  <testcase classname="a" name="retried"><flakyFailure/></testcase>
  <testcase classname="tests.größe" name="test_fails[hunter2]"><failure message="hunter2"/><error/></testcase>
  <!-- <testcase name="comment"/> -->
  <testcase name="skipped"><skipped/></testcase>
  <testcase name="disabled" status="notrun"/>
</testsuite></testsuite></testsuites>
"#;

fn of_file(content: impl AsRef<[u8]>) -> TestResults {
    let dir = tempfile::tempdir().unwrap();
    let files = JunitFiles::before_run(dir.path(), "out.xml");
    fs::write(dir.path().join("out.xml"), content).unwrap();
    files.after_run().unwrap()
}

fn write(dir: &Path, name: &str, content: &str) {
    fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
    fs::write(dir.join(name), content).unwrap();
}

fn set_modified(path: &Path, time: SystemTime) {
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn passed(files: &JunitFiles) -> Option<u64> {
    files.after_run().map(|results| results.counts.unwrap().passed)
}

#[test]
fn cases_are_counted_however_the_file_was_saved() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{MIXED}").encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()
    };
    let marked = format!("\u{feff}{}", MIXED.replace('\n', "\r\n"));
    for saved in [Vec::from(MIXED), marked.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
    {
        let results = of_file(saved);
        assert_eq!(results.counts, Some(TestCounts { passed: 2, failed: 1, skipped: 2 }));
        assert_eq!(results.failed, ["tests.größe › test_fails"]);
    }
    let latin1 = of_file(b"<testsuite><testcase name='gr\xf6\xdfe'>\xe9</testcase></testsuite>");
    assert_eq!(latin1.counts.unwrap().passed, 1);
}

#[test]
fn names_lose_their_parameters() {
    for (class, name, kept) in [
        ("com.shop.LoginTest", "logsIn(String)[1] hunter2", "com.shop.LoginTest › logsIn"),
        ("LoginTest", "[1] hunter2", "LoginTest"),
        ("shop", "test_login_0_sesame", "shop › test_login_0_…"),
        ("shop", "TestLogin/sesame", "shop › TestLogin"),
        ("", "testLogin with data set &quot;sesame&quot;", "testLogin"),
        ("login with hunter2", "login with hunter2", "login with …"),
        ("login.test.js", "ghp_hunter2", "login.test.js › …"),
        ("shop", "login::adds_two&#10;&#27;", "shop › …"),
        ("shop", "login::adds_two", "shop › login::adds_two"),
    ] {
        let case = format!(r#"<testcase classname="{class}" name="{name}"><error/></testcase>"#);
        assert_eq!(of_file(format!("<testsuite>{case}</testsuite>")).failed, [kept]);
    }
}

#[test]
fn a_bad_file_is_named_and_not_quoted() {
    let entities = r#"<!DOCTYPE a [<!ENTITY b "hunter2"><!ENTITY c SYSTEM "other.xml">]>"#;
    for (content, why) in [
        (String::new(), "not JUnit XML"),
        ("hunter2".into(), "not JUnit XML"),
        ("<hunter2><testcase/></hunter2>".into(), "not JUnit XML"),
        ("<testsuite><testcase/>".into(), "ends before"),
        ("<testsuite><testcase></hunter2>".into(), "not well-formed XML near byte 21"),
        ("<testsuite><testcase name='hunter2".into(), "not well-formed"),
        ("<testsuite tests='3'/>".into(), "no `testcase`"),
        (format!("{entities}<testsuite>&b;&c;</testsuite>"), "entities"),
        ("<testsuite>".repeat(100_000), "nested"),
        (format!("<testsuite>{}</testsuite>", "hunter2 ".repeat(3 << 20)), "16 MiB"),
    ] {
        let results = of_file(content);
        let message = results.unreadable.unwrap();
        assert!(message.starts_with("out.xml: ") && message.contains(why), "{message}");
        assert!(!message.contains("hunter2") && results.counts.is_none());
    }
}

#[test]
fn a_huge_file_makes_the_whole_sum_unknown() {
    let dir = tempfile::tempdir().unwrap();
    let files = JunitFiles::before_run(dir.path(), "*.xml");
    write(dir.path(), "a.xml", ONE_PASS);
    File::create(dir.path().join("b.xml")).unwrap().set_len(1 << 30).unwrap();
    let results = files.after_run().unwrap();
    assert_eq!(results.unreadable.as_deref(), Some("b.xml: it is larger than 256 MiB"));
    assert_eq!(results.counts, None);
}

#[test]
fn a_file_that_was_cut_anywhere_has_no_counts() {
    for length in 0..MIXED.trim_end().len() {
        let results = of_file(&MIXED.as_bytes()[..length]);
        assert!(results.counts.is_none() && results.unreadable.is_some(), "{length}");
    }
}

#[test]
fn only_the_files_of_this_run_are_read() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    for name in ["stale.xml", "future.xml", "again.xml"] {
        write(dir, name, ONE_PASS);
    }
    set_modified(&dir.join("future.xml"), SystemTime::now() + Duration::from_secs(3600));
    let files = JunitFiles::before_run(dir, "*.xml");
    assert_eq!(passed(&files), None);
    write(dir, "again.xml", ONE_PASS);
    assert_eq!(passed(&files), Some(1));
    write(dir, "new.xml", ONE_PASS);
    set_modified(&dir.join("new.xml"), UNIX_EPOCH);
    assert_eq!(passed(&files), Some(2));
}

#[test]
fn a_rewrite_is_noticed_where_times_are_whole_seconds() {
    let dir = tempfile::tempdir().unwrap();
    let write_coarsely = || {
        write(dir.path(), "out.xml", ONE_PASS);
        let seconds = UNIX_EPOCH.elapsed().unwrap().as_secs() / 2 * 2;
        set_modified(&dir.path().join("out.xml"), UNIX_EPOCH + Duration::from_secs(seconds));
    };
    write_coarsely();
    let files = JunitFiles::before_run(dir.path(), "out.xml");
    assert_eq!(passed(&files), None);
    write_coarsely();
    assert_eq!(passed(&files), Some(1));
}

#[test]
fn a_pattern_is_a_glob_from_the_folder() {
    for (pattern, expected) in [
        ("a.xml", Some(1)),
        ("./out/*.xml", Some(2)),
        ("out\\b.xml", Some(1)),
        ("*/{b,c}.xml", Some(2)),
        ("**/*.xml", Some(4)),
        ("../up.xml", Some(1)),
        ("out", None),
        ("missing/*.xml", None),
    ] {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("[odd] folder");
        let files = JunitFiles::before_run(&dir, pattern);
        for name in ["a.xml", "out/b.xml", "out/c.xml", "out/deep/d.xml", "../up.xml"] {
            write(&dir, name, ONE_PASS);
        }
        assert_eq!(passed(&files), expected, "{pattern}");
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_files_have_their_known_counts() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/junit");
    let table = fs::read_to_string(corpus.join("counts.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let name = row.split('\t').next().unwrap();
        let results = of_file(fs::read(corpus.join(name)).unwrap());
        let TestCounts { passed, failed, skipped } = results.counts.expect(name);
        assert_eq!(format!("{name}\t{passed}\t{failed}\t{skipped}"), row);
        assert_eq!(results.failed.len() as u64, failed, "{:?}", results.failed);
    }
}
