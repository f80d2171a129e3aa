"""The scenarios and conversations that the tests of results look at."""

from xgr_suite.checks.conversation_evidence import (
    AgentInfo,
    Conversation,
    ConversationEvidence,
    ToolCall,
    Turn,
)
from xgr_suite.checks.verdicts import Check, worst
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.results.tally import Tally

HOSTILE = "</script><img src=x onerror=alert(1)><!-- ]]> [red]*a* | @all ``` \x1b[2J\uffff"
HUGE = 2**256 - 1

LOAN = """
    title: A loan needs both checks
    bundles:
      loan:
        orchestration:
          id: loan
          structure:
            apply:
              rule: Open
              onValid:
                join:
                  joinid: grant
                  mode: all
                  from: [{node: income, when: valid}, {node: identity}]
                spawns: [income, identity]
            income: {rule: Income}
            identity: {rule: Open}
            grant: {rule: Open}
        rules:
          Open: {rules: ["1 == 1"], onValid: {payload: {salary: 1200}}}
          Income: {payload: {salary: {type: int64}}, rules: ["[salary] >= 1000"]}
    steps:
      - start: loan
      - {expect: loan, steps: {grant: {valid: true}}}
"""

_QUOTED = HOSTILE.encode("unicode_escape").decode()
ODD = f"""
    title: "{_QUOTED}"
    bundles:
      odd:
        orchestration:
          structure:
            count: {{rule: Count, onValid: {{spawns: [count]}}}}
        rules:
          Count:
            payload: {{n: {{type: int64}}, note: {{type: string}}, big: {{type: uint256}}, wide: {{type: int64}}}}
            rules: ["[n] < 300", "[note] != '</script><b>'"]
            onValid: {{payload: {{n: "[n] + 1", note: "[note]", big: "[big]", wide: "[wide]"}}}}
    steps:
      - start: odd
        payload: {{n: 0, note: "{_QUOTED}", big: {HUGE}, wide: {2**53 + 1}}}
      - {{expect: odd, steps: {{count: {{input: {{big: {HUGE - 1}, note: "<b>"}}}}}}}}
"""


def talk(title, *statuses, reply="It ships today.", tool="find_order", ms=100, error=""):
    """A row that was asked once for each of `statuses`."""
    call = ToolCall(name=tool, arguments={"order": 2**63 + 1}, result={"day": 1}, error=error)
    turn = Turn(user="Where is my parcel?", reply=reply, tools=[call], agent_ms=ms)
    attempts = [Conversation(turns=[turn], status=s, request=n) for n, s in enumerate(statuses, 1)]
    status = worst(statuses)
    check = Check(label="reply", status=status, kind="text", expected="ships", actual=reply)
    agent = AgentInfo(name="helpdesk", kind="openai")
    return CaseResult(
        id=title,
        title=title,
        file="rows.csv",
        number=1,
        status=status,
        duration_ms=ms,
        checks=[check],
        sessions=[],
        conversation=ConversationEvidence(agent=agent, attempts=attempts, intents=["delivery"]),
    )


def bundle_of(cases, interrupted=False, min_pass_rate=None):
    summary = Tally.of(cases).summary(1000, min_pass_rate, interrupted)
    return ResultBundle(
        kind="xgr-suite.result",
        version=1,
        run_id="1",
        started_at="2026-01-01T00:00:00+00:00",
        tool="xgr-suite",
        network="local",
        graphs={key: graph for case in cases for key, graph in case.graphs.items()},
        cases=cases,
        **dict(summary),
    )


def case_about(bundle, words):
    return next(case for case in bundle.cases if words in case.title)


TALKS = [
    talk("steady", "passed", "passed"),
    talk("wobbly", "passed", "failed", "passed", ms=300, reply=f"First line\n{HOSTILE}"),
    talk("lost", "failed", tool="cancel_order", ms=900, error="no such order"),
]
