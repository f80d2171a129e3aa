import pytest
from results.runs import bundle_of, case_about, talk

from xgr_suite.checks.verdicts import Check
from xgr_suite.results.comparison import compare
from xgr_suite.results.comparison_lines import sides
from xgr_suite.results.differences import Difference, differences
from xgr_suite.results.model import Problem
from xgr_suite.results.pairing import Renaming, case_partners


def compared(*runs):
    bundles = [bundle_of(run) if isinstance(run, list) else run for run in runs]
    return compare([(f"run {number}", bundle) for number, bundle in enumerate(bundles)])


def told(found):
    return [(d.subject, d.before, d.after) for d in found]


def test_new_addresses_session_ids_and_hashes_are_no_difference(bundle):
    old, new = bundle("green"), bundle("redeployed")
    was, now = (case_about(run, "confirm").sessions[1].steps[0] for run in (old, new))
    assert all(was.input[key] != now.input[key] for key in ("shop", "depot", "depotSession"))
    assert was.tx_hash != now.tx_hash
    comparison = compared(old, new)
    assert (comparison.candidates[0].cases, comparison.has_changes) == ([], False)


def test_paying_someone_else_is_a_difference_even_after_a_redeployment(bundle):
    old, new = (case_about(bundle(name), "confirm") for name in ("green", "redeployed"))
    payload = new.sessions[1].steps[0].input
    payload["shop"] = payload["depot"]
    assert [d.subject for d in differences(old, new).behaviour] == [
        "order: place_order #1 input shop"
    ]


def test_a_renamed_address_is_known_inside_text_and_words(bundle):
    cases = [case_about(bundle(name), "confirm") for name in ("green", "redeployed")]
    was, now = (case.addresses["$actor.address:shop"][2:] for case in cases)
    same = Renaming(*cases).same
    assert same(f"/users/0x{was}?session=1", f"/users/0x{now.upper()}?session=2")
    assert same(f"0x{was:0>64}", f"0x{now:0>64}")
    assert same(5, "5")
    assert not any([same(1.5, 2.5), same("LAMP-1", "LAMP-2"), same(1, 3), same(True, 1)])


def test_an_edited_expectation_is_told_apart_from_changed_behaviour(bundle):
    comparison = compared(bundle("green"), bundle("red"))
    expense, loan, order, still_passing = comparison.candidates[0].cases
    assert comparison.regressions == 3
    assert told(expense.expectations) == [
        ("change in balance of employee", f'"{120 * 10**18}"', f'"{121 * 10**18}"')
    ]
    assert expense.behaviour == expense.costs == []
    assert ("loan: income #1", "valid", "invalid") in told(loan.behaviour)
    # The checks that the failed wait skipped are still in the test.
    assert loan.expectations == order.expectations == []
    assert "gas" in [cost.measure for cost in loan.costs if cost.after < cost.before]
    assert [d.subject for d in order.behaviour[:2]] == [
        "warehouse: open_desk #1 input stock",
        "warehouse: reserve #1",
    ]
    assert still_passing.change == "changed"
    assert told(still_passing.behaviour) == [("warehouse: open_desk #1 input stock", "10", "9")]


@pytest.mark.parametrize(("delay", "measures"), [(2, []), (60, ["process time"])])
def test_a_process_that_takes_longer_by_more_than_a_tick_costs_more(bundle, delay, measures):
    old, new = (case_about(bundle("green"), "loan") for _ in range(2))
    new.sessions[0].steps[1].updated += delay
    assert [cost.measure for cost in differences(old, new).costs] == measures


def test_the_way_back_is_a_fix(bundle):
    [candidate] = compared(bundle("red"), bundle("green")).candidates
    assert candidate.counts == {"fixed": 3, "changed": 1}


def test_checks_with_one_label_pair_by_what_they_expect(bundle):
    old, new = (case_about(bundle("green"), "loan") for _ in range(2))
    checks = [
        Check(label="n", status="passed", kind="state", expected=n, actual=n) for n in (1, 2, 3)
    ]
    old.checks, new.checks = checks, checks[1:]
    found = differences(old, new)
    assert (told(found.expectations), found.behaviour) == ([("n", "1", "absent")], [])


def test_a_step_that_is_gone_has_not_changed_what_is_expected_of_it(bundle):
    old, new = (case_about(bundle("green"), "loan") for _ in range(2))
    new.checks = [new.checks[0].model_copy(update={"status": "failed", "actual": False})]
    assert differences(old, new).expectations == []
    new.checks = old.checks[:1]
    assert told(differences(old, new).expectations) == [("loan: grant #1 valid", "true", "absent")]


def test_a_failing_case_regresses_only_if_more_of_it_fails(bundle):
    old, new = bundle("red"), bundle("red")
    assert compared(old, new).regressions == 0
    new.cases[0].checks[0].status = "failed"
    assert compared(old, new).regressions == 1


def test_a_case_that_can_no_longer_be_run_is_a_regression():
    broken = talk("a", "error").model_copy(update={"error": Problem(message="no mock")})
    [case] = compared([talk("a", "passed")], [broken]).candidates[0].cases
    assert (case.change, case.cause, case.expectations) == ("regressed", "no mock", [])


def test_cases_pair_by_id_or_title_and_twins_pair_in_order():
    def rows(*names):
        return [talk(title, "passed").model_copy(update={"id": id_}) for id_, title in names]

    olds = rows(("1", "twin"), ("2", "twin"), ("3", "old title"), ("4", "moved"), ("5", "gone"))
    news = rows(("9", "moved"), ("7", "twin"), ("8", "twin"), ("3", "new title"), ("6", "new"))
    assert case_partners(olds, news) == {0: 3, 1: 0, 2: 1, 3: 2}
    comparison = compared(olds, news)
    changes = [(case.change, case.title) for case in comparison.candidates[0].cases]
    assert (changes, comparison.regressions) == ([("missing", "gone"), ("added", "new")], 0)


@pytest.mark.parametrize(
    ("statuses", "is_flaky", "keeps_failing"),
    [
        ("passed passed passed", False, False),
        ("passed passed failed", False, False),
        ("passed failed passed", True, False),
        ("passed failed error", False, True),
        ("failed failed passed", False, False),
        ("passed skipped passed", False, False),
        ("- failed - failed", False, True),
    ],
)
def test_histories(statuses, is_flaky, keeps_failing):
    found = compared(*([] if s == "-" else [talk("a", s)] for s in statuses.split()))
    assert (bool(found.flaky), bool(found.repeatedly_failing)) == (is_flaky, keeps_failing)


def test_a_row_whose_repeats_disagree_is_flaky():
    found = compared([talk("a", "passed")], [talk("a", "passed", "failed")])
    assert [history.statuses for history in found.flaky] == [["passed", "failed"]]


def test_an_agents_wording_tools_and_latency_are_told_apart():
    def change(**now):
        [candidate] = compared([talk("a", "passed")], [talk("a", "passed", **now)]).candidates
        return [(case.change, list(case.groups)) for case in candidate.cases]

    assert change(ms=130) == []
    assert change(ms=400) == [("unchanged", ["cost"])]
    assert change(reply="It ships now.") == [("reworded", ["wording"])]
    assert change(tool="cancel_order") == [("changed", ["behaviour"])]


def test_real_conversations_tell_an_edited_check_from_a_dialog_that_broke_off(bundle):
    cut_short, stricter = compared(bundle("desk"), bundle("desk_edited")).candidates[0].cases[:2]
    assert (cut_short.expectations, told(cut_short.behaviour)[0]) == ([], ("turns", "3", "1"))
    assert (told(stricter.expectations), stricter.behaviour) == ([("words", "<= 20", "<= 5")], [])


def test_long_values_are_shown_where_they_part():
    before, after = ("x" * 500 + word + "y" * 500 for word in ("cat", "dog"))
    was, now = sides(Difference(subject="reply", before=before, after=after))
    assert "cat" in was and "dog" in now
