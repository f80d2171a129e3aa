"""Listing, reading, validating and saving the project's files."""

import json
from pathlib import Path

from fastapi import APIRouter
from pydantic import Base64Bytes

from xgr_suite import __version__
from xgr_suite.agents.profiles import Profiles
from xgr_suite.authoring.drafts import slug
from xgr_suite.chain.targets import known_networks
from xgr_suite.errors import BadInputError, XgrSuiteError
from xgr_suite.files import read_bytes, read_text
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.records import Record, StrictRecord
from xgr_suite.results.model import Problem
from xgr_suite.settings import SETTINGS_FILE, Settings
from xgr_suite.workbench import catalogue, folder, history, inspection, text_edits
from xgr_suite.workbench.veil import Veil

router = APIRouter(tags=["Project"])
_HOMES = {
    "bundle": "bundles",
    "contract": "contracts",
    "mocks": "mocks",
    "result": "results",
    "exploration": "results",
}


class Project(Record, use_attribute_docstrings=True):
    name: str
    files: list[catalogue.Entry]
    networks: list[str]
    profiles: list[str]
    problem: Problem | None
    """What is wrong with the settings."""


class Paths(StrictRecord):
    paths: list[str] = ["."]


class Source(StrictRecord):
    path: str


class Saved(Source):
    text: str
    version: str


class Upload(StrictRecord):
    name: str
    content: Base64Bytes


@router.get("/health")
def health() -> dict[str, str]:
    """Says that the workbench is up, and its version."""
    return {"status": "ok", "version": __version__}


@router.get("/project")
def project() -> Project:
    """Lists the tests, bundles and sheets, with the networks and agent profiles to choose from."""
    try:
        settings, problem = folder.project_settings(), None
    except XgrSuiteError as error:
        settings, problem = Settings(), Problem.of(error)
    return Project(
        name=Path.cwd().name,
        files=catalogue.entries(),
        networks=list(known_networks(settings)),
        profiles=list(Profiles(settings).known),
        problem=problem,
    )


@router.post("/validate")
def validate(request: Paths) -> list[inspection.Fault]:
    """Finds faults in saved files or folders, as `xgr-suite validate` does."""
    return inspection.faults(list(map(folder.inside, request.paths)), folder.project_settings())


@router.get("/file")
def read_file(path: str) -> Saved:
    """Gives a file's text, with stand-ins for its secrets, and the version that saving needs."""
    file = folder.editable(path)
    version = folder.version_of(file)
    text = folder.text_of(file) if file.name == SETTINGS_FILE else read_text(file)
    return Saved(path=file.as_posix(), text=Veil(text).hide(text), version=version)


@router.put("/file")
def save_file(request: Saved) -> Saved:
    """Saves a file, unless it has changed since that version (409). An empty version creates it."""
    file = folder.editable(request.path)
    folder.require_version(file, request.version)  # its secrets may have changed with it
    text = Veil(folder.text_of(file)).restore(request.text)
    version = folder.save(file, text, request.version)
    return Saved(path=file.as_posix(), text=request.text, version=version)


@router.delete("/file", status_code=204)
def remove_file(path: str) -> None:
    """Moves a file or a stored run to .xgr-suite/removed."""
    folder.remove(history.result_path(path))


@router.post("/copies", status_code=201)
def copy_file(request: Source) -> str:
    """Copies a file beside itself, and gives the new path."""
    file = folder.editable(request.path)
    folder.save(copy := folder.unused(file), read_bytes(file), "")
    return copy.as_posix()


@router.post("/import", status_code=201)
def import_file(request: Upload) -> catalogue.Entry:
    """Copies a bundle, plan, scenario or sheet into the project. A taken name gets a number."""
    given = Path(request.name)
    name = Path(slug(given.stem) + given.suffix.lower())
    kind: catalogue.Kind = "contract" if name.suffix == ".sol" else "sheet"
    if name.suffix not in (".sol", *TABLE_SUFFIXES):
        text = request.content.decode(json.detect_encoding(request.content), "replace")
        kind = catalogue.kind_of(text_edits.parsed(text, name))
    if kind == "other":
        remedy = "Choose a bundle, a plan, a scenario, a result, or a sheet as CSV or XLSX."
        raise BadInputError("this is no file of ours or XGR's", place=given.name, remedy=remedy)
    path = folder.unused(folder.editable(_HOMES.get(kind, "scenarios") / name))
    folder.save(path, request.content, "")
    return catalogue.Entry(path=path.as_posix(), kind=kind)
