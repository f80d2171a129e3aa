"""The commands as processes: what they print and how they exit."""

import json

import pytest
from results.runs import HUGE


def test_analyze_prints_one_object_or_one_case(project, stored):
    done = project.cli("analyze", stored("red"), "--json", "--status", "failed")
    analysis = json.loads(done.stdout)
    assert (done.returncode, analysis["status"], len(analysis["cases"])) == (0, "failed", 3)
    text = project.cli("analyze", stored("odd"), "--case", 2).stdout
    assert f'expected "{HUGE - 1}", got "{HUGE}"' in text
    assert "✓ odd: count #1 exists: expected true, got true" in text
    assert "[red]*a*" in text and "\x1b" not in text


def test_compare_exits_1_on_a_regression_and_with_strict_on_any_change(project, stored):
    green, red = stored("green"), stored("red")
    done = project.cli("compare", green, red, green, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["regressions"], len(found["flaky"])) == (1, 3, 3)
    done = project.cli("compare", red, green)
    assert done.returncode == 0
    assert "FIXED     A loan needs both checks  (failed → passed)" in done.stdout
    assert project.cli("compare", red, green, "--strict").returncode == 1


def test_coverage_exits_1_only_under_its_threshold(project, stored):
    percent = json.loads(project.cli("coverage", stored("green"), "--json").stdout)["percent"]
    assert project.cli("coverage", stored("green"), "--fail-under", percent).returncode == 0
    done = project.cli("coverage", stored("green"), "--fail-under", percent + 0.1)
    assert done.returncode == 1 and "under the required" in done.stderr
    assert "escalate never ran" in done.stdout


def test_report_writes_each_format(project, stored):
    outputs = ["--html", "out/r.html", "--junit", "out/r.xml", "--markdown", "out/r.md"]
    done = project.cli("report", stored("red"), "--baseline", stored("green"), *outputs)
    written = {path.name: path.read_text() for path in (project.folder / "out").iterdir()}
    assert (done.returncode, written.keys()) == (0, {"r.html", "r.xml", "r.md"})
    assert "3 regressions" in written["r.html"] and "## 3 regressions" in written["r.md"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze other.json", "other.json: this is not a result bundle"),
        ("analyze edited.json", "cases[0].sessions[0].steps[0].pid"),
        ("analyze r.json --case 5", "there is no case 5 among 4 cases"),
        ("compare" + " r.json" * 13, "at most 12 runs"),
        ("report r.json", "Add --html FILE"),
        ("report r.json --html ./r.json", "must not replace"),
        ("report r.json --html .", "this is a folder"),
    ],
)
def test_bad_input_exits_2(project, stored, arguments, message):
    project.write("r.json", stored("green").read_text())
    project.write("edited.json", stored("green").read_text().replace('"1:1"', '"one"'))
    project.write("other.json", {"cases": []})
    done = project.cli(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
