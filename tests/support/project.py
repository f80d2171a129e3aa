"""A user's project folder, and the two ways of running it: the command and the API."""

import json
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

from xgr_suite.runner.suite import Run, select_cases
from xgr_suite.settings import load_settings

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "xgr_suite"]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = dedent(content) if isinstance(content, str) else json.dumps(content, indent=1)
        path.write_text(text)
        return Path(name)

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def cli(self, *arguments, **options):
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=240,
            **options,
        )
        done.output = done.stdout + done.stderr
        assert "Traceback" not in done.output, done.output
        return done

    def run(self, *paths, **overrides):
        settings = load_settings().model_copy(update=overrides)
        results = []
        with Run(select_cases(list(map(Path, paths)), settings), settings) as run:
            run.execute(results.append)
        return results

    def scenario(self, content, **overrides):
        """Runs a scenario that has one case, given as YAML text or as data."""
        [result] = self.run(self.write("test.yaml", content), **overrides)
        return result


def one_step(rule, *steps, payload=None, **rest):
    """A scenario whose bundle `b` has the single step `A`, started and then followed by `steps`."""
    bundle = {"orchestration": {"structure": {"A": {"rule": "R"}}}, "rules": {"R": rule}}
    start = {"start": "b", "payload": payload or {}}
    steps = steps or [{"expect": "b", "steps": {"A": "valid"}}]
    return {"title": "one step", "bundles": {"b": bundle}, "steps": [start, *steps], **rest}


def failures(result):
    return [(check.label, check.actual) for check in result.checks if check.status != "passed"]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
