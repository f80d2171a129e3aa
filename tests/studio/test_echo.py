"""No draft passes an agent that repeats the question, even before a lenient judge."""

import json

import pytest

from support.agents import chat_server, command, profile, ruling, run, suite
from xgr_suite.cli.studio_generate import Style

STUBS = [
    {"name": "pay", "parameters": {"properties": {"sum": {}}, "required": ["sum"]}, "output": 1}
]
ROWS = [
    {"id": "a", "input": "Is order A-1 shipped yet?", "expect": {"contains": "shipped"}},
    {"id": "b", "input": "Pay 5", "expect": {"tools": "pay", "notContains": "x||y"}},
    {"id": "c", "input": "Hi", "evaluator": "informational"},
]


def generate(*arguments):
    assert command("agent", "generate", *arguments).code == 0


def lenient(messages):
    """Fails only the criterion that is about repeating."""
    return ruling(messages, verdict="fail" if "just repeat" in messages[0]["content"] else "pass")


@pytest.mark.parametrize("echo", ["message", "'You ask: ' + message.rstrip('.') + '?'"])
def test_an_echo_fails_all_that_can_be_generated(project, echo):
    project.write("bot.py", f"def bot(message): return {{'reply': {echo}, 'tools': []}}")
    named = profile(project, kind="python", function="bot.py:bot")
    path = suite(project, *ROWS, sandbox=STUBS, rules={"never": ["/IBAN/"]})
    for row in ROWS:
        generate("resilience", path, row["id"])
    generate("rows", path)
    for style in Style:
        generate(
            "rows", path, "--about", f"{style}, {style} status", "--style", style, "--count", 99
        )
    scripts = [["Hi"], ["Help", "Where is my refund, please?"], ["a || b c d e"]]
    rows = [
        {"title": "T", "messages": script, "behaviours": ["It is polite."]} for script in scripts
    ]
    with chat_server(lambda _: json.dumps({"rows": rows})) as model:
        generate("rows", path, "--about", "x", *model.as_judge)
    assert command("agent", "enable", path, "*").code == 0
    with chat_server(lenient) as judge:
        drafts = run(path, *named, *judge.as_judge).cases[len(ROWS) :]
    assert len(drafts) == 70
    assert [case["id"] for case in drafts if case["status"] != "failed"] == []
