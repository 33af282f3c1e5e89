//! A copy whose files were taken at different moments.

use std::path::Path;

use tallybook_ports::{Batch, Store};

use crate::support::*;

#[tokio::test]
async fn a_journal_that_was_copied_before_the_log_has_not_lost_its_end() {
    for shows_later_commits in [false, true] {
        let original = Ledger::with(3).await;
        let mut early = original.text(SEGMENT);
        for _ in 0..40 {
            append(&original, Batch::default()).await;
        }
        if shows_later_commits {
            early.replace_range(4096.., &original.text(SEGMENT)[4096..]);
        }
        let mut files = contents(original.dir.path());
        files.insert(SEGMENT.into(), early.clone().into());
        let copy = Ledger::of(files);
        assert_eq!(copy.reach().await, (3, 0, 0));
        assert_eq!(copy.read().await.unwrap().get("row/4").unwrap(), None);
        append(&copy, Batch::default()).await;
        assert_eq!(copy.walk(9).await, (vec![1, 2, 3, 4], vec![]));
        assert_eq!(copy.notices()[0], "copy_ends_earlier");

        // Putting the same earlier journal back into the original ledger counts as lost data.
        original.edit(SEGMENT, |_| early);
        let is_damaged = !original.walk(99).await.1.is_empty();
        assert!(is_damaged || original.reach().await == (3, 43, 43));
    }
}

#[tokio::test]
async fn a_copy_that_was_cut_has_lost_its_end() {
    let original = Ledger::with(40).await;
    let segment = original.text(SEGMENT);
    let before = &segment[..segment.find("{\"seq\":40,").unwrap()];
    let padding = &segment[segment.trim_end().len() + 1..];
    for cut in [before.to_owned(), format!("{before}{padding}"), segment[..4096].to_owned()] {
        let copy = Ledger::of(contents(original.dir.path()));
        copy.edit(SEGMENT, |_| cut);
        let (head, _, mark) = copy.reach().await;
        assert!(head < 40 && mark == 40);
    }
}

#[tokio::test]
async fn a_tree_that_was_copied_at_another_checkpoint_is_not_used() {
    let original = Ledger::with(3).await;
    let tree = Path::new("derived/tree-1");
    let early = contents(original.dir.path()).remove(tree).unwrap();
    original.scrub().await.unwrap();
    let mut files = contents(original.dir.path());
    assert_eq!(Ledger::of(files.clone()).reach().await, (3, 3, 3));
    files.insert(tree.into(), early);
    assert_eq!(Ledger::of(files).reach().await, (3, 0, 3));
}
