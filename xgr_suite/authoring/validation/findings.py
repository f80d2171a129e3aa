"""One thing that is wrong, or that looks wrong."""

from dataclasses import dataclass
from typing import Literal

from xgr_suite.errors import XgrSuiteError
from xgr_suite.formats.documents import Place


@dataclass(frozen=True, slots=True)
class Finding:
    level: Literal["error", "warning"]
    code: str
    place: Place | str
    """Kept as a `Place` where there is one, since finding its line means reading the file."""
    message: str
    remedy: str


def error(code: str, place: Place | str, message: str, remedy: str) -> Finding:
    return Finding("error", code, place, message, remedy)


def warning(code: str, place: Place, message: str, remedy: str) -> Finding:
    return Finding("warning", code, place, message, remedy)


def raised(code: str, problem: XgrSuiteError, place: Place | str) -> Finding:
    return error(code, problem.place or place, problem.message, problem.remedy)
