"""The schemas accept what the readers accept, and catch the slips that an editor should."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

from support.project import REPOSITORY, one_step
from xgr_suite.authoring.schemas import json_schema
from xgr_suite.formats.documents import read_document


def faults(name, data):
    schema = json_schema(name)
    Draft202012Validator.check_schema(schema)
    return [error.message for error in Draft202012Validator(schema).iter_errors(data)]


def test_our_examples_their_settings_and_their_result_validate(project):
    project.cli("init")
    examples = [read_document(path).data for path in (REPOSITORY / "scenarios").rglob("*.yaml")]
    scenarios = [data for data in examples if "bundles" in data]
    assert len(scenarios) >= 6
    assert [fault for data in scenarios for fault in faults("scenario", data)] == []
    suites = [data for data in examples if "conversations" in data]
    assert [faults("suite", data) for data in suites] == [[], []]
    assert faults("settings", tomllib.loads((project.folder / "xgr-suite.toml").read_text())) == []
    project.write("failing.yaml", one_step({"rules": ["false"]}))
    project.write("broken.json", "{")
    files = ["scenarios/order_reserves_stock.yaml", "failing.yaml", "broken.json"]
    project.cli("run", *files, "--out", "result.json")
    result = project.read_json("result.json")
    assert {case["status"] for case in result["cases"]} == {"passed", "failed", "error"}
    assert faults("result", result) == []
    result["cases"][0]["status"] = "fine"
    assert faults("result", result)


def test_xgrs_route_file_validates(corpus):
    assert faults("mocks", read_document(corpus / "test_api_routes.json").data) == []


@pytest.mark.parametrize(
    ("name", "sound", "faulty"),
    [
        ("scenario", one_step({}, {"kill": "b"}), one_step({}, {"kil": "b"})),
        (
            "scenario",
            one_step({}, {"expect": "b", "steps": {"A": "$outcome"}}),
            one_step({}, {"expect": "b", "steps": {"A": "vaild"}}),
        ),
        (
            "scenario",
            one_step({}, mocks={"/a": [{"status": "$code"}]}),
            one_step({}, mocks={"/a": [{"stauts": 200}]}),
        ),
        ("suite", {"conversations": [{"input": 7}]}, {"conversations": [{"inptu": "Hi"}]}),
        ("mocks", {"routes": [{"path": "/a", "responses": [{}]}]}, {"routes": [{"path": "/a"}]}),
        ("settings", {"allow_hosts": []}, {"root": "."}),
    ],
)
def test_a_slip_is_caught(name, sound, faulty):
    assert faults(name, sound) == []
    assert faults(name, faulty)


def test_the_command_prints_a_schema_or_suggests_a_name(project):
    assert json.loads(project.cli("schema", "mocks").stdout) == json_schema("mocks")
    unknown = project.cli("schema", "senario")
    assert unknown.returncode == 2
    assert "Did you mean 'scenario'?" in unknown.stderr
