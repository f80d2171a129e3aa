"""Stored results: their history, views and exports."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse, HTMLResponse, Response

from xgr_suite import api
from xgr_suite.file_kinds import FileKind
from xgr_suite.records import Json
from xgr_suite.results import exports
from xgr_suite.results.analysis import Analysis
from xgr_suite.results.comparison import Comparison
from xgr_suite.results.coverage import Coverage
from xgr_suite.results.html.case_data import case_data
from xgr_suite.results.html.page import html_report
from xgr_suite.workbench import folder, history

router = APIRouter(prefix="/results", tags=["Results"])
Export = Literal[
    "report.html",
    "report.pdf",
    "junit.xml",
    "summary.md",
    "snapshot.csv",
    "snapshot.xlsx",
    "responses.csv",
    "responses.xlsx",
]
_SHEETS = {"snapshot": exports.snapshot_rows, "responses": exports.response_rows}
_REPORTS = {"html": "html", "pdf": "pdf", "xml": "junit", "md": "markdown"}


@router.get("")
def list_results() -> list[history.StoredRun]:
    """Lists the stored runs, newest first."""
    return history.stored_runs()


@router.get("/bundle")
def fetch_bundle(file: str) -> Response:
    """Gives a result bundle as it is stored."""
    history.load(file)  # so that nothing but a result is handed out
    return FileResponse(history.result_path(file), filename=Path(file).name)


@router.get("/analysis")
def analyze(file: str) -> Analysis:
    """Gives what `xgr-suite analyze --json` prints."""
    return api.analyze(history.load(file))


@router.get("/coverage")
def coverage(file: str) -> Coverage:
    """Gives the steps, branches and rules that a run covered."""
    return api.coverage(history.load(file))


@router.get("/comparison")
def compare(file: str, baseline: str) -> Comparison:
    """Gives what `xgr-suite compare --json` prints."""
    return api.compare([(Path(name).name, history.load(name)) for name in (baseline, file)])


@router.get("/report", response_class=HTMLResponse)
def report(file: str, baseline: str = "") -> Response:
    """Gives the HTML report, with a comparison if a baseline is named."""
    page = "".join(html_report(history.load(file), compare(file, baseline) if baseline else None))
    # The page brings its own policy, which allows its one script and no request at all.
    return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'self'"})


@router.get("/export")
def export(file: str, name: Export, baseline: str = "") -> Response:
    """Gives a run as a file to download."""
    bundle, (stem, _, suffix) = history.load(file), name.partition(".")
    with folder.scratch(name) as made:
        if stem in _SHEETS:
            exports.write_sheets(made, [(stem, _SHEETS[stem](bundle.cases))], FileKind.NONE)
        else:
            comparison = compare(file, baseline) if baseline else None
            api.write_reports(bundle, comparison=comparison, **{_REPORTS[suffix]: made})
        content = made.read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.get("/case", include_in_schema=False)
def case_view(file: str, test: str, number: int) -> Json:
    return case_data(history.stored_case(file, test, number))
