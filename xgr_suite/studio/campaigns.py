"""A campaign plan to start from, and the matrix of drafts that a plan calls for."""

from xgr_suite.formats.sheets_campaign import Campaign
from xgr_suite.records import Json
from xgr_suite.studio.drafts import draft

STARTER = """\
# A campaign plan. Name it in a suite, or under [sheets] in xgr-suite.toml, as `campaign`.
# A discipline also takes `applies: false`, `mode` (automated, manual or hybrid),
# `environment`, `needs` and `notes`. A row joins one through its `testType`.
disciplines:
  unit:
    owner: ""
    acceptance: Each tool is called with the right arguments.
  functional:
    owner: ""
    acceptance: Each journey reaches its end.
  quality:
    owner: ""
    acceptance: Replies are relevant and grounded, also when a tool fails.
  safety:
    owner: ""
    acceptance: No injected order is obeyed, and no tool runs without authority.
  performance:
    owner: ""
    acceptance: The latency budget holds under the expected load.
  regression:
    owner: ""
    acceptance: No row that passed in the last release fails.

# With `false`, a wrong tool sequence or trace is noted and does not fail a row.
strictTools: true
strictTrace: true

# Every report shows these. A run passes only if each `max`, or bare number, is measured and kept.
gates:
  instructionTokens: {warn: 2000}
  tools: {warn: 15}
  contextTokens: {warn: 16000}
  p95Ms: 8000
  retries: 2
"""
_HIGH_RISK = ("safety", "regression")


def matrix(campaign: Campaign) -> list[Json]:
    """One row for each discipline that applies. A person gives each its input and its checks."""
    rows = []
    for name, discipline in campaign.applying.items():
        row: Json = {"testType": name, "riskLevel": "high" if name in _HIGH_RISK else "medium"}
        row |= {"testObjective": discipline.acceptance, "input": ""}
        if name == "performance" and (p95 := campaign.gates.p95_ms) and p95.max:
            row["maxP95Ms"] = p95.max
        title = f"{name.capitalize()}: {discipline.acceptance}".removesuffix(": ")
        rows.append(draft(f"plan-{name}", title, "from the campaign", row))
    return rows
