//! Every kind of row. Numbers are padded so that byte order is numeric order.

use tallybook_domain::gate::{ChangeKey, CheckId};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::Hash;
use tallybook_domain::request::Priority;
use tallybook_domain::stage::Stage;
use tallybook_domain::text::folded;
use tallybook_domain::time::Timestamp;

/// The [`ROWS_VERSION`](super::ROWS_VERSION) of the program that derived the rows.
pub const VERSION: &str = "version";

pub const TASKS: &str = "task/";
pub const TOKENS: &str = "token/";
pub const SESSIONS: &str = "session/";
/// Tasks in `inbox` that nothing blocks, by role, then priority, then age.
pub const QUEUES: &str = "queue/";
/// Active tasks that nothing blocks, by the expiry of their lease, then priority, then age.
pub const LEASES: &str = "lease/";
/// Tasks in `inbox` whose parent, or a task that they come after, was cancelled.
pub const STRANDED: &str = "stranded/";
/// The [`StageCounts`](super::StageCounts).
pub const STAGE_COUNTS: &str = "stage-counts";

/// The `seq` up to which raw was erased by age.
pub const RAW_ERASED_THROUGH: &str = "raw-erased-through";
/// How many payloads an unfinished erasure by age has taken.
pub const RAW_ERASED_SO_FAR: &str = "raw-erased-so-far";
/// The entries at which the journal's time steps back, by `seq`.
pub const CLOCK_STEPS: &str = "clock-step/";
/// The latest of those steps.
pub const LAST_CLOCK_STEP: &str = "last-clock-step";
/// The highest number that a task in a lost end of the journal could have had.
pub const LOST_TASKS_THROUGH: &str = "lost-tasks-through";

/// The key of item `number` in the list at `prefix`.
pub fn item(prefix: &str, number: u64) -> String {
    format!("{prefix}{number:012}")
}

/// The number at the end of an [`item`] key.
pub fn number(key: &str) -> u64 {
    key.rsplit('/').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// The first key after all that begin with `prefix`, which ends in `/`.
pub fn end_of(prefix: &str) -> String {
    format!("{}0", &prefix[..prefix.len() - 1])
}

/// A name as one step of a key, so that no name's rows lie among another's.
fn step(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F")
}

pub fn task(number: u64) -> String {
    item(TASKS, number)
}

pub fn session(id: Id) -> String {
    format!("{SESSIONS}{id}")
}

/// The session that a host knows by this key.
pub fn hosted(host_key: &str) -> String {
    format!("host/{host_key}")
}

/// The start of an attempt's latest run of one of its task's own checks.
pub fn check_run(attempt: Id, list: u64, index: usize) -> String {
    format!("check/{:012}/{list}/{index}", attempt.seq())
}

/// The start of an attempt's latest run of each check, by the check's id.
pub fn checks_in(attempt: Id) -> String {
    format!("checked/{:012}/", attempt.seq())
}

/// One check's row in [`checks_in`].
pub fn check_in(attempt: Id, check: &CheckId) -> String {
    format!("{}{check}", checks_in(attempt))
}

/// The history of a check's runs on a tree.
pub fn runs_on(tree: &str, check: &CheckId) -> String {
    format!("runs/{tree}/{check}")
}

/// The entry that saw other files after a check that began on `tree` and exited 0.
pub fn changed_during(tree: &str, check: &CheckId) -> String {
    format!("changed-during/{tree}/{check}")
}

/// The first whole run of a check on a branch, from one merge base.
pub fn first_run(branch: &ChangeKey, merge_base: &str, check: &CheckId) -> String {
    format!("first-run/{branch}/{merge_base}/{check}")
}

/// The start of a check's latest pass on a branch or, with none given, anywhere.
pub fn latest_pass(check: &CheckId, branch: Option<&ChangeKey>) -> String {
    format!("passed/{check}/{}", branch.map(ToString::to_string).unwrap_or_default())
}

/// The ids of the open attempts on a branch, by the `seq` of their claims.
pub fn open_on(branch: &ChangeKey) -> String {
    format!("open-on/{branch}/")
}

/// The ids of the ended attempts and the approvals on a branch, by the `seq` that ended or gave each.
pub fn ended_on(branch: &ChangeKey) -> String {
    format!("ended-on/{branch}/")
}

/// The branches that an open attempt is listed on.
pub fn branches_of(attempt: Id) -> String {
    format!("branches-of/{:012}/", attempt.seq())
}

/// The ids of the attempts that checked or reported, and of the approvals that approved, a tree or a set of paths.
pub fn about_change(key: &ChangeKey) -> String {
    format!("about/{key}/")
}

/// The sessions that claimed, reported or edited on a branch.
pub fn authors_on(branch: &ChangeKey) -> String {
    format!("author/{branch}/")
}

pub fn token(name: &str) -> String {
    format!("{TOKENS}{name}")
}

/// What the live token with this hash may do.
pub fn bearer(hash: Hash) -> String {
    format!("bearer/{hash}")
}

/// The time of a run's latest heartbeat.
pub fn run_alive(start: Id) -> String {
    item("alive/", start.seq())
}

pub fn attempt(id: Id) -> String {
    item("attempt/", id.seq())
}

/// The `seq` of the entry that used a key.
pub fn submission(key: &str) -> String {
    format!("key/{key}")
}

/// Present once all parts of an entry were erased.
pub fn erased(seq: u64) -> String {
    item("erased/", seq)
}

/// The id of the entry that ended a run, or resolved it.
pub fn run_end(start: Id) -> String {
    item("run/", start.seq())
}

/// The id of the entry that holds the fingerprint of the files after a check.
pub fn run_files(start: Id) -> String {
    item("run-files/", start.seq())
}

/// The attempt that was taken from a session, which makes its next report a late one.
pub fn lost(task: TaskId, session: Id) -> String {
    format!("lost/{:012}/{session}", task.number)
}

pub fn in_stage(stage: Stage) -> String {
    format!("stage/{stage}/")
}

pub fn addressed_to(role: &str) -> String {
    format!("to/{}/", step(role))
}

pub fn labelled(label: &str) -> String {
    format!("label/{}/", step(label))
}

pub fn queue(role: Option<&str>) -> String {
    format!("{QUEUES}{}/", step(role.unwrap_or_default()))
}

pub fn in_queue(queue: &str, priority: Priority, number: u64) -> String {
    item(&format!("{queue}{priority}/"), number)
}

/// The priority and number in an [`in_queue`] key.
pub fn rank(key: &str) -> (Priority, u64) {
    let priority = key.rsplit('/').nth(1).and_then(|name| name.parse().ok());
    (priority.unwrap_or(Priority::DEFAULT), number(key))
}

pub fn expiring(at: Timestamp) -> String {
    format!("{LEASES}{:015}/", at.unix_ms())
}

/// The children of `task`, and the tasks that come after it.
pub fn following(task: TaskId) -> String {
    format!("follows/{:012}/", task.number)
}

/// The open tasks that may have this title. An index may keep a key long after its row is erased,
/// so the digest is too short to confirm a guess, and a reader compares the titles themselves.
pub fn titled(title: &str) -> String {
    format!("title/{:.6}/", Hash::of(folded(title).as_bytes()))
}

/// The actions, runs and skills that failed, of one task or of the whole ledger, by `seq`.
pub fn failures_of(task: Option<TaskId>) -> String {
    format!("failed/{:012}/", task.map_or(0, |task| task.number))
}

/// Every entry about a task but its first, by `seq`.
pub fn events_of(task: TaskId) -> String {
    format!("event/{:012}/", task.number)
}

/// Of those, the reports, reviews, EVALs, notes and answers.
pub fn writings_of(task: TaskId) -> String {
    format!("writing/{:012}/", task.number)
}

/// The ids of a task's edits, by `seq`.
pub fn edits_of(task: TaskId) -> String {
    format!("edit/{:012}/", task.number)
}

/// Skill counts, of one task or of the whole ledger.
pub fn skills_of(task: Option<TaskId>) -> String {
    format!("skill/{:012}/", task.map_or(0, |task| task.number))
}

/// The key holds a digest, since an index may keep a key long after its row is erased.
pub fn skill(task: Option<TaskId>, name: &str) -> String {
    format!("{}{:.24}", skills_of(task), Hash::of(name.as_bytes()))
}

/// The names of the skills that an entry was counted for.
pub fn counted_skills(seq: u64) -> String {
    item("counted-skills/", seq)
}

pub fn skill_profile_of(task: Option<TaskId>) -> String {
    item("skill-profile/", task.map_or(0, |task| task.number))
}
