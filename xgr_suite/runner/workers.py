"""Running chain cases in other processes, on this machine or on a Dask cluster.

Each worker has an anvil of its own and no case depends on another, so where a case runs changes
nothing in its result. Results are passed on in the cases' order.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import TypeAlias

from xgr_suite.chain.network import Surroundings
from xgr_suite.chain.solidity import Compiler
from xgr_suite.chain.targets import Target
from xgr_suite.checks.evidence import Graph
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats import actions
from xgr_suite.formats.cases import ChainCase, SoliditySource
from xgr_suite.results.model import CaseResult, with_graphs
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.settings import Settings
from xgr_suite.signers.aliases import Signers

_CASES_PER_WORKER = 30  # below this, starting another anvil costs more than it saves
_LARGEST_BATCH = 16

Finished: TypeAlias = tuple[list[str], dict[str, Graph]]
"""A batch's results as JSON, which crosses between processes far quicker than a pickle."""


@dataclass(frozen=True)
class Job:
    """All that a worker needs besides its cases. It reads no file of the project."""

    target: Target
    settings: Settings
    signers: Signers
    surroundings: Surroundings
    compiler: Compiler

    @classmethod
    def of(cls, runner: ChainRunner) -> "Job":
        return cls(
            runner.target, runner.settings, runner.signers, runner.surroundings, runner.compiler
        )

    def runner(self) -> ChainRunner:
        network = EmbeddedNetwork(self.settings.devnet)
        runner = ChainRunner(network, self.target, self.settings, self.signers, self.surroundings)
        runner.compiler = self.compiler
        return runner


def can_travel(case: ChainCase, runner: ChainRunner) -> bool:
    """Compiles its contracts here. A case that talks to an agent or a backend stays here too."""
    if any(isinstance(action, actions.Converse | actions.HandOver) for action in case.actions):
        return False
    try:
        for contract in (contract for plan in case.plans.values() for contract in plan.contracts):
            if isinstance(contract.code, SoliditySource):
                runner.compiler.compile(contract.code)
    except XgrSuiteError:
        return False
    return True


def workers_for(cases: int, settings: Settings) -> int:
    # Real APIs may keep state, so their calls are made one at a time unless the user says so.
    if settings.allow_hosts:
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(min(cores, cases // _CASES_PER_WORKER), 1)


def can_fork() -> bool:
    """A fork shares the cases that are already read, but no other thread may be about."""
    return sys.platform == "linux" and threading.active_count() == 1


def in_order(
    batches: Sequence[range], submit: Callable[[range], "Future[Finished]"], ahead: int
) -> Generator[CaseResult, None, None]:
    """Only `ahead` batches are out at a time, so memory stays flat however many there are."""
    waiting = iter(batches)
    out = deque(map(submit, islice(waiting, ahead)))
    while out:
        cases, graphs = out.popleft().result()
        out.extend(map(submit, islice(waiting, 1)))
        for case in cases:
            yield with_graphs(CaseResult.model_validate_json(case), graphs)


def finished(results: Sequence[CaseResult]) -> Finished:
    graphs = {key: graph for result in results for key, graph in result.graphs.items()}
    return [result.model_dump_json(exclude_defaults=True) for result in results], graphs


def batches_of(start: int, stop: int, size: int) -> list[range]:
    return [range(first, min(first + size, stop)) for first in range(start, stop, size)]


def on_this_machine(
    runner: ChainRunner, cases: Sequence[ChainCase], workers: int
) -> Generator[CaseResult, None, None]:
    size = max(min(len(cases) // (4 * workers), _LARGEST_BATCH), 1)
    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    done = 0
    while done < len(cases):
        began_at = done
        stop_reader, stop_writer = context.Pipe(duplex=False)
        pool = ProcessPoolExecutor(workers, context, _enlist, (Job.of(runner), cases, stop_reader))
        try:
            batches = batches_of(done, len(cases), size)
            for result in in_order(batches, partial(_submit, pool), 3 * workers):
                done += 1
                yield result
        except BrokenExecutor:
            print("A worker was lost; its cases are run again.", file=sys.stderr)
        finally:
            if done < len(cases):
                stop_writer.send(None)
            pool.shutdown(cancel_futures=True)
        if done == began_at:  # no progress, so these may be what kills workers: try them here
            with closing(runner.network):
                yield from map(runner.run, cases[done : done + size])
            done += size


def _submit(pool: ProcessPoolExecutor, batch: range) -> "Future[Finished]":
    return pool.submit(_work, batch)


_runner: ChainRunner
_cases: Sequence[ChainCase]


def _enlist(job: Job, cases: Sequence[ChainCase], stop: Connection) -> None:
    global _runner, _cases
    _runner, _cases = job.runner(), cases
    gc.freeze()  # or every full collection would walk all the cases, and copy their pages
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the runner decides what Ctrl-C means
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_the_run() -> None:
        wait([parent.sentinel, stop])
        os._exit(0)  # anvil's warden sees this, and ends anvil

    threading.Thread(target=end_with_the_run, daemon=True).start()


def _work(batch: range) -> Finished:
    return finished([_runner.run(_cases[index]) for index in batch])
