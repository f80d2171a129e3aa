"""The words and the choices of a watsonx form or multi-turn widget."""

from collections.abc import Iterator
from typing import Any

from xgr_suite.checks.conversation_evidence import Option
from xgr_suite.records import Json
from xgr_suite.xdala.values import to_text

FORMS = ("forms", "multiturn_form")
_WORDED = frozenset(
    ("title", "description", "help", "placeholder", "header", "default", "fileName")
) | {"start_label", "end_label", "upload_button_label", "submitText", "cancelText"}


def read_form(form: Json) -> tuple[list[str], list[Option]]:
    schema, layout = form["json_schema"], form.get("ui_schema") or {}
    texts, options = list[str](), list[Option]()
    _field(schema, layout, form.get("form_data"), texts, options)
    return texts, options


def _field(schema: Json, layout: Json, value: Any, texts: list[str], options: list[Option]) -> None:
    """A form is a JSON schema, with a layout and filled-in values of the same shape."""
    if layout.get("ui:widget") == "hidden":
        return
    choices = _choices(schema, layout) or _choices(schema.get("items"), layout)
    options += choices
    parts = [*schema.get("headers", ()), schema.get("files")]
    texts += dict.fromkeys(word for part in (schema, layout, *parts) for word in _words(part))
    for name, inner in (fields := schema.get("properties") or {}).items():
        _field(inner, layout.get(name) or {}, (value or {}).get(name), texts, options)
    if not fields and not choices:
        texts += _values(value)
    for button in ("ui:submitButtonOptions", "ui:cancelButtonOptions"):
        texts += _words(layout.get(button))


def _words(part: Any) -> Iterator[str]:
    for key, value in part.items() if isinstance(part, dict) else ():
        if key.removeprefix("ui:") in _WORDED and isinstance(value, str):
            yield value


def _values(value: Any) -> Iterator[str]:
    """What is filled in, such as the rows of a table."""
    for row in value if isinstance(value, list) else [value]:
        cells = [v for k, v in row.items() if k != "rowId"] if isinstance(row, dict) else [row]
        yield " | ".join(to_text(cell) for cell in cells if cell is not None)


def _choices(schema: Any, layout: Json) -> list[Option]:
    if not isinstance(schema, dict):
        return []
    labels = schema.get("enumNames") or layout.get("ui:enumNames") or []
    pairs = [
        (labels[position] if position < len(labels) else value, value)
        for position, value in enumerate(schema.get("enum") or ())
    ]
    for one in schema.get("oneOf") or schema.get("anyOf") or ():
        if "const" in one:
            pairs.append((one.get("title", one["const"]), one["const"]))
    return [Option(label=to_text(label), value=to_text(value)) for label, value in pairs]
