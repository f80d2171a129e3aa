"""A copy of the example project, to plant mistakes in."""

import json
import shutil

from support.project import REPOSITORY


def copy_examples(project):
    for folder in ("bundles", "scenarios", "contracts/examples"):
        shutil.copytree(REPOSITORY / folder, project.folder / folder)


def edit_bundle(project, name, edit):
    """`edit` is given every item of the file by its id, and the items of its last bundle."""
    document = project.read_json(f"bundles/{name}.json")
    items = {item["id"]: item for bundle in document["bundles"] for item in bundle["items"]}
    edit(items, document["bundles"][-1]["items"])
    (project.folder / f"bundles/{name}.json").write_text(json.dumps(document))


def process(structure, rules, payload=None, *steps, **rest):
    """A scenario that starts the bundle `p`. A step's rule has its name, and is empty unless given."""
    graph = {step: {"rule": step} | edges for step, edges in structure.items()}
    bundle = {"orchestration": {"structure": graph}, "rules": {s: rules.get(s, {}) for s in graph}}
    start = {"start": "p", "payload": payload or {}}
    return {"title": "a process", "bundles": {"p": bundle}, "steps": [start, *steps], **rest}


def then(*steps, otherwise=()):
    return {"onValid": {"spawns": list(steps)}, "onInvalid": {"spawns": list(otherwise)}}


def inputs(**types):
    return {name: {"type": kind} for name, kind in types.items()}
