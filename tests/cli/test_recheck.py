from support.project import one_step

RULE = {"payload": {"n": {"type": "int64"}}, "onValid": {"payload": {"twice": "[n] * 2"}}}
NO_TOOLS = {"env": {"PATH": "", "XGR_SUITE_CACHE": "no-cache"}}


def doubling(expected, n=2):
    expect = {"expect": "b", "steps": {"A": {"output": {"twice": expected}}}}
    return one_step(RULE, expect, {"balance": "owner", "change": {"lt": 0}}, payload={"n": n})


def test_edited_expectations_are_judged_with_no_chain(project):
    project.write("t.yaml", doubling(5))
    assert project.cli("run", "--out", "r.json").returncode == 1
    assert "expected 5, got 4" in project.cli("recheck", "r.json", **NO_TOOLS).stdout
    project.write("t.yaml", doubling(4))
    assert project.cli("recheck", "r.json", "--out", "again.json", **NO_TOOLS).returncode == 0
    before, after = (project.read_json(name)["cases"][0] for name in ("r.json", "again.json"))
    assert (after["status"], after["sessions"]) == ("passed", before["sessions"])


def test_what_the_run_cannot_answer_is_pending(project):
    project.write("t.yaml", doubling(4))
    project.cli("run", "--out", "r.json")
    looks_further = doubling(4)
    looks_further["steps"].append({"balance": "b.R", "is": 0})
    edits = {
        "has changed since the run": doubling(4, n=3),
        "did not look at this": looks_further,
        "does not have this case": doubling(4) | {"title": "renamed"},
    }
    for reason, edited in edits.items():
        project.write("t.yaml", edited)
        done = project.cli("recheck", "r.json")
        assert (done.returncode, done.stdout[:7], reason in done.stdout) == (1, "PENDING", True)
