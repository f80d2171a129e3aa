"""Searching for faults, and what was found."""

from fastapi import APIRouter
from fastapi.responses import FileResponse, Response

from xgr_suite.records import Json, StrictRecord
from xgr_suite.workbench import explorations, history
from xgr_suite.workbench.context import TheContext
from xgr_suite.workbench.job_records import ExplorationRequest, Progress

router = APIRouter(prefix="/explorations", tags=["Explorations"])


class ChosenFault(StrictRecord):
    file: str
    number: int


@router.post("", status_code=202)
def start_exploration(request: ExplorationRequest, context: TheContext) -> Progress:
    """Starts a search as `xgr-suite explore` does. Watch and stop it as a run."""
    return context.jobs.start(request).progress()


@router.get("")
def list_explorations() -> list[explorations.StoredExploration]:
    """Lists the stored searches, newest first."""
    return explorations.stored_explorations()


@router.get("/findings")
def fetch_findings(file: str) -> Response:
    """Gives a search as it is stored."""
    explorations.load(file)  # so that nothing else is handed out
    return FileResponse(history.result_path(file), filename="exploration.json")


@router.post("/scenarios")
def keep_fault(request: ChosenFault) -> str:
    """Saves a fault, counted from 1, as a scenario that replays it, and gives its path."""
    return explorations.keep(request.file, request.number).as_posix()


@router.get("/view", include_in_schema=False)
def view(file: str) -> Json:
    return explorations.view(file)
