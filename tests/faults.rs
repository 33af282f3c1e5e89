//! A fault of the machine ends in success or a clear error, and the next command works.

use std::fs::{File, remove_file, write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, geteuid, kill_process, waitid};

use crate::support::{Reply, TestEnv, text};

on_both_stores!(
    a_file_that_cannot_grow_loses_nothing,
    #[ignore = "needs the right to mount a tmpfs"]
    a_full_disk_loses_nothing,
    a_read_only_ledger_is_read_and_not_written,
    a_killed_writer_frees_the_lock,
    #[ignore = "waits ten seconds for a lock"]
    a_stuck_writer_makes_the_store_busy,
);

/// Whether the write succeeded. If not, the error must hold one of `causes`.
#[track_caller]
fn written(reply: Reply, causes: &[&str]) -> bool {
    if reply.status == Some(0) {
        return true;
    }
    let error = reply.fails(5, "store_unavailable");
    let message = text(&error["message"]).to_lowercase();
    assert!(causes.iter().any(|cause| message.contains(cause)), "{error:#}");
    false
}

/// Retries a create that met a fault, after which there are `tasks`.
#[track_caller]
fn assert_retry_works(env: &TestEnv, create: &str, was_written: bool, tasks: usize) {
    let retry = env.json(create);
    assert!(!was_written || retry["disposition"] == "reused", "{retry:#}");
    assert_has!(env.json("verify"), {"ok": true, "entries": tasks});
}

fn create_with_long_body(env: &TestEnv, key: usize) -> String {
    write(env.dir.join("body"), "x".repeat(100_000)).unwrap();
    format!("task create Title --body-file body --key {key}")
}

fn a_file_that_cannot_grow_loses_nothing(env: &TestEnv) {
    env.create("First");
    let outcomes = [0, 1, 8, 64, 128, 200, 256, 400, 4096].map(|blocks| {
        let env = env.copy();
        let create = create_with_long_body(&env, blocks);
        let reply = env.run_after(&format!("trap '' XFSZ; ulimit -f {blocks}"), &create);
        let was_written = written(reply, &["too large", "disk"]);
        assert_retry_works(&env, &create, was_written, 2);
        was_written
    });
    assert!(matches!(outcomes, [false, .., true]), "{outcomes:?}");
}

/// The shell's folder, as a disk of 4 MiB.
struct SmallDisk(TestEnv);

impl SmallDisk {
    fn mount(shell: TestEnv) -> Self {
        shell.sh(r#"mount -t tmpfs -o size=4m tmpfs "$PWD""#).exits(0);
        Self(shell)
    }

    fn fill_but_for(&self, bytes: u64) {
        let mut filler = File::create(self.0.dir.join("filler")).unwrap();
        let full = io::copy(&mut io::repeat(1), &mut filler).unwrap_err();
        assert_eq!(full.kind(), io::ErrorKind::StorageFull);
        filler.set_len(filler.metadata().unwrap().len() - bytes).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        self.0.sh(r#"disk=$PWD; cd /; umount "$disk""#);
    }
}

fn a_full_disk_loses_nothing(env: &TestEnv) {
    let outcomes = [0, 4, 16, 64, 100, 128, 164, 200, 256, 1024].map(|free_kib| {
        let disk = SmallDisk::mount(env.cd("../disk"));
        let env = disk.0.clone().init(env.store);
        let first = env.create("First");
        let create = create_with_long_body(&env, 1);
        disk.fill_but_for(free_kib << 10);
        let was_written = written(env.run(&format!("{create} --json")), &["no space", "is full"]);
        assert_eq!(env.listed("")[0], first);
        remove_file(env.dir.join("filler")).unwrap();
        assert_retry_works(&env, &create, was_written, 2);
        was_written
    });
    assert!(matches!(outcomes, [false, .., true]), "{outcomes:?}");
}

fn a_read_only_ledger_is_read_and_not_written(env: &TestEnv) {
    const NOBODY: u32 = 65534;
    let first = env.create("First");
    // Permissions do not bind root, and another user may not reach the build folder.
    let is_root = geteuid().is_root();
    env.sh(r#"cp "$0" tallybook"#).exits(0);
    let run = |line: &str| {
        let mut command = env.program("./tallybook");
        if is_root {
            env.sh(&format!(r#"chown -R {NOBODY} "$HOME""#)).exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        Reply::new(line, command.arg("--json").args(line.split(' ')).output().unwrap())
    };
    for (tasks, which) in [(2, ""), (3, "-type d")] {
        let create = format!("task create Title --key {tasks}");
        env.sh(&format!("find .tallybook {which} -exec chmod a-w {{}} +")).exits(0);
        let (write, shown, verified) = (run(&create), run("task show 1"), run("verify"));
        env.sh("chmod -R u+w .tallybook").exits(0);

        let was_written = written(write, &["permission denied", "readonly"]);
        assert!(!was_written || !which.is_empty(), "read-only files were written");
        assert_has!(shown.exits(0).json(), {"task_id": first});
        assert!(was_written || verified.status == Some(0), "{verified}");
        assert_retry_works(env, &create, was_written, tasks);
    }
}

/// A writer that was stopped while it held the write lock. Dropping it kills it.
struct StuckWriter(Child);

impl StuckWriter {
    /// Lets writers run in short steps, until one is caught with the lock.
    fn catch(env: &TestEnv) -> Self {
        let is_locked = lock_probe(env);
        for key in 0..100 {
            let writer = Self(env.command(&create_with_long_body(env, key)).spawn().unwrap());
            let pid = Pid::from_child(&writer.0);
            let change = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            loop {
                kill_process(pid, Signal::STOP).unwrap();
                if !waitid(WaitId::Pid(pid), change).unwrap().unwrap().stopped() {
                    break;
                }
                if is_locked() {
                    return writer;
                }
                kill_process(pid, Signal::CONT).unwrap();
                thread::sleep(Duration::from_micros(200));
            }
        }
        panic!("no writer was seen with the lock");
    }
}

impl Drop for StuckWriter {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn lock_probe(env: &TestEnv) -> Box<dyn Fn() -> bool> {
    if env.store == "fs" {
        let lock = File::open(env.ledger.join("locks/write")).unwrap();
        return Box::new(move || lock.try_lock().map(|()| lock.unlock().unwrap()).is_err());
    }
    let database = crate::tamper::database(env);
    database.busy_timeout(Duration::ZERO).unwrap();
    let is_locked = move || database.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err();
    assert!(!is_locked());
    Box::new(is_locked)
}

fn a_killed_writer_frees_the_lock(env: &TestEnv) {
    let first = env.create("First");
    let stuck = StuckWriter::catch(env);
    assert_eq!(env.listed("")[0], first, "a reader waits for no writer");
    drop(stuck);
    env.create("Next");
    env.ok("verify");
}

fn a_stuck_writer_makes_the_store_busy(env: &TestEnv) {
    let create = "task create Next --key next";
    let stuck = StuckWriter::catch(env);
    let error = env.fails(create, 5, "store_busy");
    assert!(text(&error["message"]).contains("another process"), "{error:#}");
    drop(stuck);
    assert_has!(env.json(create), {"disposition": "created"});
    env.ok("verify");
}
