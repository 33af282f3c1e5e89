use std::fs;

use tallybook_adapters_fs::FsStore;
use tallybook_domain::journal::{Anchor, Part};
use tallybook_ports::{Batch, Store};

use crate::support::*;

fn start_of(segment: &str, seq: u64) -> usize {
    segment.find(&format!("{{\"seq\":{seq},")).unwrap()
}

#[tokio::test]
async fn a_commit_torn_at_any_byte_is_whole_or_set_aside() {
    let ledger = Ledger::with(3).await;
    ledger.unlog(1);
    let (segment, log) = (ledger.text(SEGMENT), ledger.text(LOG));
    let (start, end) = (start_of(&segment, 3), segment.trim_end().len());
    let lost_ranges =
        (start + 1..=end).map(|cut| cut..end + 1).chain((start + 1..end).map(|cut| start..cut));
    for lost in lost_ranges {
        let mut torn = segment.clone();
        torn.replace_range(lost.clone(), &" ".repeat(lost.len()));
        fs::write(ledger.path(SEGMENT), torn).unwrap();
        fs::write(ledger.path(LOG), &log).unwrap();
        let whole = lost.start == end;
        let head = 2 + u64::from(whole);
        assert_eq!(ledger.reach().await, (head, 2, 2), "{lost:?}");

        append(&ledger, Batch::default()).await;
        assert_eq!(ledger.walk(9).await, ((1..=head + 1).collect(), vec![]), "{lost:?}");
        assert_eq!(ledger.notices() == ["torn_tail_set_aside"], !whole, "{lost:?}");
        if !whole {
            fs::remove_file(ledger.path("aside/torn-after-2.1")).unwrap();
        }
    }
}

#[tokio::test]
async fn a_cut_end_shows_as_a_mark_beyond_the_head_until_a_record_is_appended() {
    let ledger = Ledger::with(5).await;
    ledger.edit(SEGMENT, |text| text[..start_of(text, 4) + 40].into());
    let cut = ledger.text(SEGMENT);
    assert_eq!(ledger.reach().await, (3, 5, 5));

    commit(&ledger, Batch { clear_rows: true, ..Batch::default() }).await;
    ledger.scrub().await.unwrap();
    assert_eq!(ledger.reach().await, (3, 3, 5));
    assert_eq!(ledger.text(SEGMENT), cut);

    append(&ledger, Batch::default()).await;
    assert_eq!(ledger.reach().await, (4, 4, 4));
    assert_eq!(ledger.walk(9).await, (vec![1, 2, 3, 4], vec![]));
    assert_eq!(ledger.notices(), ["torn_tail_set_aside"]);
}

#[tokio::test]
async fn an_edit_of_the_last_commit_is_not_taken_for_a_tear() {
    let ledger = Ledger::with(3).await;
    ledger.edit(SEGMENT, |text| text.replace(r#"{"n":3}"#, r#"{"n":"edited"}"#));
    assert_eq!(append(&ledger, Batch::default()).await.head.seq, 4);
    let page = ledger.read().await.unwrap().journal(3, 1, &[]).unwrap();
    assert_eq!(page[0].entry, r#"{"n":"edited"}"#);
    assert!(ledger.notices().is_empty());
}

#[tokio::test]
async fn with_the_log_gone_a_run_of_edited_commits_is_not_taken_for_a_tear() {
    let ledger = Ledger::with(6).await;
    fs::remove_dir_all(ledger.path("derived")).unwrap();
    ledger.edit(SEGMENT, |text| text.replace(r#"{"n":"#, r#"{"edited":"#));
    for _ in 0..3 {
        drop(ledger.write().await.unwrap());
        assert_eq!(ledger.walk(9).await, (vec![1, 2, 3, 4, 5, 6], vec![]));
    }
    assert!(ledger.notices().is_empty());
}

#[tokio::test]
async fn a_segment_that_is_put_back_is_found_by_a_handle_that_missed_it() {
    let ledger = Ledger::with(0).await;
    let store = FsStore::open(ledger.dir.path()).unwrap();
    let store = store.with_thresholds_divided_by(u64::MAX.try_into().unwrap());
    for _ in 0..4 {
        append(&store, Batch::default()).await;
    }
    let second = async || store.read().await.unwrap().journal(2, 1, &[]).unwrap()[0].seq;
    let (kept, away) = (ledger.path("journal/000000000002.jsonl"), ledger.path("away"));
    fs::rename(&kept, &away).unwrap();
    assert_eq!(second().await, 3);
    fs::rename(&away, &kept).unwrap();
    assert_eq!(second().await, 2);
}

#[tokio::test]
async fn a_cut_copy_pasted_before_the_journal_is_not_passed_over() {
    let ledger = Ledger::with(120).await;
    ledger.edit(SEGMENT, |text| format!("{}{text}", &text[..start_of(text, 5) + 20]));
    assert_eq!(ledger.walk(200).await.1, [1]);
}

#[tokio::test]
async fn junk_that_the_next_search_would_skip_is_reported() {
    let ledger = Ledger::with(120).await;
    ledger.edit(SEGMENT, |text| {
        let (copy, rest) = text[..start_of(text, 102)].split_at(start_of(text, 101));
        format!("{copy}junk\n{rest}{text}")
    });
    assert_eq!(ledger.walk(200).await.1, [100]);
}

#[tokio::test]
async fn a_damaged_or_removed_line_leaves_the_rest_readable() {
    let ledger = Ledger::with(120).await;
    let segment = ledger.text(SEGMENT);
    fs::remove_dir_all(ledger.path("derived")).unwrap();
    for seq in (1..120).step_by(13) {
        let start = start_of(&segment, seq);
        let (before, line) = segment.split_at(start);
        let after_line = line.split_once('\n').unwrap().1;
        let after_seq = line.split_once(',').unwrap().1;
        let others: Vec<u64> = (1..=120).filter(|&other| other != seq).collect();
        for (edited, damaged) in [
            (format!("{before}{after_line}"), vec![]),
            (format!("{before}junk\n{after_line}"), vec![seq]),
            (format!("{before}{{\"seq\":9999,{after_seq}"), vec![seq]),
        ] {
            fs::write(ledger.path(SEGMENT), edited).unwrap();
            for limit in [1, 50] {
                assert_eq!(ledger.walk(limit).await, (others.clone(), damaged.clone()));
            }
        }
    }
}

#[tokio::test]
async fn a_segment_saved_by_an_editor_still_works() {
    let saves: [fn(&str) -> String; 3] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.trim_end().into(),
        |text| format!("{text}\n"),
    ];
    for save in saves {
        let ledger = Ledger::with(3).await;
        ledger.edit(SEGMENT, save);
        append(&ledger, Batch::default()).await;
        assert_eq!(ledger.walk(9).await, (vec![1, 2, 3, 4], vec![]));
        assert!(ledger.notices().is_empty());
    }
}

#[tokio::test]
async fn a_large_commit_gets_a_segment_of_its_own_or_leaves_nothing() {
    let ledger = Ledger::with(2).await;
    for keep in [false, true] {
        let before = files(ledger.dir.path());
        let mut transaction = ledger.write().await.unwrap();
        let mut head: Anchor = transaction.progress().head;
        while head.seq < 12_000 {
            let record = record(head);
            head = record.anchor();
            transaction.stage(Batch { records: vec![record], ..Batch::default() }).unwrap();
        }
        assert!(ledger.path("journal/next.tmp").exists());
        assert_eq!(transaction.journal(2, 20_000, &[]).unwrap().len(), 11_999);
        if keep {
            transaction.commit().await.unwrap();
        } else {
            drop(transaction);
            assert_eq!(files(ledger.dir.path()), before);
        }
    }
    append(&ledger, Batch::default()).await;
    ledger.unlog(2);
    assert!(ledger.path("journal/000000000003.jsonl").exists());
    assert_eq!(ledger.walk(1000).await, ((1..=12_001).collect(), vec![]));
}

#[tokio::test]
async fn erased_bytes_are_in_no_file_and_the_journal_stands_alone() {
    let ledger = Ledger::with(3).await;
    let entries = ledger.read().await.unwrap().journal(1, 3, &[]).unwrap();
    ledger.edit(SEGMENT, |text| format!("{}\n{{\"seq\":4,\"text\":\"text-3-", text.trim_end()));
    fs::write(ledger.path("journal/next.tmp"), "text-3-").unwrap();
    commit(&ledger, Batch { erase: vec![(3, Part::Text)], ..Batch::default() }).await;
    ledger.scrub().await.unwrap();
    assert!(!holds(ledger.dir.path(), "text-3-"));
    assert!(holds(ledger.dir.path(), "text-2-"));

    fs::remove_dir_all(ledger.path("derived")).unwrap();
    assert_eq!(ledger.read().await.unwrap().journal(1, 9, &[]).unwrap(), entries);
}

#[test]
fn readers_never_see_the_rows_behind_a_live_writer() {
    use tallybook_ports::conformance::block_on;
    let ledger = block_on(Ledger::with(1));
    let reader = FsStore::open(ledger.dir.path()).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            block_on(async {
                for _ in 0..800 {
                    append(&ledger, Batch::default()).await;
                }
            });
        });
        block_on(async {
            let mut seen = 0;
            while !writer.is_finished() {
                let snapshot = reader.read().await.unwrap();
                let progress = snapshot.progress();
                assert!(progress.rows >= seen);
                seen = progress.rows;
                assert_eq!(progress.head.seq, seen);
                assert_eq!(snapshot.journal(seen, 9, &[]).unwrap().len(), 1);
                assert!(snapshot.get(&format!("row/{seen}")).unwrap().is_some());
            }
        });
    });
}
