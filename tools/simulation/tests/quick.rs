use tallybook_simulation::{Defect, Subject, Tally, simulate};

fn survives(subject: Subject, ledgers: u64) -> Tally {
    let outcome = simulate(subject, 0, |tally| tally.ledgers == ledgers);
    let tally = outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(tally.reused > 0 && tally.conflicts > 0 && tally.lost_replies > 0, "{tally}");
    assert!(tally.upgrades > 0 && tally.clock_returns > 0, "{tally}");
    tally
}

#[test]
fn the_memory_store_follows_the_model_through_every_command() {
    let tally = survives(Subject::Memory, 8);
    let commands = "task create,task edit,task claim,task release,task accept,task reject,\
                    session start,session end,record action,report,review,erase";
    for command in commands.split(',') {
        assert!(tally.acknowledged.contains_key(command), "no `{command}` in\n{tally}");
    }
}

#[test]
fn sqlite_follows_the_model() {
    survives(Subject::Sqlite, 2);
}

#[test]
fn the_file_store_survives_crashes_in_appends_checkpoints_new_segments_and_recovery() {
    let tally = survives(Subject::Files(None), 20);
    let places = "write /journal/.jsonl,sync /journal/.jsonl,rename /journal/.jsonl,sync /journal,\
                  write /derived/tree-,rename /derived/log,write /tasks/TASK--.md,sync /**";
    for place in places.split(',') {
        assert!(tally.crashes_at.contains_key(place), "no crash at `{place}` in\n{tally}");
    }
    assert!(tally.kills > 0 && tally.power_cuts > 0 && tally.io_errors > 0, "{tally}");
    assert!(
        tally.crashes_in_a_row > 0 && tally.crashes_in_upgrades > 0 && tally.found_written > 0,
        "{tally}"
    );
}

#[test]
fn a_disk_that_ignores_syncs_is_caught_and_the_seed_replays_it() {
    for defect in [Defect::IgnoresJournalSyncs, Defect::IgnoresFolderSyncs] {
        let subject = Subject::Files(Some(defect));
        let failure = simulate(subject, 0, |tally| tally.ledgers == 20).unwrap_err();
        assert!(failure.what.contains("lost") || failure.what.contains("damaged"), "{failure}");
        assert!(failure.to_string().contains(&format!("--seed {} ", failure.seed)));
        assert_eq!(simulate(subject, failure.seed, |tally| tally.ledgers == 1), Err(failure));
    }
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let run = |seed| simulate(Subject::Files(None), seed, |tally| tally.ledgers == 1);
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}
