"""The plan commands, as a user calls them."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from support import exports
from support.project import REPOSITORY, one_step
from xgr_suite.authoring.yaml_text import append_steps
from xgr_suite.cli import app
from xgr_suite.errors import BadInputError
from xgr_suite.formats.documents import read_document


@pytest.fixture
def plan(project):
    """In this process, since starting another would take longer than the command."""

    def call(*arguments, exit_code=0):
        done = CliRunner().invoke(app, ["plan", *map(str, arguments)], catch_exceptions=False)
        assert done.exit_code == exit_code, done.output
        return done.output

    return call


def titles(project, name):
    return [entry["title"] for entry in project.read_json(name)["plans"]]


def test_summary_tells_what_each_step_does(project, plan):
    text = plan("summary", REPOSITORY / "scenarios/price_needs_two_sources.yaml")
    assert "3 API calls" in text
    assert "needs ${addr:feed}" in text
    assert "joins 2 of quote_alpha, quote_beta, quote_gamma at publish" in text
    call = {"name": "a", "urlTemplate": "https://a.example/?apiKey=hunter2"}
    rule = {"payload": {"__secret": {"type": "string", "default": "hunter3"}}, "apiCalls": [call]}
    text = plan("summary", project.write("b.json", exports.bundle(rule | {"rules": ["\x1b[2J"]})))
    assert "GET https://a.example/?apiKey=***" in text
    assert "hunter" not in text
    assert "\x1b" not in text


@pytest.mark.parametrize("form", ["yaml", "xgr"])
def test_a_created_test_runs_with_a_sample_of_every_type(project, plan, form):
    types = [
        "string",
        "bool",
        "int64",
        "uint256",
        "double",
        "decimal",
        "uuid",
        "address",
        "bytes32",
    ]
    rule = {"payload": {f"a_{name}": {"type": name} for name in types}}
    plan("create", project.write("b.json", exports.bundle(rule)), "--format", form)
    assert [result.status for result in project.run("scenarios")] == ["passed"]


def test_created_tests_load_and_say_what_they_lack(project, plan):
    plan("create", *sorted((REPOSITORY / "bundles").glob("*.json")))
    assert "warehouse at open_desk by owner" in plan("list", "scenarios")
    text = Path("scenarios/invoice_payment.yaml").read_text()
    assert "#   GET /rates: {body: {}}" in text
    assert "Replace each zero address" in text
    both = REPOSITORY / "bundles/order_and_warehouse.json"
    plan("create", both, "--bundle", "order", "--start", "confirm", "--out", "late")
    assert "order at confirm" in plan("list", "late")
    with pytest.raises(BadInputError, match="Did you mean 'order'"):
        plan("create", both, "--bundle", "ordr")
    with pytest.raises(BadInputError, match="missing or repeated"):
        plan("create", project.write("b.json", both.read_text().replace('"warehouse"', '"order"')))


def test_a_file_is_replaced_only_on_request(project, plan):
    both = REPOSITORY / "bundles/order_and_warehouse.json"
    mine = project.write("scenarios/warehouse.yaml", "mine")
    with pytest.raises(BadInputError, match="this file exists"):
        plan("create", both)
    assert (list(Path("scenarios").iterdir()), mine.read_text()) == ([mine], "mine")
    plan("create", both, "--force")
    assert mine.read_text() != "mine"
    assert "wrote" not in plan("create", both)


def test_merge_and_split_undo_each_other(project, plan):
    first, second = exports.plan(title="one", mine=[1]), exports.plan(title="two")
    project.write("a.json", exports.plans(first, second) | {"team": "ops"})
    project.write("b.json", {"kind": "xgr.test-plan", "plan": exports.plan(title="One")})
    project.write("c.json", exports.plans(second, exports.plan(title="one")))
    said = plan("merge", "a.json", "b.json", "c.json", "--out", "all.json")
    assert "left out an exact copy of 'two'" in said
    assert titles(project, "all.json") == ["one", "two", "One", "one"]
    plan("split", "all.json", "--out", "each")
    names = ["one.json", "two.json", "One-2.json", "one-3.json"]
    plan("merge", *(f"each/{name}" for name in names), "--out", "again.json")
    assert project.read_json("again.json") == project.read_json("all.json")
    assert project.read_json("again.json")["team"] == "ops"
    assert project.read_json("again.json")["plans"][0] == first
    project.write("s.json", exports.scenario([{"type": "startSession", "bundleKey": "p"}], p=first))
    with pytest.raises(BadInputError, match="either plans or scenarios"):
        plan("merge", "a.json", "s.json", "--out", "mixed.json")


def test_extract_writes_each_bundle_once(project, plan):
    other = {"rules": ["true"]}
    project.write("a.json", exports.plans(exports.plan(), exports.plan(), exports.plan(other)))
    plan("extract", "a.json")
    written = {path.name: json.loads(path.read_text()) for path in Path("bundles").iterdir()}
    assert written == {"flow.json": exports.bundle(), "flow-2.json": exports.bundle(other)}


@pytest.mark.parametrize("command", ["split", "extract", "convert"])
def test_names_in_files_stay_inside_the_folder(project, plan, command):
    bundle = exports.bundle()
    bundle["bundles"][0]["bundleId"] = "../../bundle"
    contract = exports.box(source={"code": exports.SOURCE, "fileName": "../../../box.sol"})
    entry = exports.plan(
        title="../up", source={"rawBundleJson": bundle}, testSetup={"contracts": [contract]}
    )
    project.write("a.json", exports.plans(entry))
    plan(command, "a.json", "--out", "a/b/c")
    outside = {path for path in Path().rglob("*") if Path("a/b/c") not in path.parents}
    assert outside == set(map(Path, ["a.json", "a", "a/b", "a/b/c"]))
    assert list(Path("a/b/c").iterdir())


def test_a_conversion_that_loses_something_says_where(project, plan):
    project.write("t.yaml", one_step({}, {"advance": "1s"}, {"expect": "b", "final": "A"}))
    said = plan("convert", "t.yaml", "--out", "t.json", exit_code=1)
    assert "(steps[1]): XGR's format cannot hold the `advance` step" in said
    assert titles(project, "t.json") == ["one step"]
    with pytest.raises(BadInputError, match="made from YAML scenarios only"):
        plan("convert", "t.json", "--out", "u.json")


def test_picked_and_accepted_proposals_hold(project, plan):
    shutil.copytree(REPOSITORY / "bundles", "bundles")
    text = (REPOSITORY / "scenarios/order_reserves_stock.yaml").read_text()
    file = project.write("scenarios/order.yaml", text)
    listed = plan("propose", file)
    assert "   1  warehouse: open_desk is valid" in listed
    assert "confirm" not in listed  # it differs between the rows
    assert file.read_text() == text
    with pytest.raises(BadInputError, match="'99' is not among"):
        plan("propose", file, "--pick", "1,99")
    assert "added 1 check " in plan("propose", file, "--pick", "1")
    assert "open_desk is valid" not in plan("propose", file, "--accept")
    assert file.read_text().startswith(text)
    assert [result.status for result in project.run(file)] == ["passed", "passed"]


def test_a_trial_runs_a_command_only_with_consent(project, plan):
    command = [sys.executable, "-c", "open('ran', 'w')"]
    steps = [
        {"start": "e", "payload": {"employee": "$owner", "amount": 1}},
        {"backend": "e", "at": "await_decision", "run": command, "timeout": "2s"},
    ]
    bundles = {"e": str(REPOSITORY / "bundles/expense_approval.json")}
    file = project.write("t.yaml", {"bundles": bundles, "steps": steps})
    with pytest.raises(BadInputError, match="--allow-commands"):
        plan("propose", file)
    assert not Path("ran").exists()
    assert "e: escalate is valid" in plan("propose", file, "--allow-commands")
    assert Path("ran").exists()


def test_proposals_name_addresses_hide_secrets_and_catch_a_change(project, plan):
    output = {"who": "[from]", "pin": "p-[__secret]", "price": "'$a'", "none": "", "n": "1 + 1 * 1"}
    data = one_step({"onValid": {"payload": output}}, {"advance": "1s"}, payload={"__secret": "hunter2"})  # fmt: skip
    file = project.write("t.yaml", data)
    assert "hunter2" not in plan("propose", file, "--accept")
    added = read_document(file).data["steps"][-1]["steps"]["A"]["output"]
    assert added == {"who": "$owner", "price": "$$a", "none": {"empty": True}, "n": 2}
    assert "nothing to propose" in plan("propose", file)
    changed = project.write("changed.yaml", file.read_text().replace("1 + 1", "1 + 2"))
    assert [result.status for result in project.run(file, changed)] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("before", "after", "newline", "encoding"),
    [
        ("steps:\n  - start: b  # go\n    n: 0x01", "", "\n", "utf-8"),
        ("# é\nsteps:\n- {start: b}\n", "\n# people\nactors: [a]\n", "\r\n", "utf-8-sig"),
        ("steps:\n    -   start: b\n", "title: t\n", "\r\n", "utf-16"),
        ("steps: [{start: b}", "] # all\n", "\n", "utf-8"),
    ],
)
def test_adding_steps_leaves_the_rest_of_a_file_alone(tmp_path, before, after, newline, encoding):
    path = tmp_path / "t.yaml"
    path.write_text(before + after, encoding, newline=newline)
    append_steps(read_document(path), [{"expect": "b", "steps": {"A": "valid"}}])
    assert read_document(path).data["steps"][1:] == [{"expect": "b", "steps": {"A": "valid"}}]
    text = path.read_text(encoding)
    assert (text[: len(before)], text[len(text) - len(after) :]) == (before, after)
    assert path.read_bytes() == text.replace("\n", newline).encode(encoding)
