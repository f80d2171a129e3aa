"""Whether a JSON or YAML file that was only found in a folder is meant as one of our tests."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from xgr_suite.errors import BadInputError, nearest
from xgr_suite.formats.bundles import is_bundle
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.folders import opening_text

_SNIFFED_BYTES = 16 * 2**20
_ALWAYS_PARSED_BYTES = 2**16
_KEY = re.compile(r"""\b([A-Za-z_]{4,20})["']?[ \t]*:""")
_FIRST_KEY_OF_AN_ITEM = re.compile(r"""[-{]\s{0,40}["']?([a-z]{4,7})["']?[ \t]*:""")
_BARE_KEY = re.compile(r"""^[ \t]{0,4}["']?(conversations|bundles|steps)\b""", re.MULTILINE)
_OUR_OUTPUT = re.compile(r'\s*\{\s*"kind"\s*:\s*"(xgr-suite\.[\w-]+)')
_XGR_MARK = re.compile(r"xgr\.(multi-)?test-|xgr-multi-bundle@")
_SHEET_NAME = re.compile(r"\.(csv|tsv|xls[xm])\b", re.IGNORECASE)
# Pipelines and API tests have `steps` too, but none of these in them.
_OWN_VERBS = {"start", "wake", "talk", "backend", "advance", "expect", "balance"}
_OWN_KEYS = {"contracts", "actors", "mockFiles", "invariants"}
_OPENING_KEYS = {"title", "description", "tags", "agent", "kind", "version"}
_CHECK_KEYS = {"expected", "expect"}
_SAYING_KEYS = {"input", "turns"}


def read_found(path: Path, on_unparsed: Callable[[Path], None] = lambda _: None) -> Place | None:
    """None if it is plainly no test, bundle or mock file. Only one of those can be an error.

    Another file that does not parse goes to `on_unparsed`.
    """
    text = opening_text(path, _SNIFFED_BYTES)
    if output_kind(text) or (len(text) > _ALWAYS_PARSED_BYTES and not _resembles_ours(text)):
        return None
    try:
        document = read_document(path)
    except BadInputError:
        # A test that was cut short may end before the keys that tell.
        if _resembles_ours(text) or (text.strip() and set(_KEY.findall(text)) <= _OPENING_KEYS):
            raise
        on_unparsed(path)
        return None
    if isinstance(document.data, str) and _resembles_ours(text):  # YAML takes much for mere text
        raise document.error("this is text, with no keys", "Put `: ` after each key.")
    return document


def output_kind(text: str) -> str:
    """The `kind` of a result or a report of ours that starts so. Empty for any other file."""
    return found[1] if (found := _OUR_OUTPUT.match(text)) else ""


def _resembles_ours(text: str) -> bool:
    """By the keys at any depth, since the text may not parse."""
    if _XGR_MARK.search(text):
        return True
    keys = set(_KEY.findall(text))
    # The slip may be the colon after the very key that tells.
    keys.update(_BARE_KEY.findall(text))
    if _has(keys, "conversations") and (keys & _SAYING_KEYS or _SHEET_NAME.search(text)):
        return True
    return {"routes", "path", "responses"} <= keys or _has_scenario_keys(
        keys, _FIRST_KEY_OF_AN_ITEM.findall(text)
    )


def _has(keys: Iterable[str], name: str) -> bool:
    """Also if it is misspelt."""
    return nearest(name, (key for key in keys if abs(len(key) - len(name)) < 3), 0.8) is not None


def _has_scenario_keys(keys: Collection[str], verbs: Iterable[str]) -> bool:
    has_own_key = not _OWN_KEYS.isdisjoint(keys)
    if _has(keys, "steps") and (has_own_key or _has(keys, "bundles")):
        return True
    if "steps" in keys:
        return not _OWN_VERBS.isdisjoint(verbs)
    return "bundles" in keys and (
        has_own_key or "title" in keys or not _OWN_VERBS.isdisjoint(verbs)
    )


def _items(data: Any) -> list[dict[str, Any]]:
    """The mappings in a list, or in the lists at the top of a document."""
    lists = data.values() if isinstance(data, dict) else [data]
    return [i for items in lists if isinstance(items, list) for i in items if isinstance(i, dict)]


def is_result(data: object) -> bool:
    return isinstance(data, dict) and str(data.get("kind")).startswith("xgr-suite.")


def is_scenario(data: Any) -> bool:
    """Also one that lacks a key or misspells it, so that its reader can say so."""
    if not isinstance(data, dict) or is_bundle(data) or is_result(data):
        return False
    return _has_scenario_keys(data, (key for item in _items(data) for key in item))


def is_suite(data: Any) -> bool:
    """A misspelt `conversations` counts too, or the suite would vanish from a folder's run."""
    if not isinstance(data, dict) or is_result(data) or "steps" in data:
        return False
    # `conversions` and `reservations` are near too, but hold no rows.
    return "conversations" in data or _has(
        (key for key in data if _are_rows(data[key])), "conversations"
    )


def _are_rows(value: Any) -> bool:
    if isinstance(value, str):
        return _SHEET_NAME.search(value) is not None
    return value == [] or any(row.keys() & _SAYING_KEYS for row in _items(value))


def is_damaged_export(data: Any) -> bool:
    """One of XGR's plans or scenarios, with its `kind` lost or misspelt."""
    if not isinstance(data, dict) or is_result(data):
        return False
    if nearest(str(data.get("kind")), ["xgr.test-plan", "xgr.multi-test-scenario"], 0.7):
        return True
    parts = [data, *_items(data), *(v for v in data.values() if isinstance(v, dict))]
    return any(
        str(part.get("kind")).startswith("xgr.test-")
        or (
            "expectations" in part
            and any("bundle" in key.lower() or key == "source" for key in part)
        )
        for part in parts
    )


def why_not_run(data: Any) -> tuple[str, str] | None:
    """A reason and a remedy, for a document that could be a test but is not in our shape."""
    keys = data.keys() if isinstance(data, dict) else set()
    if is_result(data) or is_bundle(data):
        return None
    names_a_sheet = any(isinstance(data[k], str) and _SHEET_NAME.search(data[k]) for k in keys)
    if (names_a_sheet and keys & {"agent", "evaluator", "evaluators", "rules", "sandbox"}) or any(
        row.keys() & _SAYING_KEYS and row.keys() & _CHECK_KEYS for row in _items(data)
    ):
        return "it has no `conversations`", "If it is an agent suite, put its rows under that key."
    if {"title", "steps"} <= keys:
        return "it has no `bundles`", "If it is a scenario, name the bundles that it runs."
    if "starting_sentence" in keys:
        return "it is a test case of IBM's", "Convert it with: xgr-suite agent ibm import"
    return None
