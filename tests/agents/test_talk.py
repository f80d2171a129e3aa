import json

import pytest

from support.agents import chat_server, command, echo, ruling, run, tool_call
from support.project import REPOSITORY


def edited(project, old, new):
    example = (REPOSITORY / "scenarios/agents/assistant_approves_expense.yaml").read_text()
    assert old in example
    return project.write("t.yaml", example.replace("../..", str(REPOSITORY)).replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        ("rpc: [assistant]", "rpc: [company]", ["reply text", "final", "change in balance"]),
        (
            "context: {role: manager}",
            "context: {role: intern}",
            ["reply text", "final", "change in balance"],
        ),
        ("reply: is approved", "reply: is paid", ["reply text"]),
        (
            "by: assistant}",
            "by: assistant, payload: {approved: false}}",
            ["final", "change in balance"],
        ),
    ],
)
def test_one_case_checks_the_conversation_and_the_chain(project, old, new, failed):
    [case] = run(edited(project, old, new), "--case", 1).cases
    labels = [check["label"] for check in case["checks"] if check["status"] != "passed"]
    assert [label[: len(start)] for label, start in zip(labels, failed, strict=True)] == failed
    assert json.dumps(run("out.json", verb="recheck").cases[0]["checks"]) == json.dumps(
        case["checks"]
    )


def test_a_model_wakes_the_process_and_is_judged_later(project):
    def model(messages):
        if echo(messages) == "Yes":
            return [tool_call("decide_expense", {"approved": True})]
        return "It is approved." if messages[-1]["role"] == "tool" else "Are you sure?"

    path = edited(
        project, "- pick: $answer", "- {user: $answer, evaluator: semantic, expected: Done}"
    )
    project.write(path, path.read_text().replace('options: ["Yes", "No"], ', ""))
    with chat_server(model) as agent, chat_server(lambda m: ruling(m, verdict="pass")) as judge:
        done = run(path, "--case", 1, *agent.as_agent)
        assert done.statuses == ["pending"]
        assert done.cases[0]["sessions"][0]["steps"][-1]["stepId"] == "reimburse"
        assert run("out.json", *judge.as_judge, verb="recheck").statuses == ["passed"]
    with chat_server(lambda _: None) as broken:
        assert run(path, "--case", 1, *broken.as_agent).statuses == ["error"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("by: assistant}", "by: asistant}", "Did you mean 'assistant'"),
        ("at: await_decision, by", "at: await_decison, by", "Did you mean 'await_decision'"),
        (
            "  - {expect: expense",
            "  - {talk: example, input: Hi}\n  - {expect: expense",
            "one conversation",
        ),
    ],
)
def test_validate_reads_the_tools_of_a_talk(project, old, new, message):
    assert message in command("validate", edited(project, old, new)).output
