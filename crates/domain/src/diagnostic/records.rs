//! The records that evidence is made of.
//!
//! Records refer to each other by string ids, which are compared without regard to ASCII letter
//! case.

use crate::stage::Stage;
use crate::test_results::TestCounts;
use crate::time::Timestamp;

/// Declares a record. The fields after `optional` may be absent from JSON, and are not written when
/// empty.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$required_meta:meta])* $required:ident: $required_type:ty,)*
    } optional {
        $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($(#[$required_meta])* pub $required: $required_type,)*
            $(
                $(#[$optional_meta])*
                #[serde(default, skip_serializing_if = "is_default")]
                pub $optional: $optional_type,
            )*
        }
    };
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

record! {
    /// A piece of work. By default it is in `inbox`.
    pub struct Task {
        /// The id of the task.
        task_id: String,
        /// The task's stage.
        stage: Stage,
    } optional {
        /// The prefix of `task_id` that also names the task, for ids that end in a description.
        short_id: Option<String>,
        /// The role that the task is addressed to.
        role: Option<String>,
        /// The task's revision. It is compared with the attempt's revision only if both are present
        /// and have the same `revision_kind`.
        revision: Option<u64>,
        /// What `revision` counts, where a source has several counters.
        revision_kind: Option<String>,
        /// The current attempt. It may be omitted if the task has only one attempt, or only one
        /// that was not abandoned.
        current_attempt_id: Option<String>,
        /// The current report, under [`CurrentReport::Anchored`](super::CurrentReport::Anchored).
        current_final_report_id: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
        /// The task's title. It is only displayed, and is no part of a diagnosis.
        title: Option<String>,
    }
}

impl Default for Task {
    fn default() -> Self {
        Self {
            task_id: String::new(),
            stage: Stage::Inbox,
            short_id: None,
            role: None,
            revision: None,
            revision_kind: None,
            current_attempt_id: None,
            current_final_report_id: None,
            source: String::new(),
            title: None,
        }
    }
}

record! {
    /// One try at a task. Include earlier attempts too if you include their reports.
    #[derive(Default)]
    pub struct Attempt {
        /// The id of the attempt.
        attempt_id: String,
        /// The id of the task.
        task_id: String,
    } optional {
        /// The id of the session.
        session_id: Option<String>,
        /// The id of the lease.
        lease_id: Option<String>,
        /// Whether the attempt was given up. An abandoned attempt is not chosen as current over
        /// another.
        abandoned: bool,
        /// The revision of the task that the attempt set out to do.
        revision: Option<u64>,
        /// What `revision` counts, where a source has several counters.
        revision_kind: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// The right of one session to work on an attempt.
    #[derive(Default)]
    pub struct Lease {
        /// The id of the lease.
        lease_id: String,
        /// The id of the attempt.
        attempt_id: String,
    } optional {
        /// The id of the task.
        task_id: Option<String>,
        /// The id of the session.
        session_id: Option<String>,
        /// When the lease expires. The time matters only while the task is active.
        expires_at: Option<Timestamp>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// A sign that a session ran, such as the session's record or one of its runtime events.
    ///
    /// An execution belongs to the attempt in `attempt_id`. Without that field, it belongs to every
    /// attempt of its session.
    #[derive(Default)]
    pub struct Execution {
        /// The id of the session.
        session_id: String,
    } optional {
        /// The id of the attempt.
        attempt_id: Option<String>,
        /// The id of the task.
        task_id: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// Something that a verified session did. Leave out actions whose session claim was invalid.
    ///
    /// An action belongs to the attempt in `attempt_id`. Without that field, it belongs to every
    /// attempt of its session. If several actions differ only in `source`, one of them is enough.
    #[derive(Default)]
    pub struct Action {} optional {
        /// The id of the attempt.
        attempt_id: Option<String>,
        /// The id of the session.
        session_id: Option<String>,
        /// The id of the task.
        task_id: Option<String>,
        /// Whether only the agent says that the action happened.
        self_reported: bool,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// An agent's account of its work.
    #[derive(Default)]
    pub struct Report {
        /// The id of the report.
        report_id: String,
    } optional {
        /// The prefix of `report_id` that also names the report, for ids that end in a description.
        short_id: Option<String>,
        /// The task that the report itself names as its owner.
        task_id: Option<String>,
        /// The name of the field that states the task in your source, if it is not `task_id`.
        task_key: Option<String>,
        /// Every further statement of who owns the report.
        also_stated: Vec<Ownership>,
        /// The tasks that the report mentions as context.
        cites: Vec<String>,
        /// The id of the attempt.
        attempt_id: Option<String>,
        /// Whether this is a progress report, which is never the current report.
        progress: bool,
        /// Whether the report arrived after its author had lost the lease.
        late: bool,
        /// Whether the report says that the work is done, as opposed to blocked or failed.
        done: bool,
        /// The fingerprint of the reported files, if they were read.
        tree: Option<String>,
        /// The earlier reports that this report replaces.
        replaces: Vec<String>,
        /// The digests of the report's content, one for each encoding that counts as unchanged.
        digests: Vec<String>,
        /// The report's file, if it has one. The path is displayed when `source` is empty.
        path: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// A command that must be run on the files that a task's report covers.
    #[derive(Default)]
    pub struct Check {
        /// The id of the task.
        task_id: String,
        /// The command, as it is shown.
        check: String,
    } optional {
        /// The latest observed run of exactly that command.
        run: Option<CheckRun>,
    }
}

record! {
    /// A run of a check, with fingerprints of the files where they could be read.
    #[derive(Default)]
    pub struct CheckRun {} optional {
        /// The attempt in which the check ran. A run in an attempt other than the current one does
        /// not count.
        attempt_id: Option<String>,
        /// The exit status, or `None` if the end of the run was never recorded.
        exit_code: Option<i64>,
        /// Whether the run is known to have failed, though its exit status is not known.
        failed: bool,
        /// How many tests passed, failed and were skipped, if that is known.
        tests: Option<TestCounts>,
        /// The names of the first tests that failed.
        failed_tests: Vec<String>,
        /// The fingerprint of the files when the run started.
        tree_before: Option<String>,
        /// The fingerprint of the files when the run ended.
        tree_after: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

named_enum! {
    /// Who can state which task a report belongs to.
    #[derive(Default)]
    pub enum Witness {
        /// The report itself.
        #[default]
        Document = "document",
        /// An index of reports, kept apart from them.
        Ledger = "ledger",
        /// The logged action that wrote the report.
        Action = "action",
    }
}

record! {
    /// A statement that a report belongs to a task.
    #[derive(Default)]
    pub struct Ownership {
        /// Who makes the statement.
        by: Witness,
        /// The id of the task.
        task_id: String,
    } optional {
        /// The name of the field that states the task in your source, if it is not `task_id`.
        task_key: Option<String>,
        /// Where the statement can be found. If this is empty, the report's location is displayed.
        source: String,
    }
}

record! {
    /// The digest that a report had when a lifecycle transition relied on it.
    #[derive(Default)]
    pub struct Pin {
        /// The id of the report.
        report_id: String,
        /// The digest of the report's content at that time.
        digest: String,
    } optional {
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// A judgement of a report. Its verdict plays no part in a diagnosis.
    #[derive(Default)]
    pub struct Review {
        /// The id of the review.
        review_id: String,
    } optional {
        /// The id of the report.
        report_id: Option<String>,
        /// The id of the task.
        task_id: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// An observation about a review, a report or a task.
    #[derive(Default)]
    pub struct Eval {
        /// The id of the EVAL.
        eval_id: String,
    } optional {
        /// The id of the review.
        review_id: Option<String>,
        /// The id of the report.
        report_id: Option<String>,
        /// The id of the task.
        task_id: Option<String>,
        /// Where the record can be found, such as an event id or a file. It is only displayed.
        source: String,
    }
}

record! {
    /// Something that could not be read.
    #[derive(Default)]
    #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
    #[cfg_attr(feature = "schemars", schemars(rename = "Unreadable"))]
    pub struct Problem {
        /// The file or other location that could not be read.
        path: String,
        /// The kind of problem, usually the name of a [`ProblemKind`](super::ProblemKind).
        code: String,
        /// A description of the problem, for people.
        message: String,
    } optional {}
}
