"""Unsaved text: the changes that a form makes to it, and what is wrong with it."""

from functools import cache
from pathlib import Path
from typing import get_args

from fastapi import APIRouter

from xgr_suite.checks.conversation_expectations import Requirement
from xgr_suite.checks.conversation_questions import EVALUATOR_SETS
from xgr_suite.errors import BadInputError
from xgr_suite.formats.sheets_columns import COLUMNS
from xgr_suite.formats.sheets_expectations import EVALUATORS
from xgr_suite.formats.sheets_schema import Fault
from xgr_suite.records import Json, StrictRecord
from xgr_suite.results.html.page import drawing_parts
from xgr_suite.results.model import Problem
from xgr_suite.workbench import catalogue, folder, inspection, text_edits
from xgr_suite.workbench.typed_values import spelt

router = APIRouter(include_in_schema=False)


class Draft(StrictRecord):
    path: str
    text: str
    edits: list[text_edits.Edit] = []


@router.post("/draft/edit")
def edit(draft: Draft) -> Json:
    text, file = draft.text, Path(draft.path)
    for change in draft.edits:
        text = text_edits.edited(text, file, change)
    try:
        data = text_edits.parsed(text, file)
    except BadInputError as error:
        return {"text": text, "kind": "unreadable", "problem": Problem.of(error)}
    return {"text": text, "kind": catalogue.kind_of(data), "data": spelt(data)}


@router.post("/draft/inspect")
def inspect(draft: Draft) -> inspection.Inspection:
    return inspection.inspect(folder.editable(draft.path), draft.text)


@router.get("/vocabulary")
@cache
def vocabulary() -> Json:
    return {
        "columns": [column.name for column in COLUMNS],
        "evaluators": list(dict.fromkeys(EVALUATORS.values())),
        "scores": EVALUATOR_SETS,
        "requirements": get_args(Requirement),
        "faults": get_args(Fault),
        "drawingParts": drawing_parts(),
    }
