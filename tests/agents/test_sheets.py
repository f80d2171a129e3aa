import json
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from support.agents import chat_server, command, echo, run, suite
from xgr_suite.formats.cases import BrokenCase, ConversationCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.sheets_columns import COLUMNS
from xgr_suite.settings import load_settings

CANONICAL = """\
execute,threadCount,requestsPerThread,input,subSegment,channel,watsonIntent,expectedResponses,expectedResponseType,maxTurns,evaluationMode,status
YES,1,1,Where is my parcel?,retail,chat,parcel_track,parcel_track,intents,1,intent,Pending
YES,1,1,It is about an order.,retail,chat,,order_cancel||order_return,disambiguation,3,disambiguation,Pending
"""


def load(*paths):
    return load_cases(list(map(Path, paths)), load_settings())


def test_the_canonical_sheet_runs_as_it_is(project):
    replies = {"Where": "Parcel_Track", "It": "Do you want to cancel it, or to return it?"}
    with chat_server(lambda messages: replies[echo(messages).split()[0]]) as agent:
        done = run(project.write("s.csv", CANONICAL), *agent.as_agent)
    assert (done.code, done.statuses) == (0, ["passed", "passed"])
    assert done.cases[0]["conversation"]["agent"]["version"] == "served-1"


@pytest.mark.parametrize(
    "header",
    [
        "utterance,allowedIntents,evaluator",
        "question,expectedChoices,evaluationMode",
        "User Utterance,Expected Results,Evaluation_Mode",
    ],
)
def test_aliases(project, header):
    [case] = load(project.write("s.csv", f"{header}\nHi,a || b,contains\n"))
    assert (case.dialog.turns[0].user, case.dialog.expect.contains) == ("Hi", ["a", "b"])


def test_own_headers_can_be_mapped_and_settings_give_defaults(project):
    project.write(
        "xgr-suite.toml",
        '[sheets]\nevaluator = "contains"\ncase_sensitive = true\n'
        'columns = {Frage = "input", Antwort = "expected", Content = "ignore"}',
    )
    sheet = project.write("s.csv", "Frage;Antwort;Content\nGuten Tag;Tag;x\nGuten Abend;abend;y\n")
    with chat_server(echo) as agent:
        assert run(sheet, *agent.as_agent).statuses == ["passed", "failed"]


def test_no_blank_alternative_matches_everything(project):
    rows = [
        "a,no||,contains",
        "b,||,contains",
        "c,,contains",
        "d,no||,regex",
        "e,/no|/,regex",
        "f,,",
    ]
    sheet = project.write("s.csv", "\n".join(["input,expected,evaluator", *rows]))
    with chat_server(echo) as agent:
        statuses = run(sheet, *agent.as_agent).statuses
    assert statuses == ["failed", "error", "error", "failed", "error", "pending"]


@pytest.mark.parametrize("where", ["s.csv", "."])
def test_a_misspelt_expected_column_is_refused(project, where):
    project.write("s.csv", "input,expectedRespnses\nHi,Hi\n")
    done = run(where, "--agent", "example")
    assert done.code == 2
    assert "column expectedRespnses" in done.output and "'expectedResponses'" in done.output


def test_rows_marked_no_stay_off_behind_a_bom_and_a_comma_stays_in_its_value(project):
    rows = 'NO,off,x\nno,,\nYES,"It is $1,200","$1,200"\nYES,It is $1,"$1,200"\n'
    Path("s.csv").write_text(f"execute,input,expected\n{rows}", encoding="utf-8-sig")
    project.write("xgr-suite.toml", '[sheets]\nevaluator = "contains"')
    with chat_server(echo) as agent:
        assert run("s.csv", *agent.as_agent).statuses == ["skipped", "skipped", "passed", "failed"]
    assert len(agent.seen) == 2


@pytest.mark.parametrize(
    ("column", "cell", "place", "message"),
    [
        ("expected", "$1,200", "column 3", "3 cells"),
        ("turns", '"[{""user"": ""a""},]"', "column turns", "not valid JSON"),
        ("turns", '"[{""usr"": ""a""}]"', "column turns > [0].usr", "Did you mean 'user'"),
        ("execute", "maybe", "column execute", "YES or NO"),
        ("threadCount", "0", "column threadCount", "greater than or equal to 1"),
        ("evaluator", "contians", "column evaluator", "Did you mean 'contains'"),
        ("minPasses", "2", "column minPasses", "only 1 times"),
        ("faults", "timeout", "column faults", "needs stubbed tools"),
        ("expect", '"{""regex"": ""(?=a)""}"', "column expect > regex", "RE2"),
        ("expect", '"{""contains"": null}"', "column expect > contains", "blank"),
        ("traceAssertions", '"{""a"": {""gtee"": 1}}"', "column traceAssertions > a.gtee", "gte"),
        ("requirements", "clarification", "", "nothing to decide"),
    ],
)
def test_a_bad_cell_names_its_row_and_column(project, column, cell, place, message):
    good, bad = load(project.write("s.csv", f"input,{column}\nfine,\nHi,{cell}\n"))
    assert isinstance(good, ConversationCase)
    assert bad.error.place == f"s.csv ({', '.join(filter(None, ['row 3', place]))})"
    assert message in str(bad.error)


def test_validate_catches_a_misspelt_intent(project):
    project.write("s.csv", CANONICAL)
    project.write("intents.txt", "parcel_track\norder_cancel\norder_return\n")
    assert command("validate", "s.csv").code == 0
    project.write("s.csv", CANONICAL.replace("order_return", "order_retrun"))
    done = command("validate", "s.csv")
    assert done.code != 0
    assert "row 3, column expectedResponses" in done.output and "'order_return'" in done.output


def test_a_workbook_runs_every_sheet_but_its_notes(project):
    with xlsxwriter.Workbook("s.xlsx") as book:
        for name, rows in {
            "Read me": [["Ask Ines before editing"]],
            "One": [["Release 4"], [], ["input", "expected", "maxTurns"], [42, 42, 1]],
            "Two": [["execute", "question", "expected"], [True, "a", "b"], [False, "c", "c"]],
        }.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(rows):
                sheet.write_row(number, 0, cells)
    with chat_server(echo) as agent:
        assert run("s.xlsx", *agent.as_agent).statuses == ["passed", "failed", "skipped"]


def test_ids_survive_reordering_and_compare_pairs_by_them(project):
    rows = ["a,a", "b,b", "twin,twin", "twin,other"]
    with chat_server(echo) as agent:
        for name, order in (("old", rows), ("new", rows[::-1])):
            project.write("s.csv", "\n".join(["input,expected", *order]))
            command("run", "s.csv", *agent.as_agent, "--out", f"{name}.json")
    old, new = ([c["id"] for c in project.read_json(f"{n}.json")["cases"]] for n in ("old", "new"))
    assert old == new[::-1] and len(set(old)) == 4
    assert command("compare", "old.json", "new.json").code == 0


def test_a_folder_yields_its_suites_once_and_no_other_table(project):
    project.write("alone.csv", "input,expected\na,a\n")
    project.write("named.csv", "input,expected\nb,b\n")
    project.write("named.yaml", "conversations: named.csv")
    project.write("prices.csv", "item,price\nlamp,4\n")
    project.write("typo.yaml", "conversatons: []")
    found = [(case.file.name, isinstance(case, BrokenCase)) for case in load(".")]
    assert found == [("alone.csv", False), ("named.yaml", False), ("typo.yaml", True)]


KEYS = "user pick expected expect evaluator tools name args json semantic require intents regex disambiguation retrieval trace"
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.sampled_from(["", "a", "||", "/(/", "json"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(KEYS.split()),
            inner,
            max_size=2,
        )
    ),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from([c.name for c in COLUMNS]), json_values, max_size=3))
def test_any_row_is_a_case_or_an_error_with_a_place(project, row):
    row = {"input": "Hi"} | row
    cells = [v if isinstance(v, str) else json.dumps(v).replace('"', '""') for v in row.values()]
    project.write("s.csv", ",".join(row) + "\n" + ",".join(f'"{cell}"' for cell in cells))
    for case in load("s.csv", suite(project, row)):
        assert isinstance(case, ConversationCase) or case.error.place.startswith(("s.csv", "suite"))
