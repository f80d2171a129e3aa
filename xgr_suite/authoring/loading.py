"""The files that the plan commands work on. Unlike a run, they stop at the first bad one."""

from collections.abc import Sequence
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.formats.bundles import Bundle, is_bundle, read_bundles
from xgr_suite.formats.cases import BrokenCase, ChainCase
from xgr_suite.formats.discovery import load_cases
from xgr_suite.formats.documents import read_document
from xgr_suite.settings import Settings


def chain_cases(paths: Sequence[Path], settings: Settings) -> list[ChainCase]:
    cases = []
    for case in load_cases(paths, settings):
        if isinstance(case, BrokenCase):
            raise case.error
        if isinstance(case, ChainCase):
            cases.append(case)
    if not cases:
        raise BadInputError(
            "there are no plans or scenarios here",
            place=", ".join(map(str, paths)),
            remedy="Name one of XGR's exports, or a YAML scenario.",
        )
    return cases


def is_export(case: ChainCase) -> bool:
    """Whether it is one of XGR's plans or scenarios, which embed their bundles."""
    return "source" in case.place.data or "plans" in case.place.data


def is_scenario_file(case: ChainCase) -> bool:
    """Whether it is in our own format."""
    return "steps" in case.place.data and not is_export(case)


def is_plan(case: ChainCase) -> bool:
    return "source" in case.place.data


def bundles_in(path: Path, settings: Settings) -> list[Bundle]:
    """Those of a bundle file, or those that the tests at `path` deploy."""
    if not path.is_dir() and is_bundle((document := read_document(path)).data):
        return read_bundles(document)
    plans = (plan for case in chain_cases([path], settings) for plan in case.plans.values())
    return list({plan.bundle.fingerprint: plan.bundle for plan in plans}.values())
