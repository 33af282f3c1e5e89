//! Translates the keys of one document into records.

use std::borrow::Cow;

use sha2::{Digest, Sha256};
use tallybook_domain::diagnostic::{
    Attempt, Eval, Evidence, Ownership, Pin, Report, Review, Task, Witness, bare_id,
};
use tallybook_domain::stage::Stage;

use crate::front_matter;
use crate::names::{Kind, short_id};
use crate::yaml::Node;

/// The front-matter keys by which a report names its task before FCoP 4.0. `references` is left
/// out, because agents also use it to cite other people's work.
const OWNER_KEYS: [&str; 6] =
    ["ref_task", "related_task", "source_task_id", "task_id", "task_ref", "in_reply_to"];

pub(crate) struct Document<'a> {
    pub path: &'a str,
    pub keys: Node<'a>,
    pub is_v4: bool,
}

impl Document<'_> {
    fn stem(&self) -> &str {
        bare_id(self.path)
    }

    fn short_id(&self) -> Option<String> {
        short_id(self.stem()).filter(|_| !self.is_v4).map(String::from)
    }

    /// Returns the ids of the given kind that any of the front-matter `keys` holds.
    fn ids(&self, kind: Kind, keys: &[&str]) -> Vec<String> {
        let values = keys.iter().flat_map(|key| self.keys.texts(key));
        values.flat_map(|value| kind.ids_in(value)).collect()
    }

    /// `filed` is the stage that the document's folder gives, if it gives one.
    pub fn task(&self, filed: Option<Stage>, into: &mut Evidence) {
        // Early FCoP generations say only that a task is open. Such a task is read as active, the
        // stage in which a report is allowed but not required.
        let stated = || self.keys.text("state")?.parse().ok();
        let mut task = Task {
            task_id: self.stem().into(),
            short_id: self.short_id(),
            stage: filed.or_else(stated).unwrap_or(Stage::Active),
            role: self.keys.text("recipient").map(String::from),
            current_attempt_id: self.keys.text("dispatch_attempt_id").map(String::from),
            source: self.path.into(),
            title: self.keys.text("subject").or(self.keys.text("title")).map(String::from),
            ..Task::default()
        };
        let mut submitted = None;
        for transition in self.keys.items("transitions") {
            if transition.is("action", "submit_review") {
                submitted = transition.text("report");
            }
            if self.is_v4 {
                self.transition(transition, &mut task, into);
            }
        }
        // When a task is sent back to work, the report that it submitted earlier no longer counts.
        let submitted = submitted.filter(|_| task.stage.is_submitted());
        let anchor = self.keys.text("current_final_report_id").or(submitted);
        task.current_final_report_id = anchor.and_then(|it| Kind::Report.id_in(it));
        into.tasks.push(task);
    }

    fn transition(&self, transition: &Node, task: &mut Task, into: &mut Evidence) {
        if let Some(attempt_id) = attempt_begun_by(transition) {
            task.current_attempt_id = Some(attempt_id.into());
            into.attempts.push(Attempt {
                attempt_id: attempt_id.into(),
                task_id: task.task_id.clone(),
                source: self.path.into(),
                ..Attempt::default()
            });
        }
        let references = transition.items("evidence_ref").chain(transition.items("evidence_refs"));
        let pins =
            references.zip(transition.items("evidence_digest")).filter_map(|(id, digest)| {
                let report_id = Kind::Report.id_in(id.as_text()?)?;
                Some(Pin { report_id, digest: digest.as_text()?.into(), source: self.path.into() })
            });
        into.pins.extend(pins);
    }

    pub fn report(&self, bytes: &[u8], text: &str) -> Report {
        let owner_keys: &[&str] = if self.is_v4 { &["subject_ref"] } else { &OWNER_KEYS };
        let mut owners = owner_keys.iter().flat_map(|&key| {
            self.ids(Kind::Task, &[key]).into_iter().map(move |task_id| Ownership {
                by: Witness::Document,
                task_id,
                task_key: (key != "task_id").then(|| key.into()),
                source: String::new(),
            })
        });
        let (task_id, task_key) = owners.next().map(|it| (it.task_id, it.task_key)).unzip();
        let mut report = Report {
            report_id: self.stem().into(),
            short_id: self.short_id(),
            task_id,
            task_key: task_key.flatten(),
            also_stated: owners.collect(),
            cites: self.ids(Kind::Task, &["references"]),
            path: Some(self.path.into()),
            ..Report::default()
        };
        if self.is_v4 {
            report.attempt_id = self.keys.text("attempt_id").map(String::from);
            report.digests = digests(bytes, text);
            if self.keys.is("report_kind", "replacement") {
                report.replaces = self.ids(Kind::Report, &["references"]);
                if report.replaces.is_empty() {
                    // The report still claims to replace another. An empty id keeps that claim, and
                    // matches no report.
                    report.replaces.push(String::new());
                }
            }
        } else {
            let interim =
                [("status", "in_progress"), ("report_type", "progress"), ("final", "false")];
            report.progress = interim.iter().any(|(key, value)| self.keys.is(key, value));
        }
        report
    }

    /// Returns one record for each report and each task that the review names.
    pub fn reviews(&self) -> Vec<Review> {
        let is = |key, values: [&str; 2]| values.iter().any(|value| self.keys.is(key, value));
        let report_keys: &[&str] = match self.is_v4 {
            true if is("review_kind", ["acceptance", "rejection"]) => &["references"],
            true => &["subject_ref"],
            false if is("subject_type", ["role_switch", "code_change"]) => &["report_id"],
            false => &["report_id", "subject_id", "subject_ref"],
        };
        let task_keys = ["task_id", "subject_task", "subject_ref", "subject_id"];
        let review = |(report_id, task_id)| Review {
            review_id: self.stem().into(),
            report_id,
            task_id,
            source: self.path.into(),
        };
        self.pairs(report_keys, &task_keys).into_iter().map(review).collect()
    }

    pub fn evals(&self) -> Vec<Eval> {
        let eval = |(report_id, task_id)| Eval {
            eval_id: self.stem().into(),
            review_id: None,
            report_id,
            task_id,
            source: self.path.into(),
        };
        let pairs = self.pairs(&["source_report"], &["main_task_id", "source_task_id"]);
        pairs.into_iter().map(eval).collect()
    }

    /// Pairs each report with the first task, and each further task with the first report, so that
    /// the diagnostic sees every value when the front-matter keys disagree.
    fn pairs(&self, report_keys: &[&str], task_keys: &[&str]) -> Vec<Pair> {
        let (reports, tasks) =
            (self.ids(Kind::Report, report_keys), self.ids(Kind::Task, task_keys));
        let indexes = (0..reports.len().max(1)).map(|at| (at, 0));
        let mut pairs: Vec<Pair> = (indexes.chain((1..tasks.len()).map(|at| (0, at))))
            .map(|(report, task)| (reports.get(report).cloned(), tasks.get(task).cloned()))
            .collect();
        pairs.dedup();
        pairs
    }
}

/// A report id and a task id.
type Pair = (Option<String>, Option<String>);

/// FCoP ignores a transition into `active` that has no attempt, or that no FCoP tool makes.
fn attempt_begun_by<'a>(transition: &'a Node) -> Option<&'a str> {
    const MOVES: [(&str, &str); 3] =
        [("inbox", "claim_task"), ("review", "reject_task"), ("done", "reopen_task")];
    let fits = |key, value| transition.text(key).is_none() || transition.is(key, value);
    let begins = transition.is("to", "active")
        && MOVES.iter().any(|(from, tool)| fits("from", from) && fits("tool", tool));
    begins.then(|| transition.text("attempt_id"))?
}

/// Returns the SHA-256 of the file as it is, and as UTF-8 with LF, the only form that FCoP 4 writes
/// or pins. A report therefore counts as unchanged when only its encoding or line endings changed.
fn digests(bytes: &[u8], text: &str) -> Vec<String> {
    let mut written = Cow::from(front_matter::without_lead(text));
    if written.contains('\r') {
        written = written.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    let resaved = Some(written.as_bytes()).filter(|form| *form != bytes);
    [bytes].into_iter().chain(resaved).map(|form| hex(&Sha256::digest(form))).collect()
}

fn hex(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])).collect()
}
