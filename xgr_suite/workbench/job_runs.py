"""A run inside a job's process. It asks for the same consent as the command line."""

import shlex
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from xgr_suite.chain.sessions import kill_session
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.formats.actions import HandOver
from xgr_suite.formats.cases import Case, ChainCase
from xgr_suite.records import Json
from xgr_suite.results.model import CaseResult
from xgr_suite.results.wording import plural, printable
from xgr_suite.runner.agent_options import AgentOptions, Traffic, probed
from xgr_suite.runner.preflight import Preview, described
from xgr_suite.runner.selection import Selection
from xgr_suite.runner.suite import Run
from xgr_suite.workbench import folder
from xgr_suite.workbench.job_line import Line
from xgr_suite.workbench.job_records import Brief, Outcome, RunRequest

_WATCH_SECONDS = 0.2


class JobRun:
    def __init__(self, request: RunRequest, brief: Brief, line: Line) -> None:
        self._line = line
        settings = self._settings = folder.project_settings()
        settings.mocks += map(Path, request.mocks)
        settings.sheets.judge = request.judge or settings.sheets.judge
        settings.sheets.concurrency = request.concurrency or settings.sheets.concurrency
        paths = list(map(folder.inside, request.paths))
        numbers = [range(number, number + 1) for number in request.numbers]
        selection = Selection.load(paths, settings).filter(request.keyword, numbers)
        if request.probe:
            selection.narrow(probed(selection.cases), "--probe")
        cases, repeats = selection.cases, not request.probe and request.repeat
        self._left = len(cases)
        self._run = Run(
            cases,
            settings,
            brief.password_file,
            brief.out,
            resume=True,
            agent_options=AgentOptions(
                request.agent, trials={"repeats": repeats} if repeats else {}
            ),
            selection=selection,
            confirm_traffic=self._confirm_traffic,
            network=NetworkChoice(request.network),
            is_paused=lambda: line.is_paused,
        )

    def run(self) -> None:
        run, line = self._run, self._line
        line.report(total=self._left)
        if commands := _commands(run.cases):
            self._require("Run these commands on this machine?", commands, "Run them")
            run.allow_commands = True
        with run:
            if (preview := run.preview) and not preview.runner.target.is_local:
                preview.require_funds()
                bill = [printable(text, 20_000) for text in described(preview)]
                self._require(f"Send this to {preview.runner.target.name}?", bill, "Send")
            with self._watched(preview):
                summary = run.execute(self._note)
            line.is_stoppable = False
            if preview:
                self._offer_to_kill(preview)
        halt = "paused" if line.is_paused else "stopped"
        line.report(state=halt if summary.interrupted else "done", status=summary.status)

    def _note(self, result: CaseResult) -> None:
        self._left -= 1
        self._line.is_stoppable &= self._left > 0
        self._line.report(outcomes=[Outcome.of(result)])

    def _require(self, title: str, lines: list[str], agreement: str) -> None:
        if not self._line.agrees(title, lines, agreement):
            raise KeyboardInterrupt

    def _confirm_traffic(self, traffic: Traffic) -> None:
        if traffic.total > self._settings.sheets.confirm_above:
            lines = [
                plural(traffic.conversations, "conversation"),
                f"{traffic.agent:,} requests to the agent",
                f"{traffic.judge:,} to the judge, and {traffic.user:,} to the simulated user",
            ]
            self._require(f"Send up to {traffic.total:,} requests?", lines, "Send")

    def _offer_to_kill(self, preview: Preview) -> None:
        alive = preview.network.left_alive()
        title = f"Kill {plural(len(alive), 'session')} left alive, which may still run and pay?"
        lines = [f"Session {number} of {owner.alias}, {owner.address}" for owner, number in alive]
        if alive and self._line.agrees(title, lines, "Kill"):
            for owner, number in alive:
                kill_session(preview.network, owner, number)

    @contextmanager
    def _watched(self, preview: Preview | None) -> Iterator[None]:
        """A remote step takes seconds, so its graph is lit while the case is still running."""
        ended = threading.Event()

        def watch(preview: Preview) -> None:
            while not ended.wait(_WATCH_SECONDS):
                self._line.report(sessions=_sessions_so_far(preview))

        if preview:
            threading.Thread(target=watch, args=[preview], daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def _sessions_so_far(preview: Preview) -> list[Json]:
    player = preview.runner.player
    return [
        {
            "name": session.name,
            "graph": session.graph,
            "visits": {row.step_id: [row.status] for row in preview.network.last_seen(session.key)},
        }
        for session in list(player.sessions.values() if player else ())
    ]


def _commands(cases: Sequence[Case]) -> list[str]:
    commands = (
        printable(f"{case.file}: {shlex.join(step.command)}", limit=2**31)
        for case in cases
        if isinstance(case, ChainCase)
        for step in case.actions
        if isinstance(step, HandOver) and step.command
    )
    return list(dict.fromkeys(commands))
