from results.runs import TALKS, bundle_of, case_about

from xgr_suite.results.coverage import coverage_lines, measure, shortfall


def gaps(*cases):
    [process] = measure(bundle_of(cases)).processes
    return [goal.gap for goal in process.missed]


def test_each_outcome_is_a_goal_and_two_cases_can_meet_them_all(bundle):
    granted, refused = (case_about(bundle(name), "loan") for name in ("green", "red"))
    assert gaps(granted) == [
        "apply: its join to grant when valid was never given up",
        "income was never invalid",
        "income: `[salary] >= 1000` was never false",
    ]
    assert gaps(refused) == [
        "apply: its join to grant when valid was never met",
        "income was never valid",
        "income: `[salary] >= 1000` was never true",
        "grant never ran",
    ]
    both = measure(bundle_of([granted, refused]))
    assert both.cells == ["4/4", "2/2", "2/2", "2/2", "100%"]
    assert shortfall(both, 100) == ""


def test_a_join_that_takes_any_outcome_need_not_be_given_up(bundle):
    case = case_about(bundle("green"), "loan")
    [graph] = case.graphs.values()
    graph.steps["apply"].on_valid.join.sources[0].when = "any"
    assert str(measure(bundle_of([case])).kinds["joins"]) == "1/1"


def test_a_valid_receipt_alone_proves_its_rules_true(bundle):
    case = case_about(bundle("green"), "loan")
    with_verdicts = gaps(case)
    for step in case.sessions[0].steps:
        step.rules = []
    assert gaps(case) == with_verdicts


def test_the_percentage_is_rounded_down(bundle):
    coverage = measure(bundle("green"))
    assert coverage.percent <= 100 * coverage.covered / coverage.total < coverage.percent + 0.1
    assert f"{coverage.percent:g}%, under the required 99%" in shortfall(coverage, 99)


def test_a_run_with_no_process_meets_no_threshold():
    coverage = measure(bundle_of(TALKS))
    assert shortfall(coverage, 1)
    assert "No process ran" in str(next(coverage_lines(coverage)))
