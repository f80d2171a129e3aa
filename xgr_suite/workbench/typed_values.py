"""Values travel to and from the browser as the text of a field, so that no number is rounded."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from xgr_suite.formats import yaml_data


def typed(given: Any) -> Any:
    """What the texts of fields stand for. Each is read as it would be in a YAML file."""
    if isinstance(given, dict):
        return {key: typed(value) for key, value in given.items()}
    if isinstance(given, list):
        return [typed(item) for item in given]
    if not isinstance(given, str) or not given:
        return given
    if given.startswith('"'):
        with suppress(ValueError):  # YAML refuses some characters that JSON lets stand
            return json.loads(given)
    if given.startswith(("{", "[", '"')):
        return yaml_data.load(given, Path("this value"))
    return yaml_data.scalar(given)


def spelt(data: Any) -> Any:
    """The data with each scalar as the text that `typed` turns back into it."""
    if isinstance(data, dict):
        return {key: spelt(value) for key, value in data.items()}
    if isinstance(data, list):
        return [spelt(item) for item in data]
    if isinstance(data, str) and data.isprintable() and data[:1] not in ("{", "[", '"'):
        return data if typed(data) == data else json.dumps(data)
    return json.dumps(data, ensure_ascii=False)
