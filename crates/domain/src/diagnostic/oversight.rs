//! The edges from a task's current report to its review, and from that review to an EVAL.

use super::current_report::ReportChoice;
use super::evidence::{CurrentReport, RecordKind};
use super::keys::{CaselessId, Groups};
use super::outcome::{Edge, EdgeKind, Finding, Source};
use super::ownership::Owners;
use super::reason::Reason;
use super::records::{Eval, Review};

pub(super) struct ReviewEdges<'a> {
    owners: &'a Owners<'a>,
    reviews_by_id: Groups<CaselessId<'a>, &'a Review>,
    reviews_by_report: Groups<usize, &'a Review>,
    evals_by_review: Groups<CaselessId<'a>, &'a Eval>,
    evals_by_report: Groups<usize, &'a Eval>,
    evals_by_task: Groups<usize, &'a Eval>,
}

impl<'a> ReviewEdges<'a> {
    pub fn new(owners: &'a Owners<'a>) -> Self {
        let (reviews, evals) = (&owners.evidence.reviews, &owners.evidence.evals);
        let report = |id: &Option<String>| owners.reports.find_one(id.as_deref()?);
        Self {
            owners,
            reviews_by_id: Groups::new(reviews, |it| Some(CaselessId(&it.review_id))),
            reviews_by_report: Groups::new(reviews, |it| report(&it.report_id)),
            evals_by_review: Groups::new(evals, |it| it.review_id.as_deref().map(CaselessId)),
            evals_by_report: Groups::new(evals, |it| report(&it.report_id)),
            evals_by_task: Groups::new(evals, |it| owners.tasks.find_one(it.task_id.as_deref()?)),
        }
    }

    pub fn is_reviewed(&self, report: usize) -> bool {
        self.reviews_by_report.get(Some(report)).next().is_some()
    }

    pub fn edges(&self, at: usize, choice: &ReportChoice) -> [Edge; 2] {
        let anchored = self.owners.evidence.current_report == CurrentReport::Anchored;
        let (report, unanchored) = match *choice {
            ReportChoice::Best(_) if anchored => (None, true),
            ReportChoice::Best(report) | ReportChoice::Current(report) => (Some(report), false),
            ReportChoice::None | ReportChoice::Rivals(_) => (None, false),
        };
        [
            Edge::new(EdgeKind::ReportToReview, self.review(at, report, unanchored)),
            Edge::new(EdgeKind::EvalToReview, self.eval(at, report)),
        ]
    }

    fn review(&self, at: usize, report: Option<usize>, unanchored: bool) -> Finding {
        let task = self.owners.tasks.all[at];
        let mut reviews = self.reviews_by_report.get(report);
        let dispute = |review: &Review| self.other_task(at, &review.task_id, &review.source);
        if let Some(other) = reviews.clone().find_map(dispute) {
            return Reason::ReviewTaskMismatch.citing([task.id_source(), other]);
        }
        if let Some(review) = reviews.next() {
            let source = Source::new(&review.source, "review_id", &review.review_id);
            return Reason::ReportReviewStableKeyMatch.citing([source]);
        }
        match report {
            _ if !self.owners.evidence.keeps(RecordKind::Reviews) => {
                Reason::NotRecordedBySource.without_sources()
            }
            None if unanchored => Reason::CurrentReportNotAnchored
                .citing([Source::absent(&task.source, "current_final_report_id")]),
            None => Reason::ReportNotAvailable.without_sources(),
            Some(report) if task.stage.is_submitted() => {
                Reason::ReviewNotFound.citing([self.owners.reports.all[report].id_source()])
            }
            Some(_) => Reason::ReviewNotYetRequired.without_sources(),
        }
    }

    fn eval(&self, at: usize, report: Option<usize>) -> Finding {
        let evidence = self.owners.evidence;
        if !evidence.keeps(RecordKind::Evals) {
            return Reason::NotRecordedBySource.without_sources();
        }
        let task = self.owners.tasks.all[at];
        let mut of_reviews = (self.reviews_by_report.get(report))
            .flat_map(|review| self.evals_by_review.get(Some(CaselessId(&review.review_id))));
        let of_report = self.evals_by_report.get(report);
        let of_task = self.evals_by_task.get(Some(at));

        let mut of_this_work = of_reviews.clone().chain(of_report.clone());
        if let Some(other) =
            of_this_work.find_map(|it| self.other_task(at, &it.task_id, &it.source))
        {
            return Reason::EvalTaskMismatch.citing([task.id_source(), other]);
        }
        if let Some(sides) = of_task.clone().find_map(|eval| self.review_of_other_task(at, eval)) {
            return Reason::EvalTaskMismatch.citing(sides);
        }
        let cite = |eval: &Eval| [Source::new(&eval.source, "eval_id", &eval.eval_id)];
        if let Some(eval) = of_reviews.next() {
            return Reason::EvalReviewStableKeyMatch.citing(cite(eval));
        }
        // An EVAL that names a review of an earlier report says nothing of the current one.
        if let Some(eval) = of_report.chain(of_task).find(|it| self.reviews(it).next().is_none()) {
            return Reason::EvalNamesNoReview.citing(cite(eval));
        }
        let needs_eval =
            |role: &&str| evidence.eval_roles.iter().any(|it| CaselessId(it) == CaselessId(role));
        match task.role.as_deref().filter(needs_eval) {
            Some(role) if task.stage.is_finished() => {
                Reason::EvalNotFound.citing([Source::new(&task.source, "role", role)])
            }
            _ => Reason::EvalNotPresent.without_sources(),
        }
    }

    fn reviews(&self, eval: &'a Eval) -> impl Iterator<Item = &'a Review> {
        self.reviews_by_id.get(eval.review_id.as_deref().map(CaselessId))
    }

    /// Returns the two facts that disagree, if an EVAL of this task names a review of another task.
    fn review_of_other_task(&self, at: usize, eval: &'a Eval) -> Option<[Source; 2]> {
        let other =
            self.reviews(eval).find_map(|it| self.other_task(at, &it.task_id, &it.source))?;
        Some([Source::new(&eval.source, "task_id", eval.task_id.as_ref()?), other])
    }

    fn other_task(&self, at: usize, task_id: &Option<String>, location: &str) -> Option<Source> {
        let other = task_id.as_deref().filter(|id| !self.owners.names(id, at))?;
        Some(Source::new(location, "task_id", other))
    }
}
