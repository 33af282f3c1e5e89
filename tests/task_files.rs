//! The file store finishes an interrupted create, and its task files cost nobody their work.

use std::fs::{self, read_to_string};
use std::path::PathBuf;

use crate::support::{TestEnv, files_under, text, write_files};

const CREATE: &str = "task create 'Fix the login' --body 'It loops.' --key login";

/// The new task's id, its file and what that holds.
fn create(env: &TestEnv) -> (String, PathBuf, String) {
    let reply = env.json(CREATE);
    let file = env.ledger.join(text(&reply["task_path"]));
    (text(&reply["task_id"]).to_owned(), file.clone(), read_to_string(file).unwrap())
}

fn set_aside(env: &TestEnv) -> Vec<String> {
    let mut files = files_under(&env.ledger);
    files.retain(|path, _| path.starts_with(env.ledger.join("aside")));
    files.into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn whoever_comes_next_finishes_a_create_under_its_id() {
    for next in [CREATE, "task list", "submission show login", "task create Other", "verify"] {
        for file_is in ["absent", "empty", "in place"] {
            println!("the file is {file_is}, and next comes: {next}");
            let env = TestEnv::with_ledger("fs");
            env.create("Earlier");
            let state_before = files_under(&env.ledger.join("derived"));
            let (task, file, content) = create(&env);
            write_files(state_before);
            match file_is {
                "absent" => fs::remove_file(&file).unwrap(),
                "empty" => fs::write(&file, "").unwrap(),
                _ => {}
            }

            env.ok(next);
            assert_eq!(read_to_string(&file).unwrap(), content);
            assert_has!(env.json(CREATE), {
                "disposition": "reused",
                "task_id": task,
                "state": "committed",
            });
            assert_eq!(env.listed("--search login"), [task]);
            assert_eq!(set_aside(&env), [""; 0]);
            env.ok("verify");
        }
    }
}

#[test]
fn a_changed_task_file_costs_neither_the_task_nor_the_change() {
    for remedy in [CREATE, "task edit 1 --revision 1 --priority P0", "repair"] {
        for file_was in ["edited", "replaced", "emptied", "deleted"] {
            println!("the file was {file_was}, and next comes: {remedy}");
            let env = TestEnv::with_ledger("fs");
            let (task, file, content) = create(&env);
            let edit = match file_was {
                "edited" => Some(content.replace("loops", "hangs")),
                "replaced" => Some("My notes\n".to_owned()),
                _ => None,
            };
            fs::write(&file, edit.as_deref().unwrap_or_default()).unwrap();
            if file_was == "deleted" {
                fs::remove_file(&file).unwrap();
            }
            assert_has!(env.show(&task), {"body": "It loops."});
            let verdict = env.run("verify --json").exits(1).json();
            assert_has!(verdict["problems"][0], {"code": "task_file_mismatch", "seq": 1});

            let reply = env.run(remedy).exits(0);
            let told = reply.stderr.contains(&task) && reply.stderr.contains("aside");
            assert_eq!(told, edit.is_some(), "{reply}");
            assert_eq!(set_aside(&env), Vec::from_iter(edit));
            assert!(read_to_string(&file).unwrap().contains("It loops."));
            env.ok("verify");
        }
    }
}

#[test]
fn a_later_edit_does_not_replace_one_that_was_set_aside() {
    let env = TestEnv::with_ledger("fs");
    let (_, file, _) = create(&env);
    for edit in ["first", "second"] {
        fs::write(&file, edit).unwrap();
        env.ok(CREATE);
    }
    assert_eq!(set_aside(&env), ["first", "second"]);
}
