import pytest
from results.runs import TALKS, bundle_of, talk

from xgr_suite.errors import BadInputError
from xgr_suite.results.analysis import CaseFilter, analyze, tally
from xgr_suite.results.analysis_lines import analysis_lines


def test_a_green_run_has_no_findings(bundle):
    analysis = analyze(bundle("green"))
    assert (analysis.findings, analysis.agents) == ([], None)
    assert analysis.checks == {"passed": 18}
    assert [row.cause for row in analysis.cases] == [""] * 4


def test_the_most_frequent_finding_comes_first_and_counts_a_case_once(bundle):
    expense, loan, *_ = bundle("red").cases
    loan.checks *= 2
    findings = analyze(bundle_of([expense, loan, loan])).findings
    assert [(f.category, f.label, f.cases) for f in findings] == [
        ("timeline", "loan: grant #1 valid", [2, 3]),
        ("state", "change in balance of employee", [1]),
    ]


def test_a_case_that_could_not_be_run_is_a_finding(bundle):
    finding = analyze(bundle("odd")).findings[0]
    assert (finding.category, finding.status, finding.cases) == ("error", "error", [1])


@pytest.mark.parametrize(
    ("only", "positions"),
    [
        ({"status": "problems"}, [1, 2, 3]),
        ({"status": "passed"}, [4]),
        ({"status": "pending"}, []),
        ({"category": "timeline"}, [2, 3]),
        ({"category": "timeline", "finding": "GRANT"}, [2]),
        ({"search": "warehouse cancel"}, [3, 4]),
        ({"search": "salary = 900"}, [2]),
    ],
)
def test_filters(bundle, only, positions):
    assert [row.position for row in analyze(bundle("red"), CaseFilter(**only)).cases] == positions


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ({"status": "faild"}, "Did you mean 'failed'"),
        ({"category": "timelines"}, "Did you mean 'timeline'"),
        ({"search": "zebra"}, "none of the 4 cases matches"),
    ],
)
def test_a_mistaken_filter_is_bad_input(bundle, only, message):
    with pytest.raises(BadInputError, match=message):
        analyze(bundle("red"), CaseFilter(**only))


def test_conversations_add_latency_tools_intents_and_flaky_rows():
    run = bundle_of(TALKS)
    analysis = analyze(run)
    agents = analysis.agents
    assert (
        agents.summary
        == "helpdesk: 6 conversations, 6 turns; median 300ms, p95 900ms, slowest 900ms"
    )
    assert [(t.name, t.calls, t.errors) for t in agents.tools] == [
        ("find_order", 5, 0),
        ("cancel_order", 1, 1),
    ]
    assert agents.intents == {"delivery": {"passed": 1, "failed": 2}}
    assert [(row.title, row.passed, row.attempts) for row in agents.flaky] == [("wobbly", 2, 3)]
    assert [row.title for row in analyze(run, CaseFilter(search="cancel_order")).cases] == ["lost"]
    assert "(0/1 checks; 1 turn; flaky)" in "".join(map(str, analysis_lines(run, analysis, 5)))


def test_a_run_that_passed_by_its_pass_rate_says_so(bundle):
    run = bundle("desk_edited")
    assert "required" not in tally(run)
    assert tally(bundle_of(run.cases, min_pass_rate=50)).endswith(
        "50% of rows passed, 50% required"
    )


def test_a_turn_with_no_reply_has_no_latency():
    row = talk("down", "failed")
    row.conversation.attempts[0].turns[0].error = "timed out"
    assert analyze(bundle_of([row])).agents.latency is None
