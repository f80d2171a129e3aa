"""From paths to cases: finding files, and telling each by its content."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from xgr_suite.errors import BadInputError, XgrSuiteError, suggest
from xgr_suite.formats import sniffing
from xgr_suite.formats.bundles import Bundle, is_bundle, read_bundles
from xgr_suite.formats.cases import BrokenCase, Case, ChainCase
from xgr_suite.formats.documents import YAML_SUFFIXES, Place, read_document
from xgr_suite.formats.folders import opening_text, walk
from xgr_suite.formats.mocks import is_route_file
from xgr_suite.formats.names import check_names
from xgr_suite.formats.notices import Notice, Notify, listed, unheard
from xgr_suite.formats.other_sheets import (
    OTHER_SHEET_SUFFIXES,
    TEXT_REMEDIES,
    holds_rows,
    is_locked,
    mentions_an_input,
)
from xgr_suite.formats.secrecy import note_secrets
from xgr_suite.formats.session_starts import start_case, start_entries
from xgr_suite.formats.sheets import project_mapping, sheet_cases, suite_cases
from xgr_suite.formats.sniffing import is_result, is_suite
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.formats.xgr_plans import PlanReader
from xgr_suite.formats.xgr_scenarios import scenario_case
from xgr_suite.settings import Settings

_DOCUMENT_SUFFIXES = (".json", *YAML_SUFFIXES)
_SUFFIXES = (*_DOCUMENT_SUFFIXES, *TABLE_SUFFIXES)
_XGR_KINDS = {
    "xgr.test-plan": "",
    "xgr.multi-test-plan": "plans",
    "xgr.test-scenario": "",
    "xgr.multi-test-scenario": "scenarios",
}
_SUITE_BYTES = 2**16
_RESAVE = "Save it as .xlsx or .csv, with no password."


def find_files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file once, with whether it was named rather than found in a folder."""
    found = walk(paths, _SUFFIXES)
    return ((file, is_named) for file, is_named in found if is_named or file.is_file())


def find_documents(paths: Iterable[Path]) -> Iterator[tuple[Place, bool]]:
    """The JSON and YAML files that parse and may be ours. `load_cases` reports the broken ones."""
    for file, is_named in find_files(paths):
        if file.suffix.lower() in _DOCUMENT_SUFFIXES:
            with suppress(BadInputError):
                if document := read_document(file) if is_named else sniffing.read_found(file):
                    yield document, is_named


def load_cases(
    paths: Sequence[Path], settings: Settings, on_notice: Callable[[str], object] | None = None
) -> list[Case]:
    """Never raises for a bad file or case: that becomes a `BrokenCase` in its place.

    `on_notice` is given a line of text for each file, sheet or set of columns that is not read.
    """
    notices: list[Notice] = []
    cases = load_noting(paths, settings, notices.append)
    if on_notice:
        for line in dict.fromkeys(map(str, notices)):
            on_notice(line)
    return cases


def load_noting(paths: Sequence[Path], settings: Settings, notify: Notify) -> list[Case]:
    """As `load_cases`, for a caller that needs each notice's parts."""
    return load_files(
        walk(paths, (*_SUFFIXES, *OTHER_SHEET_SUFFIXES, *TEXT_REMEDIES)), settings, notify
    )


def load_files(
    files: Iterable[tuple[Path, bool]], settings: Settings, notify: Notify = unheard
) -> list[Case]:
    """A file that is not marked as named may be anything, and is loaded only if it is a test."""
    sources: list[tuple[Place | Path | BrokenCase, bool]] = []
    bundles: list[Bundle] = []
    no_suites: list[Path] = []
    unreadable: list[Path] = []
    for file, is_named in files:
        try:
            opened = _named(file) if is_named else _found(file, notify, no_suites, unreadable)
            if is_named and isinstance(opened, Place) and is_bundle(opened.data):
                bundles += read_bundles(opened)
            sources += [(opened, is_named)] if opened else []
        except BadInputError as error:
            broken = BrokenCase(title=file.name, file=file, error=error, is_whole_file=True)
            sources.append((broken, is_named))
    has_starts = any(named and isinstance(d, Place) and start_entries(d) for d, named in sources)
    claimed = {table for d, _ in sources if isinstance(d, Place) for table in _tables_of(d)}
    cases: list[Case] = []
    for source, is_named in sources:
        if isinstance(source, BrokenCase):
            cases.append(source)
        elif isinstance(source, Path):
            is_alone = os.path.realpath(source) not in claimed
            if is_named or is_alone:
                rows = sheet_cases(source, is_named, settings, notify)
                no_suites += [source] * (rows is None)
                cases += _numbered(rows or [])
                if is_named and is_alone:
                    _note_suites_of(source, notify)
        elif is_suite(source.data):
            cases += _numbered(suite_cases(source, settings, notify))
        elif not (has_starts and is_bundle(source.data)):
            cases += _numbered(_cases_in(source, is_named, bundles, settings, notify))
    for left_out, why in (
        (no_suites, "no input column was found"),
        (unreadable, "it does not parse, and looks like no test"),
    ):
        if left_out:
            place = listed([str(file) for file in left_out], 3)
            notify(Notice(place, f"left out, since {why}", is_warning=False))
    note_secrets(cases, settings)
    return cases


def _named(file: Path) -> Place | Path:
    if file.suffix.lower() in OTHER_SHEET_SUFFIXES:
        raise BadInputError("this kind of spreadsheet is not read", place=str(file), remedy=_RESAVE)
    if (remedy := TEXT_REMEDIES.get(file.suffix.lower())) and holds_rows(file):
        raise BadInputError(f"a {file.suffix} file is not read", place=str(file), remedy=remedy)
    return file if file.suffix.lower() in TABLE_SUFFIXES else read_document(file)


def _found(
    file: Path, notify: Notify, no_suites: list[Path], unreadable: list[Path]
) -> Place | Path | None:
    suffix = file.suffix.lower()
    if not file.is_file():
        why = "it may not be listed" if file.is_dir() else "it is a link to nothing"
        notify(Notice(str(file), f"left out, since {why}", "Repair it, or remove it."))
    elif suffix in _DOCUMENT_SUFFIXES:
        return sniffing.read_found(file, unreadable.append)
    elif remedy := TEXT_REMEDIES.get(suffix):
        with suppress(BadInputError):  # most such files are no tests, so none is an error
            if holds_rows(file):
                notify(Notice(str(file), f"left out, since a {suffix} file is not read", remedy))
    elif is_locked(file) or (suffix in OTHER_SHEET_SUFFIXES and mentions_an_input(file)):
        notify(Notice(str(file), "left out, since this kind of spreadsheet is not read", _RESAVE))
    elif suffix in OTHER_SHEET_SUFFIXES:
        no_suites.append(file)
    elif file.stat().st_size:
        return file
    return None


def _tables_of(document: Place) -> Iterator[str]:
    """The tables that are part of this test, and so no tests of their own."""
    data = document.data
    key = "conversations" if is_suite(data) else "cases" if sniffing.is_scenario(data) else None
    if key and isinstance(name := data.get(key), str):
        yield os.path.realpath(document.file.parent / name.replace("\\", "/").replace("\0", ""))


def _note_suites_of(table: Path, notify: Notify) -> None:
    """A sheet that is run alone lacks the rules and stubs of a suite beside it that names it."""
    for file in table.parent.glob("*.y*ml"):
        with suppress(BadInputError):
            is_named = file.is_file() and table.name in opening_text(file, _SUITE_BYTES)
            if is_named and os.path.realpath(table) in _tables_of(read_document(file)):
                problem = f"run without the settings and rules of {file}"
                notify(Notice(str(table), problem, "To apply them, run that file."))


def _cases_in(
    document: Place, is_named: bool, bundles: list[Bundle], settings: Settings, notify: Notify
) -> list[Case]:
    try:
        entries = _entries(document, is_named, bundles, settings, notify)
    except BadInputError as error:
        return [
            BrokenCase(title=_title(document), file=document.file, error=error, is_whole_file=True)
        ]
    cases: list[Case] = []
    for title, read in entries:
        try:
            case = read()
            check_names(case, settings.variables)
            cases.append(case)
        except XgrSuiteError as error:
            cases.append(BrokenCase(title=title, file=document.file, error=error))
    return cases


def _entries(
    document: Place, is_named: bool, bundles: list[Bundle], settings: Settings, notify: Notify
) -> list[tuple[str, Callable[[], ChainCase]]]:
    data = document.data if isinstance(document.data, dict) else {}
    kind = data.get("kind")
    if isinstance(kind, str) and kind in _XGR_KINDS:
        reader = PlanReader()
        read = reader.case if kind.endswith("plan") else partial(scenario_case, reader=reader)
        return [(_title(place), partial(read, place)) for place in _xgr_entries(document, kind)]
    is_scenario = sniffing.is_scenario(data) or (is_named and "steps" in data)
    if is_scenario and not is_result(data) and not sniffing.is_damaged_export(data):
        from xgr_suite.formats.case_tables import review_columns
        from xgr_suite.formats.yaml_scenarios import scenario_entries

        entries = scenario_entries(document, settings)
        if data.get("cases") is not None:
            review_columns(document, settings, project_mapping(settings), notify)
        return entries
    if is_named and (starts := start_entries(document)):
        return [(document.file.name, partial(start_case, place, bundles)) for place in starts]
    if is_named or sniffing.is_damaged_export(data):
        raise _not_a_test(document)
    if doubt := sniffing.why_not_run(document.data):
        notify(Notice(str(document.file), f"left out, since {doubt[0]}", doubt[1]))
    return []


def _xgr_entries(document: Place, kind: str) -> list[Place]:
    if document.data.get("version", 1) not in (1, "1"):
        raise document.at("version").error(
            "only version 1 of this format is known", "Upgrade xgr-suite, or export version 1."
        )
    if not (key := _XGR_KINDS[kind]):
        return [document.at("plan") if kind.endswith("plan") else document]
    if not isinstance(entries := document.data.get(key), list) or not entries:
        raise document.at(key).error(f"the file lists no {key}", "Export it again.")
    return list(document.at(key).each())


def _not_a_test(document: Place) -> BadInputError:
    data = document.data
    if is_bundle(data):
        return document.error(
            "this is a bundle, which holds no test",
            f"Make a scenario for it: xgr-suite plan create {document.file}",
        )
    if is_route_file(data):
        return document.error("this file holds API mocks", f"Pass it as --mocks {document.file}")
    if is_result(data):
        return document.error(
            "this is a result", f"Read it with: xgr-suite analyze {document.file}"
        )
    if isinstance(data, dict) and isinstance(kind := data.get("kind"), str):
        return document.at("kind").error(f"unknown kind {kind!r}", suggest(kind, _XGR_KINDS))
    return document.error(
        "this is not a plan or a scenario",
        "XGR's exports have a `kind`; a YAML scenario has `bundles` and `steps`, and an agent "
        "suite has `conversations`.",
    )


def _title(place: Place) -> str:
    title = place.data.get("title") if isinstance(place.data, dict) else None
    return title if isinstance(title, str) and title else place.file.name


def _numbered(cases: list[Case]) -> list[Case]:
    """Gives each case an id that is unique in its file, even where titles repeat."""
    seen: Counter[str] = Counter()
    for number, case in enumerate(cases, 1):
        name = case.id or case.title
        seen[name] += 1
        case.id, case.number = name if seen[name] == 1 else f"{name} #{seen[name]}", number
    return cases
