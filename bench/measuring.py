"""What the benchmarks share: timing a command, and comparing rivals within one run."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

XGR_SUITE = [sys.executable, "-m", "xgr_suite"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest single process."""


def corpus() -> Path:
    if not (folder := os.environ.get("XGR_SUITE_CORPUS")):
        sys.exit("Set XGR_SUITE_CORPUS to the folder of XGR's exported files.")
    return Path(folder).resolve()


def cost(*command: object, cwd: Path | None = None) -> Cost:
    # Linux counts a parent's peak memory as its child's, so a small process stands between.
    go_between = [sys.executable, "-S", __file__, *map(str, command)]
    done = subprocess.run(go_between, cwd=cwd, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {done.returncode}")
    return Cost(*map(float, done.stdout.split()))


def interleaved(rivals: dict[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Medians of rounds in which each takes its turn, so that a busy spell slows all alike."""
    taken = [{name: rival() for name, rival in rivals.items()} for _ in range(rounds)]
    return {
        name: Cost(*map(statistics.median, zip(*(turn[name] for turn in taken), strict=True)))
        for name in rivals
    }


def print_growth(jobs: dict[str, list[object]], folders: list[Path], unit: str) -> None:
    """A table of each command in a small and a large folder, which are named after their sizes."""
    print("| |", *(f"{int(folder.name):,} {unit} |" for folder in folders), "Ratio |")
    print("|---|---|---|---|")
    for job, command in jobs.items():
        few, many = (cost(*command, cwd=folder) for folder in folders)
        cells = (f"{taken.seconds:.1f} s, {taken.megabytes:,.0f} MB" for taken in (few, many))
        print(f"| `{job}` | {' | '.join(cells)} | {many.seconds / few.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    began = time.perf_counter()
    code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - began, kilobytes / 1024)
    sys.exit(code)
