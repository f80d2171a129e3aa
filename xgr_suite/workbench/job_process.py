"""The process that carries out one job."""

import time

from xgr_suite import api
from xgr_suite.collector import collecting_rarely
from xgr_suite.errors import XgrSuiteError
from xgr_suite.results.model import Problem
from xgr_suite.results.wording import plural
from xgr_suite.workbench import folder
from xgr_suite.workbench.job_line import Line
from xgr_suite.workbench.job_records import Brief, ExplorationRequest
from xgr_suite.workbench.job_runs import JobRun

_REPORT_SECONDS = 0.1


@collecting_rarely()
def main() -> None:
    line = Line()
    brief = line.brief()
    folder.confine(brief.password_file)
    try:
        line.listen()
        if brief.run:
            JobRun(brief.run, brief, line).run()
        elif brief.exploration:
            _explore(brief.exploration, brief, line)
    except KeyboardInterrupt:
        line.report(state="stopped")
    except XgrSuiteError as error:
        line.is_stoppable = False
        line.report(state="broken", error=Problem.of(error))


def _explore(request: ExplorationRequest, brief: Brief, line: Line) -> None:
    reported_at = 0.0

    def on_progress(_title: str, runs: int, faults: int) -> None:
        nonlocal reported_at
        if time.monotonic() > reported_at + _REPORT_SECONDS:
            reported_at = time.monotonic()
            line.report(activity=f"{plural(runs, 'run')}, {plural(faults, 'fault')} so far")

    found = api.explore(
        *map(folder.inside, request.paths),
        seed=request.seed,
        runs=request.runs,
        out=brief.out,
        mocks=request.mocks,
        password_file=brief.password_file,
        settings=folder.project_settings(),
        on_progress=on_progress,
    )
    line.is_stoppable = False
    activity = f"{plural(found.runs, 'run')}, {plural(len(found.faults), 'fault')}"
    line.report(state="done", status=found.status, activity=activity)


if __name__ == "__main__":
    main()
