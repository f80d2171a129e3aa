"""What the benchmarks share: timing a command, and comparing rivals within one run."""

import os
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
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(list(map(str, command)), cwd=cwd, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{' '.join(map(str, command))} exited with {child.returncode}")
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def interleaved(rivals: dict[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """Medians of rounds in which each takes its turn, so that a busy spell slows all alike."""
    taken = [{name: rival() for name, rival in rivals.items()} for _ in range(rounds)]
    return {
        name: Cost(*map(statistics.median, zip(*(turn[name] for turn in taken), strict=True)))
        for name in rivals
    }
