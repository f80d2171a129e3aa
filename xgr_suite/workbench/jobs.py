"""Runs and searches in the background, as the server sees them.

Each is a process of its own, so stopping it is Ctrl-C, and a busy one does not slow the page.
"""

import secrets
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.results.model import Problem
from xgr_suite.workbench import folder
from xgr_suite.workbench.job_records import (
    Brief,
    ExplorationRequest,
    Order,
    Outcome,
    Progress,
    Report,
    RunRequest,
)

Process = subprocess.Popen[bytes]
_ENDED = ("paused", "stopped", "done", "broken")
_REMEMBERED = 20


class Job:
    def __init__(
        self, request: RunRequest | ExplorationRequest, password_file: Path | None
    ) -> None:
        self.id = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3] + f"-{secrets.token_hex(2)}"
        if isinstance(request, ExplorationRequest):
            out = folder.own(folder.EXPLORATIONS.name, f"{self.id}.json")
            self._brief = Brief(exploration=request, out=out, password_file=password_file)
        else:
            scope = (
                "-probe" if request.probe else "-part" * bool(request.numbers or request.keyword)
            )
            out = folder.own(folder.RUNS.name, f"{self.id}{scope}.json")
            self._brief = Brief(run=request, out=out, password_file=password_file)
        self._paths = request.paths
        self._turn = threading.Lock()

    @property
    def state(self) -> str:
        return self._report.state

    def begin(self, process: Process) -> None:
        """After a pause it goes on as `run --resume` does, and reports the earlier cases first."""
        self._process, self._report, self._outcomes = process, Report(), list[Outcome]()
        self._send(self._brief.model_dump_json())
        threading.Thread(target=self._listen, daemon=True).start()

    def progress(self, since: int = 0) -> Progress:
        with self._turn:
            return Progress(
                **dict(self._report) | {"outcomes": self._outcomes[since:]},
                id=self.id,
                paths=self._paths,
                counts=Counter(outcome.status for outcome in self._outcomes),
                result=self._brief.out.as_posix(),
                is_stored=self.state in _ENDED and self._brief.out.exists(),
                is_exploration=self._brief.exploration is not None,
            )

    def order(self, order: Order) -> None:
        with self._turn:
            match order, (report := self._report).state:
                case "yes" | "no", "asking":
                    report.state = "running"
                case "yes" | "no", _:
                    raise BadInputError("the run has asked nothing")
                case "pause", "running" if self._brief.run:
                    report.state = "pausing"
                case "stop", "running" | "asking" | "pausing":
                    report.state = "stopping"
                case "stop", "paused":
                    report.state = "stopped"
                    return
                case _:
                    return
            report.question = None
            self._send(order)

    def close(self) -> None:
        _dismiss(self._process)

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has just ended
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()

    def _listen(self) -> None:
        process, report = self._process, self._report
        assert process.stdout
        for line in process.stdout:
            news = Report.model_validate_json(line)
            with self._turn:
                self._outcomes += news.outcomes
                for name in news.model_fields_set:
                    setattr(report, name, getattr(news, name))
        if report.state not in _ENDED:
            report.error = Problem(message="the run broke down", remedy="See the terminal.")
            report.state = "broken"
        _dismiss(process)
        process.stdout.close()


class Jobs:
    """One at a time: two would share an agent's rate limit, or a signer's nonce."""

    def __init__(self, password_file: Path | None) -> None:
        self._password_file = password_file
        self._turn = threading.Lock()
        self._spare = _new_process()  # it does its imports while nobody waits
        self.by_id: dict[str, Job] = {}

    def start(self, request: RunRequest | ExplorationRequest) -> Job:
        for name in (*request.paths, *request.mocks):
            folder.inside(name)
        with self._turn:
            self._begin(job := Job(request, self._password_file))
            self.by_id = dict(list(self.by_id.items())[-_REMEMBERED:]) | {job.id: job}
            return job

    def resume(self, job: Job) -> None:
        with self._turn:
            if job.state != "paused":
                raise BadInputError(f"the run is {job.state}, not paused")
            self._begin(job)

    def close(self) -> None:
        self._spare.kill()
        for job in self.by_id.values():
            job.close()

    def __getitem__(self, run_id: str) -> Job:
        if run_id not in self.by_id:
            remedy = "Finished runs are under /api/results."
            raise BadInputError(f"there is no run {run_id!r}", remedy=remedy)
        return self.by_id[run_id]

    def _begin(self, job: Job) -> None:
        if any(other.state not in _ENDED for other in self.by_id.values()):
            remedy = "Wait for it, or stop it under Results."
            raise BadInputError("another run is under way", remedy=remedy)
        job.begin(self._spare)
        self._spare = _new_process()


def _new_process() -> Process:
    # With -P, no file of the project is taken for a module. In its own session, it hears of a
    # Ctrl-C on the terminal once, from us.
    command = [sys.executable, "-P", "-m", "xgr_suite.workbench.job_process"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)


def _dismiss(process: Process) -> None:
    """At the end of its input, it stores what has finished and exits."""
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(10)
