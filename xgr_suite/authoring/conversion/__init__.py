"""Converting between XGR's exported JSON and YAML scenarios."""

from collections.abc import Sequence
from pathlib import Path

from xgr_suite.authoring.conversion.losses import Loss
from xgr_suite.authoring.conversion.to_xgr import to_xgr
from xgr_suite.authoring.conversion.to_yaml import to_yaml
from xgr_suite.authoring.drafts import Drafts
from xgr_suite.authoring.loading import is_export, is_scenario_file
from xgr_suite.formats.cases import ChainCase

__all__ = ["Loss", "convert", "to_xgr", "to_yaml"]


def convert(cases: Sequence[ChainCase], out: Path, drafts: Drafts) -> list[Loss]:
    """`out` sets the direction: a `.json` file is XGR's format, and anything else is YAML."""
    wants_xgr = out.suffix.lower() == ".json"
    for case in cases:
        if not (is_scenario_file if wants_xgr else is_export)(case):
            raise case.place.error(
                f"--out {out} asks for {'XGR' if wants_xgr else 'YAML'} files, "
                f"which are made from {'YAML scenarios' if wants_xgr else 'exports'} only",
                "Give --out a folder to convert an export, or a .json file to convert YAML.",
            )
    if wants_xgr:
        return to_xgr(cases, out, drafts)
    to_yaml(cases, out, drafts)
    return []
