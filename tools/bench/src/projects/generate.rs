//! FCoP projects with the keys, transitions and pins that the `fcop` library writes.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::Result;

/// Tasks take these stages in rotation, so most of a project is finished work.
const STAGES: [usize; 10] = [0, 1, 2, 3, 3, 3, 4, 4, 4, 4];
/// Each stage, with the tool that moves a task into it.
const LIFECYCLE: [(&str, &str); 5] = [
    ("inbox", "create_task"),
    ("active", "claim_task"),
    ("review", "submit_task"),
    ("done", "approve_task"),
    ("archive", "archive_task"),
];
const SUBMITTED: usize = 2;
const APPROVED: usize = 3;
const AT: &str = "'2027-01-05T09:30:00.123456+00:00'";
const WORKSPACE: &str = "urn:uuid:00000000-0000-4000-8000-000000000000";
const SENTENCE: &str = "The export drops its last row when the file ends without a line break. ";

#[derive(Clone, Copy, PartialEq)]
pub enum Generation {
    Three,
    Four,
}

#[derive(Default)]
pub struct Counts {
    pub tasks: usize,
    pub reports: usize,
    pub documents: usize,
}

impl Generation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Three => "3.x",
            Self::Four => "4.0",
        }
    }

    /// Writes whole tasks, each with its report and review, until there are `enough`.
    pub fn write(self, project: &Path, enough: impl Fn(&Counts) -> bool) -> Result<Counts> {
        let root = project.join("fcop");
        let stages = LIFECYCLE.map(|(stage, _)| format!("_lifecycle/{stage}"));
        for folder in stages.iter().map(String::as_str).chain([
            "reports",
            "reviews",
            "issues",
            "operations",
            "cold",
        ]) {
            fs::create_dir_all(root.join(folder))?;
        }
        let settings = match self {
            Self::Three => serde_json::json!({
                "mode": "custom", "team": "bench", "leader": "PM", "roles": ["PM", "DEV"],
            }),
            Self::Four => serde_json::json!({
                "protocol": "fcop", "protocol_version": "4.0", "workspace_id": WORKSPACE,
                "encoding": {"name": "fcop-filesystem", "version": "4.0"}, "profiles": [],
            }),
        };
        fs::write(root.join("fcop.json"), settings.to_string())?;
        let mut counts = Counts::default();
        while !enough(&counts) {
            let stage = STAGES[counts.tasks % STAGES.len()];
            let [task, report, review] = match self {
                Self::Three => generation_3(counts.tasks, stage),
                Self::Four => generation_4(counts.tasks, stage),
            };
            let files = [
                (0, &*stages[stage], task),
                (SUBMITTED, "reports", report),
                (APPROVED, "reviews", review),
            ];
            for (_, folder, (id, text)) in files.into_iter().filter(|file| file.0 <= stage) {
                fs::write(root.join(folder).join(id + ".md"), text)?;
                counts.documents += 1;
            }
            counts.tasks += 1;
            counts.reports += usize::from(stage >= SUBMITTED);
        }
        Ok(counts)
    }
}

/// The id and the text of a task, its report and its review.
type Documents = [(String, String); 3];

fn generation_3(number: usize, stage: usize) -> Documents {
    let day = number / 500;
    let (year, month, day) = (2020 + day / 336, day / 28 % 12 + 1, day % 28 + 1);
    let serial = format!("{year}{month:02}{day:02}-{:03}", number % 500 + 1);
    let task = format!(
        "version: 1\nsender: PM\nrecipient: DEV\npriority: P2\nthread_key: export-{}\n\
         subject: Mend export {number}\n{}",
        number / 8,
        transitions(stage, Default::default()),
    );
    let report = format!(
        "version: 1\nsender: DEV\nrecipient: PM\npriority: P2\nref_task: TASK-{serial}\n\
         references:\n- TASK-{serial}\nstatus: done\n"
    );
    let review = format!(
        "version: 1\nreview_id: REVIEW-{serial}\nsubject_type: report\n\
         subject_ref: REPORT-{serial}\nreviewer_role: PM\ndecision: approved\ndecided_at: {AT}\n"
    );
    [
        (format!("TASK-{serial}-PM-to-DEV"), document(&task)),
        (format!("REPORT-{serial}-DEV-to-PM"), document(&report)),
        (format!("REVIEW-{serial}-PM-on-export"), document(&review)),
    ]
}

fn generation_4(number: usize, stage: usize) -> Documents {
    let id = |kind: &str| format!("{kind}-{}", &digest(&format!("{kind}{number}"))[..32]);
    let [task_id, report_id, review_id] = ["TASK", "REPORT", "REVIEW"].map(id);
    let attempt = format!("attempt_id: urn:uuid:{number:08x}-0000-4000-8000-000000000001\n");
    let envelope = |kind: &str, keys: &str| {
        document(&format!(
            "version: 4\ntype: {kind}\n{}_id: {}\nworkspace_id: {WORKSPACE}\nsender: PM\n\
             recipient: DEV\ncreated_at: {AT}\n{keys}",
            kind.to_lowercase(),
            id(kind),
        ))
    };
    let about = format!("subject_ref: {task_id}\n{attempt}");
    let report =
        envelope("REPORT", &format!("{about}report_kind: final\nresult: done\nreferences: []\n"));
    let review = envelope(
        "REVIEW",
        &format!(
            "{about}review_kind: acceptance\ndecision: approved\nreferences:\n- {report_id}\n"
        ),
    );
    let (report_pin, review_pin) = (digest(&report), digest(&review));
    let authority =
        format!("  authorization_digest: {review_pin}\n  authorization_ref: {review_id}\n");
    let extras = [
        String::new(),
        format!("  {attempt}"),
        format!("  evidence_digest:\n  - {report_pin}\n  evidence_ref:\n  - {report_id}\n"),
        format!(
            "{authority}  evidence_digest:\n  - {report_pin}\n  - {review_pin}\n  \
             evidence_ref:\n  - {report_id}\n  - {review_id}\n"
        ),
        format!("  {attempt}{authority}"),
    ];
    let task = format!(
        "subject: Mend export {number}\npriority: P2\nparent: null\nbranch_of: null\n\
         references: []\noperation_id: export-{number}\noperation_kind: create_task\n\
         normalized_request_digest: {}\n{}",
        digest(&task_id),
        transitions(stage, extras),
    );
    [(task_id, envelope("TASK", &task)), (report_id, report), (review_id, review)]
}

/// Every move up to `stage`, each with its further keys.
fn transitions(stage: usize, extras: [String; 5]) -> String {
    let (mut text, mut from) = (String::from("transitions:\n"), "null");
    for ((to, tool), extra) in LIFECYCLE[..=stage].iter().zip(extras) {
        text +=
            &format!("- at: {AT}\n  from: {from}\n  to: {to}\n  by: PM\n  tool: {tool}\n{extra}");
        from = to;
    }
    text
}

fn document(keys: &str) -> String {
    format!("---\nprotocol: fcop\n{keys}---\n\n{}\n", SENTENCE.repeat(14))
}

fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
