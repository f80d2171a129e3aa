"""A sheet for the page's grid."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import Field

from xgr_suite.errors import BadInputError
from xgr_suite.formats.sheets import sheet_behind
from xgr_suite.formats.sheets_layout import Layout
from xgr_suite.records import Json, StrictRecord
from xgr_suite.studio.suites import SuiteFile
from xgr_suite.workbench import folder, grids
from xgr_suite.workbench.row_outcomes import row_outcomes

router = APIRouter(prefix="/sheet", include_in_schema=False)


class Sheet(StrictRecord):
    path: str
    """The suite, which is the sheet's own file or a YAML file that names it."""
    version: str
    tabs: list[grids.GridTab] = Field(min_length=1)
    file: str = ""
    agent: str = ""
    evaluator: str = ""
    intents: list[str] = []
    tools: list[str] = []
    flatten: bool = False


@router.get("")
def read_sheet(path: str) -> Sheet:
    source = SuiteFile(folder.editable(path), folder.project_settings())
    file, suite = folder.editable(source.sheet or source.path), source.suite
    version = folder.version_of(file)  # first, so that a change during the reading is noticed
    return Sheet(
        path=source.path.as_posix(),
        version=version,
        tabs=grids.tabs_of(_layouts(source.path), suite.columns),
        file=file.as_posix(),
        agent=suite.agent,
        evaluator=suite.style.evaluator,
        intents=list(suite.style.intents or ()),
        tools=[tool.name for tool in suite.sandbox or ()],
    )


@router.put("")
def save_sheet(sheet: Sheet) -> Sheet:
    tables = [layout.table for layout in _layouts(folder.editable(sheet.path))]
    grids.save_tabs(tables, sheet.tabs, sheet.version, sheet.flatten)
    return read_sheet(sheet.path)


@router.get("/outcomes")
def sheet_outcomes(path: str) -> dict[int, Json]:
    return row_outcomes(folder.editable(path), folder.project_settings())


def _layouts(suite: Path) -> list[Layout]:
    if not (layouts := sheet_behind(suite, folder.project_settings())):
        raise BadInputError("the sheet is empty", place=str(suite), remedy="Give it a header row.")
    return layouts
