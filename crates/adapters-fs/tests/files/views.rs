use std::fs;

use tallybook_ports::Store;

use crate::support::*;

#[tokio::test]
async fn each_edit_is_kept_under_its_own_name_until_a_purge() {
    let ledger = Ledger::with(0).await;
    append(&ledger, view("first")).await;
    for number in 1..=2 {
        ledger.edit(TASK, |text| format!("my note {number}\n{text}"));
        append(&ledger, view("next")).await;
        let copy = format!("aside/{TASK}.{number}");
        let notice = ledger.take_notices().remove(0);
        assert_eq!(notice.code, "task_file_set_aside");
        assert!(notice.message.ends_with(&copy));
        assert!(ledger.text(&copy).starts_with(&format!("my note {number}")));
        assert!(ledger.text(TASK).starts_with("next"));
    }
    ledger.edit(TASK, |_| "my note 3".into());
    let mut purge = view("clean");
    purge.views[0].purge = true;
    append(&ledger, purge).await;
    assert!(!holds(ledger.dir.path(), "my note"));
    assert_eq!(ledger.notices(), ["task_file_deleted"; 2]);
}

#[tokio::test]
async fn a_missing_empty_or_untouched_file_is_simply_written() {
    let ledger = Ledger::with(0).await;
    let long = "long ".repeat(2000);
    for content in [&long, "short"] {
        for found in [None, Some(""), Some("\0\0\0")] {
            commit(&ledger, view("untouched")).await;
            match found {
                Some(found) => fs::write(ledger.path(TASK), found).unwrap(),
                None => fs::remove_file(ledger.path(TASK)).unwrap(),
            }
            commit(&ledger, view(content)).await;
            assert!(ledger.text(TASK).starts_with(content));
        }
    }
    assert!(ledger.notices().is_empty());
}

#[tokio::test]
async fn a_view_that_cannot_be_written_holds_back_only_the_views() {
    let ledger = Ledger::with(1).await;
    fs::create_dir_all(ledger.path(TASK)).unwrap();
    let progress = append(&ledger, view("blocked")).await;
    assert_eq!((progress.head.seq, progress.rows, progress.views), (2, 2, Some(1)));
    assert_eq!(ledger.notices(), ["task_file_not_written"]);
}

#[tokio::test]
async fn a_path_outside_the_views_is_refused_and_spoils_the_transaction() {
    let ledger = Ledger::with(1).await;
    let absolute = ledger.path("x.md").display().to_string();
    for path in ["", "tasks/../x.md", &absolute, "tasks//x.md", "a\\b", SEGMENT, "State/log"] {
        let mut batch = view("content");
        batch.views[0].path = path.into();
        let mut transaction = ledger.write().await.unwrap();
        assert!(transaction.stage(batch).is_err(), "{path}");
        assert!(transaction.commit().await.is_err());
    }
}

#[cfg(unix)]
#[tokio::test]
async fn every_file_is_text_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let ledger = Ledger::with(3).await;
    append(&ledger, view("content")).await;
    assert!(!holds(ledger.dir.path(), "\0"));
    for file in files(ledger.dir.path()) {
        // The ledger's own folder is made by the caller.
        for path in
            [&file, file.parent().unwrap()].into_iter().filter(|it| *it != ledger.dir.path())
        {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}
