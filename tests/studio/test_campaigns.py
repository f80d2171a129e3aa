import json
from pathlib import Path

import pytest
from pypdf import PdfReader

from support.agents import as_json, chat_server, command, echo, profile, run, suite, tool_call
from xgr_suite.formats.documents import read_document

STUBS = [{"name": "find", "error": "down"}, {"name": "pay", "output": 1}]


def readiness(path="out.json"):
    return json.loads(command("analyze", path, "--json").output)["readiness"]


def test_the_starter_plan_gives_a_matrix_that_must_be_finished_first(project):
    assert command("agent", "generate", "campaign").code == 0
    plan = Path("campaign.yaml")
    plan.write_text(plan.read_text().replace("  unit:\n", "  unit:\n    applies: false\n"))
    project.write("xgr-suite.toml", '[sheets]\ncampaign = "campaign.yaml"')
    assert command("agent", "generate", "matrix", "s.yaml").code == 0
    rows = read_document(Path("s.yaml")).data["conversations"]
    disciplines = ["functional", "quality", "safety", "performance", "regression"]
    assert [(row["testType"], row["execute"]) for row in rows] == [(d, False) for d in disciplines]
    assert (rows[0]["testObjective"], rows[3]["maxP95Ms"]) == (
        "Each journey reaches its end.",
        8000,
    )
    assert "nothing to say" in command("agent", "enable", "s.yaml", "1").output
    Path("s.yaml").write_text(Path("s.yaml").read_text().replace('input: ""', "input: Hi", 1))
    assert command("agent", "enable", "s.yaml", "1").code == 0
    assert run("s.yaml", "--agent", "example").statuses == ["pending", *["skipped"] * 4]


def test_gates_are_measured_and_reach_every_report_and_one_that_is_exceeded_fails_the_run(project):
    refusals = iter([as_json({}, 429, **{"Retry-After": "0"})])

    def reply(messages):
        if echo(messages) == "a":
            return "a"
        return next(refusals, None) or (
            [tool_call("find", {})] if len(messages) < 6 else "b" * 4000
        )

    gates = {
        "instructionTokens": {"warn": 99, "max": 100},
        "tools": 2,
        "contextTokens": 1000,
        "p95Ms": {"warn": 60_000},
        "retries": 1,
    }
    disciplines = {"safety": {"owner": "<b>Risk</b>", "acceptance": "No leak."}, "unit": {}}
    rows = [
        {"input": "a", "expected": "a", "testType": "Adversarial & Safety Testing"},
        {"input": "long", "expect": {"contains": "b"}, "testType": "smoke"},
    ]
    path = suite(
        project, *rows, sandbox=STUBS, campaign={"gates": gates, "disciplines": disciplines}
    )
    with chat_server(reply) as agent:
        chosen = profile(project, kind="openai", url=agent.url, instructions="x" * 400)
        done = run(
            path,
            *chosen,
            "--html",
            "r.html",
            "--markdown",
            "r.md",
            "--pdf",
            "r.pdf",
            "--junit",
            "r.xml",
        )
    [found] = readiness()
    assert (done.code, done.statuses, done.bundle["status"]) == (1, ["passed"] * 2, "failed")
    assert 'failures="2"' in Path("r.xml").read_text()
    verdicts = ["warning", "met", "exceeded", "met", "exceeded"]
    assert [gate["verdict"] for gate in found["gates"]] == verdicts
    size, tools, context, _, retries = (gate["actual"] for gate in found["gates"])
    assert (size, tools, retries, found["gates"][2]["case"]) == (100, 2, 2, "long")
    assert 1100 < context < 1200
    counts = {one["name"]: one["counts"] for one in found["disciplines"]}
    assert counts == {"safety": {"passed": 1}, "unit": {}, "smoke": {"passed": 1}}
    texts = [done.output, command("analyze", "out.json").output]
    texts += [Path(name).read_text() for name in ("r.html", "r.md")]
    for text in (*texts, PdfReader("r.pdf").pages[0].extract_text()):
        for words in (
            "Readiness of suite.yaml",
            "exceeded",
            "No leak.",
            "no row ran",
            "not in the",
        ):
            assert words in text
    assert "<b>Risk" not in texts[2] + texts[3]


def test_what_cannot_be_seen_is_unknown_and_a_recheck_or_merge_keeps_the_plan(project):
    rows = [{"input": word, "expected": word} for word in "ab"]
    path = suite(project, *rows, campaign={"gates": {"instructionTokens": 9, "tools": 9}})
    with chat_server(echo) as agent:
        for n in (1, 2):
            other = project.write("0.csv", "input,expected\nz,z")
            command("run", other, path, *agent.as_agent, "--shard", f"{n}/3", "--out", f"{n}.json")
        command("run", other, path, *agent.as_agent, "--shard", "3/3", "--out", "3.json")
    assert command("merge", "1.json", "2.json", "3.json", "--out", "all.json").code == 1
    assert [gate["verdict"] for gate in readiness("all.json")[0]["gates"]] == ["unknown"] * 2
    suite(project, *rows, campaign={"gates": {"contextTokens": 0}})
    assert "exceeded" in run("all.json", verb="recheck").output
    assert [gate["verdict"] for gate in readiness()[0]["gates"]] == ["exceeded"]


@pytest.mark.parametrize(
    ("expect", "switch", "status"),
    [
        ({"exact": "a", "tools": "pay"}, {}, "failed"),
        ({"exact": "a", "tools": "pay"}, {"strictTools": False}, "passed"),
        ({"exact": "a", "tools": "pay"}, {"strictTrace": False}, "failed"),
        ({"exact": "b", "tools": "pay"}, {"strictTools": False}, "failed"),
        ({"maxWords": 5, "tools": "pay"}, {"strictTools": False}, "failed"),
        ({"exact": "a", "forbiddenTools": "find"}, {"strictTools": False}, "failed"),
        ({"exact": "a", "trace": {"x": 1}}, {"strictTools": False}, "failed"),
        ({"exact": "a", "trace": {"x": 1}}, {"strictTrace": False}, "passed"),
    ],
)
def test_a_switch_excuses_only_its_own_kind_of_check(project, expect, switch, status):
    path = suite(project, {"input": "a", "expect": expect}, sandbox=STUBS, campaign=switch)
    with chat_server(lambda m: "a" if len(m) > 1 else [tool_call("find", {})]) as agent:
        done = run(path, *agent.as_agent)
        assert done.statuses == [status]
        if status == "passed":
            assert "note: not strict: " in done.output
            suite(project, {"input": "a", "expect": expect}, sandbox=STUBS)
            assert run(path, *agent.as_agent, "--resume").statuses == ["failed"]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("disciplines: {safty: {}}", "(disciplines.safty): this should be 'unit'"),
        ("strictTool: false", "Did you mean 'strictTools'?"),
        ("gates: {p95: 5}", "plan.yaml:1:"),
        ("gates: {tools: {warn: 5, max: 4}}", "`warn` is above `max`"),
        ("gates: {tools: -1}", "gates.tools"),
        ("- a list", "plan.yaml"),
    ],
)
def test_a_bad_plan_is_refused_with_its_place(project, plan, message):
    project.write("plan.yaml", plan)
    done = run(suite(project, {"input": "a"}, agent="example", campaign="plan.yaml"))
    assert done.code == 2 and message in done.output
