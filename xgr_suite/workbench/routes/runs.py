"""Starting, watching and stopping runs."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from xgr_suite.workbench.context import TheContext
from xgr_suite.workbench.job_records import Order, Progress, RunRequest
from xgr_suite.workbench.jobs import Job

router = APIRouter(prefix="/runs", tags=["Runs"])
_NO_CASES = 2**62


@router.post("", status_code=202)
def start_run(request: RunRequest, context: TheContext) -> Progress:
    """Starts a run. One that needs consent waits in the state `asking`, with its question."""
    return context.jobs.start(request).progress()


@router.get("")
def list_runs(context: TheContext) -> list[Progress]:
    """Lists the latest runs of this launch, without their cases."""
    return [job.progress(_NO_CASES) for job in context.jobs.by_id.values()]


@router.get("/{run_id}")
def watch_run(run_id: str, context: TheContext, since: Annotated[int, Query(ge=0)] = 0) -> Progress:
    """Gives a run's state, and its finished cases apart from the first `since`."""
    return context.jobs[run_id].progress(since)


@router.post("/{run_id}/answer")
def answer(run_id: str, agrees: Annotated[bool, Body(embed=True)], context: TheContext) -> Progress:
    """Answers the run's question."""
    return _ordered(context.jobs[run_id], "yes" if agrees else "no")


@router.post("/{run_id}/pause")
def pause_run(run_id: str, context: TheContext) -> Progress:
    """Lets the cases that are under way finish, and begins no more."""
    return _ordered(context.jobs[run_id], "pause")


@router.post("/{run_id}/resume")
def resume_run(run_id: str, context: TheContext) -> Progress:
    """Runs what a paused run has left."""
    context.jobs.resume(job := context.jobs[run_id])
    return job.progress()


@router.post("/{run_id}/stop")
def stop_run(run_id: str, context: TheContext) -> Progress:
    """Stops at once, and keeps the results so far."""
    return _ordered(context.jobs[run_id], "stop")


def _ordered(job: Job, order: Order) -> Progress:
    job.order(order)
    return job.progress(_NO_CASES)
