import json
from pathlib import Path

import pytest

from support.agents import as_json, chat_server, command, run, tool_call, turns_of
from xgr_suite.formats.documents import read_document
from xgr_suite.settings import load_settings
from xgr_suite.studio.playground import Playground
from xgr_suite.studio.suites import SuiteFile


def chat(*arguments, lines):
    return command("agent", "chat", *arguments, stdin="\n".join(lines) + "\n")


def last_row(path):
    return read_document(Path(path)).data["conversations"][-1]


def test_every_suggested_check_passes_in_a_run_and_the_file_keeps_its_text(desk):
    before = desk.read_text()
    playground = Playground(SuiteFile(desk, load_settings()))
    playground.say("I have a claim")
    playground.pick(1)
    assert playground.say("E-17").tools[0].name == "find_expense"
    playground.say("What is the limit?")
    playground.say("Get me a human")
    offered = playground.suggestions()
    kinds = {key for one in offered for key in one.expect}
    assert kinds >= {"intent", "tools", "contains", "options", "retrieval", "agent", "context"}
    saved = playground.save("A tour", [one for one in offered if one.turn])
    assert desk.read_text().startswith(before)
    assert last_row(desk)["turns"][1]["pick"] == "Check its status"
    [case] = run(desk, "-k", "a-tour").cases
    assert case["status"] == saved.result.status == "passed"
    assert len(case["checks"]) >= len(offered) - 1
    assert command("compare", saved.baseline, "out.json").code == 0


def test_a_reply_flagged_bad_makes_a_case_that_fails_until_it_changes(project):
    said = ["No idea."]
    with chat_server(lambda _: said[0]) as server:
        done = chat("s.yaml", *server.as_agent, lines=["Hi", "/bad rude", "/save Greets", ""])
        assert "failed here" in done.output and "turn 1 was flagged bad: rude" in done.output
        assert run("s.yaml", *server.as_agent).statuses == ["failed"]
        said[0] = "Hello!"
        assert run("s.yaml", *server.as_agent).statuses == ["passed"]
    assert turns_of(project.read_json("s.baseline.json")["cases"][0])[0]["reply"] == "No idea."


def test_tools_and_timings_show_inline_and_only_chosen_checks_are_saved(project):
    project.write("stubs.json", [{"name": "find", "output": {"state": "shipped"}}, {"name": "pay"}])

    def reply(messages):
        is_told = messages[-1]["role"] == "tool"
        return "It is shipped.\n\x1b[2J[red]" if is_told else [tool_call("find", {"id": 7})]

    with chat_server(reply) as server:
        lines = ["Where is 7?", "/save", "1, 4", "Finds it"]
        done = chat("s.yaml", "--sandbox", "stubs.json", *server.as_agent, lines=lines)
        assert run("s.yaml", *server.as_agent).statuses == ["passed"]
    assert "tool   find" in done.output and "\\x1b[2J[red]  (" in done.output
    tools = [{"name": "find", "args": {"id": 7}}]
    assert last_row("s.yaml")["expect"] == {"tools": tools, "forbiddenTools": ["pay"]}


def test_a_csv_suite_keeps_its_title_separator_and_own_columns(project):
    Path("s.csv").write_bytes(
        "\ufeffOur tests\r\nUtterance;expected;owner\r\nhi;out_of_scope;Zoë\r\n".encode()
    )
    lines = ["=1+1", "/save Sums", "", "/new", "What is the limit?", "/save Limit", ""]
    assert chat("s.csv", "--agent", "example", lines=lines).code == 0
    text = Path("s.csv").read_bytes().decode()
    assert text.startswith(
        "\ufeffOur tests\r\nUtterance;expected;owner;id;title;expect\r\nhi;out_of_scope;Zoë;;;\r\n'=1+1;"
    )
    assert run("s.csv", "--agent", "example").statuses == ["passed"] * 3
    assert len(project.read_json("s.baseline.json")["cases"]) == 2


def test_secrets_reach_neither_the_terminal_nor_a_file(project, monkeypatch):
    monkeypatch.setenv("XGR_SUITE_AGENT_KEY", "sk-0123456789abcdef")
    project.write("context.json", {"role": "clerk", "__secretPin": "pin-4711"})
    with chat_server(lambda m: f"sk-0123456789abcdef {json.dumps(m[0])}") as server:
        lines = ["It is pin-4711", "/save", "all", ""]
        done = chat("s.yaml", "--context", "context.json", *server.as_agent, lines=lines)
    assert b"pin-4711" in server.seen[0].body
    everything = done.output + Path("s.yaml").read_text() + Path("s.baseline.json").read_text()
    assert "4711" not in everything and "sk-0123" not in everything
    assert last_row("s.yaml")["context"] == {"role": "clerk"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["/save"], "has not replied yet"),
        (["/sav"], "Did you mean '/save'?"),
        (["/good"], "no such reply"),
        (["hi", "/pick 1"], "no option to pick"),
        (["a claim", "/pick 9"], "there is no option 9"),
        (["hi", "/save", "99"], "there is no check 99"),
        (["hi", "/save", "some"], "Nothing was saved"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(desk, lines, message):
    before = desk.read_text()
    done = chat(desk, lines=lines)
    assert (done.code, desk.read_text()) == (2, before)
    assert message in done.output


def test_a_failed_turn_ends_the_conversation_but_what_came_before_can_be_saved(project):
    with chat_server(lambda m: "Room 12" if len(m) == 1 else as_json({}, 500)) as server:
        lines = ["a", "b", "c", "/save Room", "", "/save Room", ""]
        done = chat("s.yaml", *server.as_agent, lines=lines)
    for message in ("answered 500", "cannot go on", "has the id 'room' already"):
        assert message in done.output
    assert last_row("s.yaml") == {
        "id": "room",
        "title": "Room",
        "input": "a",
        "expect": {"contains": "12"},
    }
