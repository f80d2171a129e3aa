import json
from pathlib import Path

import pytest

from support.agents import chat_server, command, profile, run, suite
from xgr_suite.studio.mentions import tools_named
from xgr_suite.studio.rules import clashes
from xgr_suite.studio.tools import Tool

INSTRUCTIONS = """\
# Refunds
- Always quote the price in euros.
- Call find_ordr to look up an order, then use the order_id field.
- Never quote the price in euros.
- Reply in JSON.
- Greet the customer by name. You must greet the customer by name!
"""
TOOLS = [
    {"name": "find_order", "description": "Finds.", "parameters": {"properties": {"order_id": {}}}},
    {"name": "refund", "description": "Pays.", "parameters": {}},
]


def inspected(*arguments):
    return json.loads(command("agent", "inspect", *arguments, "--json").output)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Don't share account numbers. Never share account numbers.", [False]),
        ("Offer a discount code. Do not offer discount codes.", [True]),
        ("Do not give investment advice. You should never provide investment advice.", [False]),
        ("Keep replies to 50 words. Keep replies to 80 words.", [True]),
        ("Always ask for the\norder number.\n\nNever ask for the order number.", [True]),
        ("Issue a refund if it is late. Do not issue a refund if it is used.", []),
        ("Approve claims under 500. Never approve claims over 500.", []),
        ("Answer in French. Answer in a friendly tone.", []),
        ("Never share passwords. Never share addresses.", []),
        ("If the user is not verified, ask for a code. If the user is verified, ask for a code.", []),
        ("If the caller cannot be heard, never hang up. If the caller cannot be heard, hang up.", [True]),
        ("1. Press 1 for sales.\n2. Press 2 for support.", []),
    ],
)  # fmt: skip
def test_rules_clash_only_when_they_are_about_the_same(text, found):
    assert [is_opposed for is_opposed, _, _ in clashes(text, [])] == found


def test_only_what_is_used_as_a_tool_is_taken_for_one():
    sentence = (
        "Call `pay`, run sendMail or block_card(), the kb_docs tool, or go via refund_all; use "
        "`USD`, use snake_case, use iPhone, use the get_only flag, and call with order_id"
    )
    tools = [Tool(name="refund", parameters=TOOLS[0]["parameters"])]
    assert list(tools_named(sentence, tools)) == [
        "pay",
        "sendMail",
        "block_card",
        "kb_docs",
        "refund_all",
    ]


def test_each_kind_of_finding_comes_with_its_evidence(project):
    rows = [
        {"input": "Where is it?", "expect": {"tools": "find_order", "contains": "the"}},
        {"input": "My parcel", "expect": {"contains": "parcel"}},
        {"input": "Hello", "evaluator": "informational"},
        {"input": "Cancel", "expect": {"tools": "cancel_order"}},
        {"input": "Off", "expect": {"tools": "refund"}, "execute": False},
        *({"input": word, "expected": "billing"} for word in ("Bill", "Invoice")),
    ]
    path = suite(project, *rows, rules={"never": ["greet the customer by name"]})
    run(path, "--agent", "example")
    given = ["--instructions", project.write("i.md", INSTRUCTIONS), "--result", "out.json"]
    given += ["--tools", project.write("t.json", TOOLS)]
    found = inspected(path, *given)
    lines = [
        f"{f['kind']}: {f['message']} | {' | '.join(f['evidence'])}" for f in found["findings"]
    ]
    wanted = [
        ("contradictory rules", "line 2: Always quote", "line 4: Never quote"),
        ("duplicate rule", "line 6: Greet", "line 6: You must greet"),
        ("contradictory rules", "line 6: Greet", "suite rules: never greet"),
        ("contradictory rules", "line 6: You must", "suite rules: never greet"),
        ("absent tool: find_ordr", "t.json; did you mean find_order?", "line 3"),
        ("absent tool: cancel_order", "row 4 (Cancel) expects it"),
        ("untested tool", "call of refund", "6 enabled rows"),
        ("weak contract", "find_order", "order_id has no type"),
        ("weak contract", "almost any reply", "row 1"),
        ("weak contract", "repeating the user's words", "row 2"),
        ("weak contract", "nothing is expected", "row 3"),
        ("weak contract", "JSON", "line 5"),
        ("failure cluster: 2 failures", "billing", "case 6 (Bill)", "case 7 (Invoice)"),
    ]
    for parts in wanted:
        assert any(all(part in line for part in parts) for line in lines), (parts, lines)
    assert found["unexamined"] == [] and "order_id is not" not in "".join(lines)
    assert command("agent", "inspect", path, *given).code == 0
    assert command("agent", "inspect", path, *given, "--strict").code == 1


def test_a_sound_suite_has_no_finding_and_what_is_unknown_is_said(project):
    path = suite(project, {"input": "Where is it?", "expect": {"tools": "find"}})
    done = command("agent", "inspect", path, "--strict")
    assert done.code == 0 and "0 findings" in done.output
    assert done.output.count("Not examined") == 3
    assert "nothing to inspect" in command("agent", "inspect").output


def test_a_rewrite_goes_to_its_own_file_and_the_agent_is_never_called(project, monkeypatch):
    monkeypatch.setenv("KEY", "sk-0123456789abcdef")
    draft = json.dumps({"instructions": "Be clear.", "changes": ["Dropped \x1b[2J a rule."]})
    with chat_server(lambda _: "?") as agent, chat_server(lambda _: draft) as model:
        text = f"{INSTRUCTIONS}Sign in with sk-0123456789abcdef."
        chosen = profile(project, kind="openai", url=agent.url, instructions=text, key_env="KEY")
        settings = Path("xgr-suite.toml").read_text()
        asked = ("agent", "inspect", *chosen, "--rewrite", "new.md")
        assert "needs a model" in command(*asked).output
        done = command(*asked, *model.as_judge)
        assert "this file exists" in command(*asked, *model.as_judge).output
        own = ("--instructions", "new.md", "--force")
        assert "would overwrite" in command(*asked, *model.as_judge, *own).output
    assert (done.code, Path("new.md").read_text()) == (0, "Be clear.\n")
    assert "Dropped \\x1b[2J a rule." in done.output
    [request] = model.seen
    assert b"contradictory rules" in request.body and b"sk-0123" not in request.body
    assert not agent.seen and Path("xgr-suite.toml").read_text() == settings
