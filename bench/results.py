"""Times analyze, compare and the HTML report at two sizes, to show how they grow.

The bundles repeat the cases of a real run of the examples, and of one in which some fail.
"""

import argparse
import io
import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from xgr_suite.cli import app
from xgr_suite.results.model import RunHeader
from xgr_suite.results.store import Journal, read_result
from xgr_suite.results.tally import Tally

JOBS = {
    "analyze": ["analyze", "candidate.json"],
    "compare": ["compare", "baseline.json", "candidate.json"],
    "HTML": ["report", "candidate.json", "--html", "report.html"],
}
FAULTS = {"stock: 10": "stock: 9", "limitEur: 5000": "limitEur: 6000", "price: 42.20": "price: 0"}


def run_examples(folder: Path) -> None:
    for name in ("bundles", "contracts", "scenarios"):
        shutil.copytree(Path(__file__).parents[1] / name, folder / name)
    command(["run", "scenarios", "--out", "baseline.json"], folder)
    for path in (folder / "scenarios").rglob("*.yaml"):
        for right, wrong in FAULTS.items():
            path.write_text(path.read_text().replace(right, wrong))
    command(["run", "scenarios", "--out", "candidate.json"], folder)


def enlarge(source: Path, target: Path, size: int) -> None:
    bundle, journal = read_result(source), Journal(target)
    cases = list(islice(cycle(bundle.cases), size))
    for number, case in enumerate(cases, 1):
        title = f"{case.title}, copy {number}"
        journal.append(case.model_copy(update={"id": title, "title": title}))
    summary = Tally.of(cases).summary(bundle.duration_ms)
    journal.finish(RunHeader.model_validate(dict(bundle)), summary)


def command(arguments: list[str], folder: Path) -> None:
    with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        code = app(arguments, standalone_mode=False)
    if code not in (None, 0, 1):
        sys.exit(f"xgr-suite {' '.join(arguments)} exited with {code}")


def timed(arguments: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes. A run on one case comes first, to leave imports out."""
    command(arguments, folder.with_name("1"))
    began = time.perf_counter()
    command(arguments, folder)
    seconds = time.perf_counter() - began
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    small, large = options.sizes
    with TemporaryDirectory() as temporary, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        root = Path(temporary)
        run_examples(root)
        folders = [root / str(size) for size in (1, small, large)]
        for folder in folders:
            for name in ("baseline.json", "candidate.json"):
                enlarge(root / name, folder / name, int(folder.name))
        print(f"| | {small:,} cases | {large:,} cases | Ratio | Peak memory |")
        print("|---" * 5 + "|")
        for job, arguments in JOBS.items():
            # Sizes take turns, so that a busy moment of the machine weighs on each alike.
            turns = folders[1:] * options.rounds
            results = list(fresh.map(timed, [arguments] * len(turns), turns))
            (few, _), (many, memory) = min(results[::2]), min(results[1::2])
            print(f"| {job} | {few:.2f} s | {many:.2f} s | {many / few:.1f} | {memory:.0f} MB |")
        for name in ("candidate.json", "report.html"):
            print(f"{name}: {(folders[-1] / name).stat().st_size / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
