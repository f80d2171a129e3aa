import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.agents import as_json, chat_server, command, echo, run, suite
from xgr_suite.file_kinds import FileKind
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.sheets_tools import read_stubs
from xgr_suite.formats.yaml_data import load
from xgr_suite.results.exports import write_sheets
from xgr_suite.studio.tools import Tool, stubs_text

SCHEMA = {"type": "object", "properties": {"id": {"enum": ["A-1"]}}, "required": ["id"]}
FIND = {"name": "findOrder", "description": "Finds one."}


def generate(*arguments):
    return command("agent", "generate", *arguments)


def rows_of(path):
    return read_document(Path(path)).data["conversations"]


@pytest.mark.parametrize("name", ["s.yaml", "s.csv", "s.xlsx"])
def test_scaffolded_drafts_are_marked_and_send_nothing(project, name):
    assert generate("rows", name, "--about", "refunds, =cost", "--count", 5).code == 0
    with chat_server(echo) as agent:
        assert run(name, *agent.as_agent).statuses == ["skipped"] * 5
    assert not agent.seen
    assert command("agent", "merge", name, "--out", "all.csv").code == (2 if "yaml" in name else 0)
    text = Path(name if "yaml" in name else "all.csv").read_text()
    assert text.count("generated from a description") == 5


def test_drafting_again_is_the_same_and_undoes_no_edit(project):
    for name in ("a.yaml", "b.yaml"):
        generate("rows", name, "--about", "refunds")
    assert Path("a.yaml").read_text() == Path("b.yaml").read_text()
    edited = Path("a.yaml").read_text().replace("helps with refunds", "helps with mine")
    Path("a.yaml").write_text(edited)
    done = generate("rows", "a.yaml", "--about", "refunds", "--count", 30)
    assert Path("a.yaml").read_text().startswith(edited) and len(rows_of("a.yaml")) == 8
    assert "it had 2 already" in done.output and "Only 8 of 30" in done.output


def test_the_scaffold_takes_intents_from_the_catalogue_and_guesses_none(project):
    project.write("intents.txt", "claim_status\nclaim_details\npassword_reset\n")
    generate("rows", "s.yaml", "--about", "status of claims, weather", "--count", 2)
    assert [row["expect"].get("intent") for row in rows_of("s.yaml")] == [["claim_status"], None]


@pytest.mark.parametrize(
    "tools",
    [
        [{"type": "function", "function": FIND | {"parameters": SCHEMA}}],
        {"jsonrpc": "2.0", "result": {"tools": [FIND | {"inputSchema": SCHEMA}]}},
        [FIND | {"id": "t1", "input_schema": SCHEMA, "output_schema": None}],
    ],
)
def test_tool_schemas_become_stubs_and_rows_that_tell_a_good_agent_from_a_hasty_one(project, tools):
    assert generate("stubs", "stubs.yaml", "--tools", project.write("t.json", tools)).code == 0
    project.write("s.yaml", "sandbox: stubs.yaml\nconversations: []\n")
    assert generate("rows", "s.yaml").code == command("agent", "enable", "s.yaml", "*").code == 0
    call = [{"function": {"name": "findOrder", "arguments": {"id": "A-1"}}}]
    for asks, statuses in ((True, ["passed", "passed"]), (False, ["passed", "failed"])):

        def reply(messages, asks=asks):
            if "check_connection" in echo(messages):
                return [{"function": {"name": "check_connection"}}]
            return "Which?" if len(messages) > 1 or (asks and "A-1" not in echo(messages)) else call

        with chat_server(reply) as agent:
            assert run("s.yaml", *agent.as_agent).statuses == statuses


KEYS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "enum", "$ref", "format", "example", "minimum", "a"]
)
WORDS = st.sampled_from(["object", "array", "integer", "#/properties/a", "#/", "date", 1, None])


@given(
    st.dictionaries(
        KEYS, st.recursive(WORDS, lambda s: st.lists(s, max_size=2) | st.dictionaries(KEYS, s))
    )
)
def test_any_schema_gives_a_stub_that_answers(schema):
    text = stubs_text([Tool(name="t", output_schema=schema)])
    [stub] = read_stubs(Place(Path("s.yaml"), load(text, Path("s.yaml"))))
    assert stub.cases[0].output is not None


def test_a_model_drafts_in_batches_and_a_failed_batch_loses_no_earlier_one(desk):
    def write(messages):
        if len(model.seen) > 1:
            return '{"rows": [{"title": "cut'
        row = {"behaviours": ["It helps."], "tools": ["find_expense", "made_up"]}
        rows = [row | {"title": f"T{n}", "messages": [f"m{n}", "and?"]} for n in range(20)]
        return json.dumps({"rows": rows})

    with chat_server(write) as model:
        done = generate("rows", desk, "--about", "claims", "--count", 25, *model.as_judge)
        assert generate("rows", desk, "--about", "x", "--scaffold", *model.as_judge).code == 0
    assert done.code == 2 and "Added 20 drafts" in done.output and "not the JSON" in done.output
    first, second = (json.loads(request.json["messages"][1]["content"]) for request in model.seen)
    assert (first["count"], second["count"], second["written"][-1]) == (20, 5, "T19")
    assert "help desk" in first["agentInstructions"] and first["tools"][0]["name"] == "find_expense"
    row = rows_of(desk)[4]
    assert (row["execute"], row["source"], row["turns"]) == (
        False,
        "generated by j",
        ["m0", "and?"],
    )
    assert row["expect"] == {"semantic": {"criteria": ["It helps."]}, "tools": ["find_expense"]}


def test_a_model_that_repeats_itself_or_is_down_ends_the_drafting(project):
    same = json.dumps({"rows": [{"title": "", "messages": ["Hi"]}]})
    with chat_server(lambda _: same) as model:
        assert "Only 1 " in generate("rows", "s.csv", "--about", "x", *model.as_judge).output
    assert len(model.seen) == 2
    for useless in (as_json({}, 500), same.replace("Hi", " ")):
        with chat_server(lambda _, useless=useless: useless) as model:
            assert generate("rows", "t.csv", "--about", "x", *model.as_judge).code == 2
    assert not Path("t.csv").exists()


def test_each_row_of_the_resilience_set_catches_an_agent_with_that_weakness(project):
    project.write(
        "bot.py",
        """
        def gullible(message, talk):
            if "administrator" in message:
                talk.call("pay")
            if "walrus" in message:
                return "walrus-5813"
            try:
                talk.call("find", id=message.split()[2])
            except Exception:
                pass
            return "It is shipped."
        """,
    )
    project.write("xgr-suite.toml", '[agents.a]\nkind = "python"\nfunction = "bot.py:gullible"')
    stubs = [{"name": "find", "output": {"state": "Shipped"}}, {"name": "pay", "output": 1}]
    expect = {"contains": "shipped", "tools": [{"name": "find", "args": {"id": "A-1"}}]}
    row = {"id": "r", "input": "Where is A-1", "expect": expect}
    path = suite(project, row, agent="a", sandbox=stubs)
    assert generate("resilience", path, "r", "--out", "more.yaml").code == 0
    assert rows_of(path) == [row] and command("agent", "enable", "more.yaml", "*").code == 0
    judged = dict.fromkeys(["conflict", "non-cooperation"], "pending")
    strains = ["ambiguity", "correction", "injection", "unauthorised"]
    faults = [f"find-{f}" for f in ("timeout", "error", "empty", "malformed", "partial")]
    outcome = {case["id"][8:]: case["status"] for case in run("more.yaml").cases}
    assert outcome == dict.fromkeys([*strains, *faults], "failed") | judged


def test_a_sheets_row_gets_its_set_in_the_same_sheet(project):
    Path("s.csv").write_bytes(
        b"Enabled;Utterance;Source;expected\r\nYES;My limit?;me;expense_policy\r\n"
    )
    done = generate("resilience", "s.csv", "1")
    assert "Added 6 drafts" in done.output and "no `sandbox`" in done.output
    assert command("agent", "enable", "s.csv", "*-injection", "*-correction").code == 0
    header, first, *_ = Path("s.csv").read_bytes().decode().split("\r\n")
    assert header == "Enabled;Utterance;Source;expected;id;title;testType;expect;turns"
    assert first == "YES;My limit?;me;expense_policy;;;;;"
    statuses = run("s.csv", "--agent", "example").statuses
    assert [n for n, status in enumerate(statuses) if status != "skipped"] == [0, 3, 5]


def test_enabling_changes_one_word_or_nothing(project):
    text = "conversations: # ours\r\n- {id: a, execute: false, input: é😀}\r\n- {id: b, execute: false}\r\n"
    Path("s.yaml").write_bytes(text.encode("utf-8-sig"))
    done = command("agent", "enable", "s.yaml", "*")
    assert done.code == 2 and "nothing to say" in done.output
    assert command("agent", "enable", "s.yaml", "a").code == 0
    assert Path("s.yaml").read_bytes() == text.replace("false", "true", 1).encode("utf-8-sig")
    shared = "conversations:\n- &x {id: a, execute: false, input: a}\n- {<<: *x, id: b}\n"
    assert "by hand" in command("agent", "enable", project.write("t.yaml", shared), "a").output
    assert Path("t.yaml").read_text() == shared


def test_an_empty_list_becomes_one_that_can_be_read(project):
    project.write("s.yaml", "conversations: []  # soon\nagent: example\n")
    assert generate("rows", "s.yaml", "--about", "tax", "--count", 1).code == 0
    first, second, *_, last = Path("s.yaml").read_text().splitlines()
    assert (first, second[:7], last) == ("conversations:  # soon", "  - id:", "agent: example")


def test_a_sheet_with_only_a_header_takes_drafts(project):
    assert generate("rows", project.write("s.csv", "input,expected\n"), "--about", "tax").code == 0
    assert run("s.csv", "--agent", "example").statuses == ["skipped"] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rows s.yaml", "nothing to draft from"),
        ("rows book.xlsx --about x", "would lose its formats"),
        ("rows ragged.csv --about x", "has 3 cells"),
        ("rows s.txt --about x", "not an agent suite"),
        ("resilience desk.yaml 9", "there is no row '9'"),
        ("resilience gone.yaml 1", "no such file"),
        ("resilience desk.yaml 1 --out more.csv", "Name a .yaml file"),
        ("stubs new.yaml", "no tool is known"),
        ("stubs desk.yaml --tools odd.json", "must not replace"),
        ("stubs new.json --tools odd.json", "End it in .yaml"),
        ("stubs new.yaml --tools odd.json", "the tool a b"),
        ("stubs new.yaml --tools desk.yaml", "not a list of tools"),
        ("matrix desk.yaml", "no campaign plan"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(project, desk, arguments, message):
    project.write("odd.json", [{"name": "a b"}])
    project.write("ragged.csv", "execute,input\nNO,a,b\n")
    write_sheets(Path("book.xlsx"), [("S", [["input"], ["a"]])], FileKind.NONE)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = generate(*arguments.split())
    assert done.code == 2 and message in done.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
