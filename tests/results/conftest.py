"""Real runs of small projects, made once for all the tests of results."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from results.runs import LOAN, ODD, TALKS, bundle_of

from support.keys import store_key
from support.project import REPOSITORY, Project
from xgr_suite.results.store import read_result
from xgr_suite.runner.suite import Run, select_cases
from xgr_suite.settings import load_settings

ORDER = (REPOSITORY / "scenarios/order_reserves_stock.yaml").read_text()
EXPENSE = (REPOSITORY / "scenarios/expense_is_approved.yaml").read_text()
DESK = (REPOSITORY / "scenarios/agents/help_desk.yaml").read_text()
# An earlier session of each owner, so that the real ones get other ids.
DECOYS = """
  - {start: warehouse, as: decoy1, payload: {stock: 1}}
  - {start: order, as: decoy2}
"""
PROJECTS = {
    "green": {"loan": LOAN, "order": ORDER, "expense": EXPENSE},
    "red": {
        "loan": LOAN.replace("salary: 1200", "salary: 900"),
        "order": ORDER.replace("stock: 10", "stock: 9"),
        "expense": EXPENSE.replace("change: 120", "change: 121"),
    },
    "desk": {"desk": DESK},
    "desk_edited": {
        "desk": DESK.replace("pick: Check its", "pick: No such").replace("Words: 20", "Words: 5")
    },
    "odd": {"odd": ODD, "broken": "title: [unclosed"},
    "redeployed": {
        "loan": LOAN,
        "order": ORDER.replace("\nsteps:\n", "\nsteps:" + DECOYS),
        "expense": EXPENSE,
    },
}


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """The file of a run, by the name of its project."""
    folder = tmp_path_factory.mktemp("runs")

    def file_of(name):
        out = folder / f"{name}.json"
        if name == "talks":
            out.write_text(bundle_of(TALKS).model_dump_json())
        elif not out.exists():
            _run(Project(folder / name), name, out)
        return out

    return file_of


@pytest.fixture
def bundle(stored):
    """A run by the name of its project, read afresh so that a test may change it."""
    return lambda name: read_result(stored(name))


def _run(project, name, out):
    shutil.copytree(REPOSITORY / "bundles", project.folder / "bundles")
    for file, text in PROJECTS[name].items():
        project.write(f"scenarios/{file}.yaml", text)
    if name == "redeployed":
        for alias in ("shop", "depot", "company", "employee", "manager", "owner"):
            store_key(project, f"signers/{alias}.json")
    password = project.write("password", "pw")
    with chdir(project.folder):
        settings = load_settings()
        with Run(select_cases([Path("scenarios")], settings), settings, password, out) as run:
            run.execute(lambda _: None)
    data = json.loads(out.read_text())
    for case in data["cases"]:
        case["sessions"] = [s for s in case["sessions"] if "decoy" not in s["name"]]
        case["checks"] = [c for c in case["checks"] if "decoy" not in c.get("session", "")]
    out.write_text(json.dumps(data))
