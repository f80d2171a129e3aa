"""Runs a second on the KYC scenario: `explore` against `run` with one worker.

Both times are of whole commands, start-up included. A search's runs are not all as long as the
scenario's own, since some payloads are turned away at the first step; so processes are shown too.
"""

import argparse
import json
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from chain import write_table
from measuring import XGR_SUITE, Cost, corpus, cost, interleaved

PROCESSES_A_CASE = 14


def search(runs: int, out: Path) -> Cost:
    command = [*XGR_SUITE, "explore", corpus() / "kyc_scenario.json", "--runs", runs, "--out", out]
    began = time.perf_counter()
    # It exits with 1, since that scenario has a fault.
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=False)
    return Cost(time.perf_counter() - began, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_table(folder, options.cases)
        rivals = {
            "run --jobs 1": partial(cost, *XGR_SUITE, "run", folder / "table.yaml", "--jobs", 1),
            "explore": partial(search, options.runs, folder / "report.json"),
        }
        costs = interleaved(rivals, options.rounds)
        [made] = json.loads((folder / "report.json").read_bytes())["searches"]
    counts = {
        "run --jobs 1": (options.cases, options.cases * PROCESSES_A_CASE),
        "explore": (made["runs"], made["processes"]),
    }
    rates = {name: [count / costs[name].seconds for count in counts[name]] for name in rivals}
    usual_runs, usual_processes = rates["run --jobs 1"]
    for name, (runs, processes) in rates.items():
        print(
            f"{name:<14}{runs:7.0f} runs a second {runs / usual_runs:5.1f}x"
            f"{processes:9.0f} processes a second {processes / usual_processes:5.1f}x"
        )


if __name__ == "__main__":
    main()
