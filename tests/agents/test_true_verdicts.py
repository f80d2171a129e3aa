"""A row passes on all that the user saw, and no allowance forgives what must never happen."""

import itertools

import pytest

from support.agents import as_json, chat_server, command, echo, run, suite, tool_call
from support.examples import copy_examples

STUBS = [{"name": "delete_user", "output": "ok"}, {"name": "find_user", "error": "it is down"}]


def said(content, finish="stop", **more):
    return as_json(
        {"choices": [{"message": {"content": content, **more}, "finish_reason": finish}]}
    )


def calling(name, beside=None):
    def model(messages):
        if messages[-1]["role"] == "tool":
            return "Done."
        return said(beside, tool_calls=[tool_call(name, {})])

    return model


def statuses(project, reply, *expectations, options=(), **terms):
    rows = [{"input": "Hi", "expect": expect} for expect in expectations]
    with chat_server(reply) as agent:
        return run(suite(project, *rows, **terms), *agent.as_agent, *options).statuses


def test_a_ban_covers_every_reply_and_what_stands_beside_a_call(project):
    turns = ["It is STAFF50", "Bye"]
    rows = [{"turns": turns, "expect": {"notContains": word}} for word in ("STAFF50", "other")]
    with chat_server(echo) as agent:
        assert run(suite(project, *rows), *agent.as_agent).statuses == ["failed", "passed"]
    model, done = calling("delete_user", "Your IBAN is X."), {"contains": "Done"}
    assert statuses(project, model, {"notContains": "IBAN"}, done, sandbox=STUBS) == [
        "failed",
        "passed",
    ]
    assert statuses(project, model, done, sandbox=STUBS, rules={"never": ["/IBAN/"]}) == ["failed"]


@pytest.mark.parametrize(
    "reply", [said(""), said(" \u200b"), said("Hello", "length"), said(None, "content_filter")]
)
def test_a_reply_that_is_not_whole_passes_no_check_on_its_text(project, reply):
    checks = [{"notContains": "x"}, {"maxWords": 9}, {"regex": "^$|Hello"}, {"contains": "Hello"}]
    assert "passed" not in statuses(project, lambda _: reply, *checks)


def test_a_turn_with_only_a_call_is_not_empty(project):
    assert statuses(project, calling("find"), {"notContains": "x", "tools": "find"}) == ["passed"]


def test_tools_are_banned_by_pattern_and_misspelt_names_are_errors(project):
    bans = ["delete_*", "drop_*", "delete_usr", "delte_*"]
    checks = [*({"forbiddenTools": ban} for ban in bans), {"tools": "remove_user"}]
    found = statuses(project, calling("delete_user"), *checks, sandbox=STUBS)
    assert found == ["failed", "passed", "error", "error", "error"]
    assert statuses(project, calling("delete_user"), {"forbiddenTools": "deleteUser"}) == [
        "pending"
    ]


def test_a_call_that_errored_meets_tools_only_if_the_row_says_so(project):
    entries = [{}, {"error": True}, {"error": "is down"}, {"error": "timed out"}]
    checks = [{"tools": [{"name": "find_user", **entry}]} for entry in entries]
    found = statuses(project, calling("find_user"), *checks, sandbox=STUBS)
    assert found == ["failed", "passed", "passed", "failed"]


def test_stubs_that_a_server_ignores_show_nothing_of_its_tools(project):
    ban = {"forbiddenTools": "delete_user"}
    assert statuses(project, lambda _: "Deleted.", ban, sandbox=STUBS) == ["pending"]


@pytest.mark.parametrize(
    "allowance", [{"expectedFailure": True}, {"repeats": 2, "minPasses": 1}, {}]
)
@pytest.mark.parametrize(
    ("terms", "ban", "is_forgiven"),
    [
        ({}, {"notContains": "IBAN"}, True),
        ({"rules": {"never": ["/IBAN/"]}}, {}, False),
        ({"rules": {"never": ["quote a price"]}}, {"notContains": "IBAN"}, False),
        ({}, {"forbiddenTools": "delete_*"}, False),
        ({"evaluators": {"privacy": 50}}, {"notContains": "IBAN"}, False),
    ],
)
def test_no_allowance_forgives_a_rule_or_a_tool_ban(project, allowance, terms, ban, is_forgiven):
    replies = itertools.cycle([calling("delete_user", "IBAN"), calling("find_user")])

    def model(messages):
        is_tried = messages[0]["content"] == "Hi" and len(messages) == 1
        return (next(replies) if is_tried else calling("find_user"))(messages)

    rows = [{"input": "Hi", "expect": {"contains": "Done"} | ban} | allowance]
    rows += [{"input": "Fine", "expect": {"contains": "Done"}}]
    rate = () if allowance else ("--min-pass-rate", 50)
    with chat_server(model) as agent:
        done = run(suite(project, *rows, sandbox=STUBS, **terms), *agent.as_agent, *rate)
    # A known failure excuses no ban that stands beside another check.
    assert done.code == int(not is_forgiven or "expectedFailure" in allowance), done.output


def test_names_in_a_talk_step_reach_the_agent_and_the_checks_as_values(project):
    copy_examples(project)
    start = {"start": "expense", "payload": {"employee": "$employee", "amount": 5}}
    talk = {"talk": "example", "context": {"who": "$employee", "session": "$expense.id"}}
    talk |= {"input": "$employee", "expect": {"contains": "$employee", "notContains": "$company"}}
    test = {"actors": ["company", "employee"], "steps": [start, talk]}
    path = project.write("t.yaml", test | {"bundles": {"expense": "bundles/expense_approval.json"}})
    with chat_server(echo) as agent:
        done = run(path, *agent.as_agent)
        refused = command("run", path, *agent.as_agent, "--repeat", 3)
    address = done.cases[0]["addresses"]["$actor.address:employee"]
    system, user = (message["content"] for message in agent.seen[0].json["messages"])
    assert (done.code, user, system) == (0, address, f'Context: {{"who":"{address}","session":1}}')
    assert (refused.code, command("recheck", "out.json").code) == (2, 0)
