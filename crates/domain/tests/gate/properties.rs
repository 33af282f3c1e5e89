//! Random runs, tasks and approvals.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tallybook_domain::gate::{
    Approval, ApprovalRule, CheckResult, FinishedRun, GateCode, Override, RunHistory,
};
use tallybook_domain::stage::Stage;
use tallybook_domain::test_results::{TestCounts, TestResults};

use crate::{Case, all_codes, codes};

/// Runs in the order of their starts.
fn runs() -> impl Strategy<Value = Vec<FinishedRun>> {
    let counts = (0..4u64, select(vec![0, 0, 0, 1]), 0..2u64);
    let counts =
        counts.prop_map(|(passed, failed, skipped)| TestCounts { passed, failed, skipped });
    let run = (select(vec![0, 0, 0, 0, 1, 126, 127, 137]), prop::option::of(counts));
    prop::collection::vec(run, 0..8).prop_map(|runs| {
        let finished = |(order, (exit_code, counts))| FinishedRun {
            order,
            exit_code,
            signalled: exit_code == 137,
            tests: TestResults { counts, ..TestResults::default() },
            ..FinishedRun::default()
        };
        (0..).zip(runs).map(finished).collect()
    })
}

fn is_pass(run: &FinishedRun) -> bool {
    run.exit_code == 0 && run.tests.counts.is_none_or(|it| it.passed > 0 && it.failed == 0)
}

/// Whether the run failed in a way that speaks against the files.
fn is_failure(run: &FinishedRun) -> bool {
    match (run.exit_code, run.tests.counts) {
        (0, Some(counts)) => counts.failed > 0,
        (1, counts) => counts.is_none_or(|it| it.passed + it.failed > 0),
        _ => false,
    }
}

fn history<'a>(runs: impl IntoIterator<Item = &'a FinishedRun>) -> RunHistory {
    let mut history = RunHistory::default();
    runs.into_iter().for_each(|run| history.record(run.clone()));
    history
}

fn with_runs(code: GateCode, runs: &[FinishedRun]) -> Case {
    let mut case = Case::of(code);
    for evidence in case.facts.checks.values_mut() {
        (evidence.runs, evidence.baseline) = (history(runs), None);
    }
    case
}

/// An approval that names every finding of `case`.
fn overriding(case: &Case) -> Approval {
    let overrides = case.verdict().findings.iter().map(Override::from).collect();
    Approval { tree: case.facts.tree.clone(), covers: true, overrides, ..Approval::default() }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_check_stands_only_on_a_last_pass_and_three_after_any_failure(runs in runs()) {
        let passes_since = |failure: usize| runs[failure..].iter().filter(|it| is_pass(it)).count();
        let expected = runs.last().is_some_and(is_pass)
            && runs.iter().rposition(is_failure).is_none_or(|failure| passes_since(failure) >= 3);
        prop_assert_eq!(with_runs(GateCode::CheckFailed, &runs).verdict().passed, expected);
    }

    #[test]
    fn the_order_in_which_runs_end_hides_no_failure(
        (runs, ended) in runs().prop_flat_map(|it| (Just(it.clone()), Just(it).prop_shuffle())),
    ) {
        let history = history(&ended);
        prop_assert_eq!(history.latest.as_ref(), runs.last());
        prop_assert_eq!(history.failures, runs.iter().filter(|it| is_failure(it)).count() as u64);
    }

    #[test]
    fn with_no_override_a_pass_needs_the_check_the_task_and_the_approval(
        runs in runs(),
        stage in select(Stage::NAMES.to_vec()),
        rule in select(vec![ApprovalRule::None, ApprovalRule::Agent, ApprovalRule::Person]),
        (covers, by_person) in any::<(bool, bool)>(),
    ) {
        let mut case = with_runs(GateCode::ApprovalMissing, &runs);
        (case.requirements.approval, case.facts.tasks[0].stage) = (rule, stage.parse().unwrap());
        case.facts.approvals[0].covers = covers;
        case.facts.approvals[0].agent_id.take_if(|_| by_person);
        let expected = with_runs(GateCode::CheckFailed, &runs).verdict().passed
            && matches!(stage, "done" | "archive")
            && covers
            && (by_person || rule != ApprovalRule::Person);
        let verdict = case.verdict();
        prop_assert_eq!(verdict.passed, expected);
        prop_assert_eq!(verdict.checks[0].result == CheckResult::Passed, runs.last().is_some_and(is_pass));
    }

    #[test]
    fn an_override_is_a_persons_and_only_a_doubts_outlives_the_tree(
        code in select(all_codes()),
        runs in runs(),
    ) {
        use GateCode::*;
        let case = with_runs(code, &runs);
        let with = |approval| {
            let mut case = case.clone();
            case.facts.approvals.push(approval);
            case.verdict()
        };
        let mut found = codes(&case.verdict());
        found.retain(|it| !matches!(it, NothingToProve | ApprovalMissing | ChangedAfterApproval));
        let overridden = with(overriding(&case));
        // An override arrives in a receipt, so none can make up for the lack of a trusted one.
        if matches!(code, ReceiptUntrusted | ReceiptStale) {
            prop_assert_eq!(codes(&overridden), [code]);
            return Ok(());
        }
        prop_assert!(overridden.passed);
        prop_assert_eq!(overridden.overridden.len(), found.len());

        let by_agent = with(Approval { agent_id: Some("reviewer".into()), ..overriding(&case) });
        prop_assert!(by_agent.overridden.is_empty());
        let edited = with(Approval { tree: "other".into(), covers: false, ..overriding(&case) });
        prop_assert!(edited.overridden.is_empty());
        found.retain(|code| !code.is_doubt());
        prop_assert_eq!(codes(&with(Approval { tree: "other".into(), ..overriding(&case) })), found);
    }
}
