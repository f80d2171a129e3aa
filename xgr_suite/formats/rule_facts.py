"""What a bundle's rules declare, read once for all the cases that share the bundle."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

from xgr_suite.formats.bundles import Bundle
from xgr_suite.xdala.cel.syntax import NAME
from xgr_suite.xdala.faults import HardError
from xgr_suite.xdala.rule import ApiCall, Rule, parse_rule
from xgr_suite.xdala.values import compact_json

_FILLED_IN = re.compile(r"\$\{[^{}]*\}|\[[^\[\]]*\]")
_GAP = "\0"
_WILDCARD = re.compile(r"\*+|\[\w+\]|\{+\w+\}+|<\w+>|(?<=/):\w+|…")
_PLACEHOLDER = re.compile(rf"\$\{{[^{{}}]*\}}|\[{NAME}\]")
_ANY_JSON = 918273645091827364509
"""Stands for what is filled into a body. Digits are JSON both inside a string and outside."""
_URL = re.compile(r"(?:[\w\0]+://(?:[^/?@]*@)?([^/?:]*)([^/?]*))?([^?#]*)")


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where an API call goes. A NUL stands for each part that is filled in at run time."""

    call: ApiCall
    host: str
    path: str

    def has_host(self, host: str) -> bool:
        return not host or _fits(self.host, host)

    def has_path(self, path: str) -> bool:
        return "%" in self.path + path or _fits(self.path, path)

    def may_be(self, method: str, host: str, path: str) -> bool:
        return method == self.call.method and self.has_host(host) and self.has_path(path)

    def may_match(self, method: str, host: str, pattern: str) -> bool:
        """As `may_be`, for a check's path. A last `/` is no wildcard."""
        if pattern.endswith("/") and self.path.endswith(f"/{_GAP}"):
            return False
        matches = path_pattern(pattern).fullmatch(self.path) or "${" in pattern
        return self.may_be(method, host, self.path if matches else pattern)

    def route(self, with_host: bool) -> str:
        return f"{self.call.method} {self.host * with_host}{self.path}".replace(_GAP, "…")


@lru_cache(maxsize=256)
def path_pattern(path: str) -> re.Pattern[str]:
    """The paths that a test means: `*`, `[id]`, `{id}`, `<id>` and `:id` stand for any text."""
    return re.compile(".*".join(map(re.escape, _WILDCARD.split(path))))


def body_may_hold(call: ApiCall, path: list[str]) -> bool:
    try:
        body = json.loads(_PLACEHOLDER.sub(str(_ANY_JSON), call.body_template))
    except ValueError:
        return path[0] in call.body_template or bool(_PLACEHOLDER.search(call.body_template))
    return _may_hold(body, path)


def query_may_hold(call: ApiCall, name: str) -> bool:
    query = _PLACEHOLDER.sub(_GAP, call.url_template).partition("?")[2]
    keys = (unquote_plus(pair.partition("=")[0]) for pair in query.split("&"))
    return "${" in call.url_template or any(_fits(key, name) for key in keys)


def output_may_hold(bundle: Bundle, step_id: str, path: list[str]) -> bool:
    """Whether a branch can put out something at this path. A string may evaluate to anything."""
    rule = rules_of(bundle)[step_id]
    payloads = (rule.on_valid.payload, rule.on_invalid.payload)
    values = [payload[path[0]] for payload in payloads if path[0] in payload]
    return any(isinstance(value, str) or _may_hold(value, path[1:]) for value in values)


def _may_hold(shape: Any, path: list[str]) -> bool:
    if not path or shape == _ANY_JSON:
        return True
    if isinstance(shape, list):
        return path[0].isdigit() and any(_may_hold(item, path[1:]) for item in shape)
    return isinstance(shape, dict) and any(
        _fits(key.replace(str(_ANY_JSON), _GAP), path[0]) and _may_hold(value, path[1:])
        for key, value in shape.items()
    )


def _fits(template: str, text: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, template.split(_GAP))), text) is not None


@lru_cache(maxsize=256)
def rules_of(bundle: Bundle) -> dict[str, Rule]:
    """By step. A rule that is malformed, or is outside the bundle, is left out."""
    rules = {}
    for step_id, alias in bundle.step_rules.items():
        try:
            rules[step_id] = parse_rule(compact_json(bundle.rules[alias]))
        except (HardError, KeyError):
            continue
    return rules


@lru_cache(maxsize=256)
def _endpoints_of(bundle: Bundle) -> list[Endpoint]:
    found = []
    for call in (call for rule in rules_of(bundle).values() for call in rule.api_calls):
        url = _URL.match(_FILLED_IN.sub(_GAP, call.url_template))
        assert url  # every part of the pattern is optional
        host, port, path = url[1] or _GAP, url[2] or "", url[3]
        if url[1] and (host + port).endswith(_GAP):  # what is filled in may bring a path along
            path = _GAP + path
        found.append(Endpoint(call, host.lower(), path or "/"))
    return found


def endpoints_of(bundles: list[Bundle]) -> list[Endpoint] | None:
    """None if a rule is outside its bundle, since that one may call anything."""
    if any(alias not in b.rules for b in bundles for alias in b.step_rules.values()):
        return None
    return [endpoint for bundle in bundles for endpoint in _endpoints_of(bundle)]


@lru_cache(maxsize=1024)
def fields_of(bundle: Bundle, step_id: str) -> dict[str, dict[str, str]]:
    """By kind and name, the type of each value that the step's evidence can hold, or ""."""
    if (rule := rules_of(bundle).get(step_id)) is None:
        return {}
    extracts = {key: e for call in rule.api_calls for key, e in call.extract_map.items()}
    fields: dict[str, dict[str, str]] = {
        "input": {name: field.type for name, field in rule.payload.items()},
        "API value": {key: e.type or "" for key, e in extracts.items() if e.save},
        "read": {s.key: s.type for read in rule.contract_reads for s in read.save_as.values()},
    }
    # An output has a type only where each branch hands the same value on unchanged.
    handed = {f"[{name}]": kind for types in fields.values() for name, kind in types.items()}
    outputs: dict[str, str] = {}
    for name, template in (*rule.on_valid.payload.items(), *rule.on_invalid.payload.items()):
        kind = handed.get(str(template), "")
        outputs[name] = kind if outputs.get(name, kind) == kind else ""
    return fields | {"output": outputs}
