"""What the project holds, by the kind of editor that each file needs."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypeAlias

from xgr_suite.errors import BadInputError
from xgr_suite.formats.bundles import is_bundle
from xgr_suite.formats.discovery import find_files
from xgr_suite.formats.folders import opening_text
from xgr_suite.formats.mocks import is_route_file
from xgr_suite.formats.sniffing import is_result, is_scenario, is_suite, output_kind, read_found
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.records import Json, Record
from xgr_suite.results.model import RESULT_KIND
from xgr_suite.workbench.folder import OutsideError, Stamp, editable, inside, stamp

Kind: TypeAlias = Literal[
    "scenario",
    "export",
    "bundle",
    "mocks",
    "suite",
    "sheet",
    "contract",
    "result",
    "exploration",
    "unreadable",
    "other",
]


_REPORTS: dict[str, Kind] = {RESULT_KIND: "result", "xgr-suite.exploration": "exploration"}


class Entry(Record):
    path: str
    kind: Kind
    title: str = ""
    table: str = ""
    """The sheet that holds a suite's rows or a scenario's cases."""


def entries() -> list[Entry]:
    found = [Entry(path=p.as_posix(), kind="contract") for p in Path("contracts").rglob("*.sol")]
    for file, _ in find_files([Path()]):
        with suppress(OutsideError, OSError):
            found.append(_entry(file, stamp(editable(file))))
    return [entry for entry in found if entry.kind != "other"]


def kind_of(data: Any) -> Kind:
    if not isinstance(data, dict):
        return "other"
    if is_result(data):
        return _REPORTS.get(data["kind"], "other")
    if is_bundle(data):
        return "bundle"
    if str(data.get("kind")).startswith("xgr."):
        return "export"
    if is_suite(data):
        return "suite"
    if is_route_file(data):
        return "mocks"
    return "scenario" if is_scenario(data) or {"title", "steps"} <= data.keys() else "other"


@lru_cache(maxsize=4096)
def _entry(file: Path, _stamp: Stamp) -> Entry:
    path = file.as_posix()
    if file.suffix.lower() in TABLE_SUFFIXES:
        return Entry(path=path, kind="sheet")
    try:
        if kind := output_kind(opening_text(file, 256)):  # it may be far too large to parse
            return Entry(path=path, kind=_REPORTS.get(kind, "other"))
        data = document.data if (document := read_found(file)) else {}
    except BadInputError:
        return Entry(path=path, kind="unreadable")
    entry = Entry(path=path, kind=kind_of(data))
    if entry.kind != "other":
        entry.title = _title(data)[:200]
        if isinstance(table := data.get("conversations") or data.get("cases"), str):
            with suppress(OutsideError):
                entry.table = inside(file.parent / table.replace("\\", "/")).as_posix()
    return entry


def _title(data: Json) -> str:
    """A file with one plan in it, or with bundles, has no title of its own."""
    parts = data.get("plans") or data.get("bundles")
    listed = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
    names = (str(part.get("title") or part.get("bundleId") or "") for part in listed)
    return str(data.get("title") or ", ".join(filter(None, names)))
