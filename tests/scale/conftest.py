import pytest

from support import exports
from support.project import one_step


@pytest.fixture
def suite(project):
    """Writes a table of cases in which every seventh fails, with a plan and a broken file beside."""

    def write(rows):
        rule = exports.reads_box(7) | {"payload": {"n": {"type": "int64"}}}
        rule["rules"].append("[n] % 7 != 3")
        contracts = {"box": {"code": exports.SOURCE, "args": [7]}}
        cases = [{"n": n} for n in range(rows)]
        project.write(
            "s/a.yaml", one_step(rule, payload={"n": "$n"}, contracts=contracts, cases=cases)
        )
        project.write("s/b.json", "{")
        project.write("s/c.json", exports.plans(exports.plan()))

    return write


@pytest.fixture
def outcome(project):
    """A stored run without what is measured."""

    def read(name):
        bundle = project.read_json(name)
        for case in bundle["cases"]:
            del case["durationMs"]
        return {key: bundle[key] for key in ("status", "counts", "graphs", "cases")}

    return read
