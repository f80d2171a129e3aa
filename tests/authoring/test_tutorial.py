"""The tutorial is followed as it is written, and prints what it shows."""

import re
import shlex
from xml.etree import ElementTree

from support.project import REPOSITORY
from xgr_suite.formats.documents import read_document

BLOCK = re.compile(r"(?:Save this as\s`([^`]+)`:\n\n)?```(\w+)\n(.*?)```\n", re.DOTALL)


def follow(project, command, shown=""):
    program, *arguments = shlex.split(command)
    assert program == "xgr-suite"
    done = project.cli(*arguments)
    assert done.returncode == ("FAILED" in shown), done.output
    pieces = [piece.strip() for line in shown.splitlines() for piece in line.split("...")]
    assert re.search(".*?".join(map(re.escape, filter(None, pieces))), done.stdout, re.DOTALL), (
        done.output
    )


def test_the_tutorial_leads_from_a_failure_to_a_green_ci(project):
    text = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    for file, language, body in BLOCK.findall(text):
        if language != "console":
            project.write(file, body)
            continue
        for entry in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
            follow(project, *entry.split("\n", 1))
    workflow = read_document(project.folder / ".github/workflows/processes.yml").data
    for step in workflow["jobs"]["test"]["steps"]:
        if step.get("run", "").startswith("xgr-suite"):
            follow(project, step["run"])
    assert project.read_json("reports/result.json")["status"] == "passed"
    [case] = ElementTree.parse("reports/junit.xml").iter("testcase")
    assert case.get("name") == "An approved expense is paid"
