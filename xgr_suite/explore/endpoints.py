"""The API calls of a process: which request is whose, and what its rules read from the answer."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import jiter

from xgr_suite.authoring.starters import SAMPLES
from xgr_suite.checks.operators import ABSENT
from xgr_suite.explore.flow import parsed
from xgr_suite.explore.gauges import constants_in
from xgr_suite.explore.subjects import STRANGER, Subject
from xgr_suite.formats.mocks import Reply, Route
from xgr_suite.records import KeyPath
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.xdala import limits
from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.cel import Expression
from xgr_suite.xdala.cel.syntax import PLACEHOLDER, Node, children
from xgr_suite.xdala.rule import ApiCall, Extract
from xgr_suite.xdala.world import HttpRequest

_LEAVES_VARIED = 8
_LONGEST_LIST = limits.INPUT_LIST_ELEMENTS
_CASTS = {"double", "int", "uint", "int64", "uint64", "u256", "uint256", "string", "bool", "dyn"}
_OF_LISTS = {"max", "min", "sum", "avg", "median", "stdev", "cv", "mad", "size", "join", "unique"}
_JSON_TYPES: dict[type, XrcType] = {bool: "bool", int: "double", float: "double", str: "string"}


@dataclass
class Leaf:
    """A value in an answer that some extract reads."""

    kind: XrcType
    aliases: list[str] = field(default_factory=list)
    constants: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class Endpoint:
    label: str
    method: str
    url: str
    """Its template."""
    timeout_ms: int
    callers: list[tuple[str, str]] = field(default_factory=list)
    leaves: dict[KeyPath, Leaf] = field(default_factory=dict)
    body: Any = None
    """An ordinary answer: that of a mock, or one made up to fit the extracts."""
    is_mocked: bool = False

    def __post_init__(self) -> None:
        self._pattern = _pattern(self.url)

    def is_asked_by(self, request: HttpRequest) -> bool:
        return request.method == self.method and bool(self._pattern.fullmatch(request.url))

    def is_mocked_by(self, route: Route) -> bool:
        host, _, path = self.url.partition("?")[0].split("://", 1)[-1].partition("/")
        host = host.rpartition("@")[2].partition(":")[0].lower()
        is_host = not route.host or _pattern(host).fullmatch(route.host)
        is_path = any(_pattern(f"/{path}").fullmatch(p) for p in (route.path, unquote(route.path)))
        return bool(route.method == self.method and is_host and is_path)


def _pattern(template: str) -> re.Pattern[str]:
    # Values are escaped on their way into a URL, so none can hold a separator.
    return re.compile("[^/?&]*".join(map(re.escape, PLACEHOLDER.split(template)[::2])))


def find_endpoints(subject: Subject, book: AddressBook, mocks: Sequence[Route]) -> list[Endpoint]:
    found: dict[tuple[str, str], Endpoint] = {}
    for where, rule in subject.rules.items():
        for call in rule.api_calls:
            key = (call.method, book.resolve(call.url_template))
            if key not in found:
                found[key] = _endpoint(call, key[1], mocks)
            found[key].callers.append(where)
            for alias, extract in call.extract_map.items():
                if expression := parsed(extract.value):
                    _add_leaves(found[key], alias, extract, expression)
    for endpoint in found.values():
        endpoint.body = {} if endpoint.body is None else endpoint.body
        if sum(other.label == endpoint.label for other in found.values()) > 1:
            endpoint.label += f" of {endpoint.callers[0][1]}"
    # A request is given to the first that it fits, so the most literal come first.
    return sorted(found.values(), key=lambda endpoint: len(PLACEHOLDER.findall(endpoint.url)))


def _endpoint(call: ApiCall, url: str, mocks: Sequence[Route]) -> Endpoint:
    timeout = call.timeout_ms or limits.HTTP_TIMEOUT_MS
    endpoint = Endpoint(f"API call {call.name}", call.method, url, timeout)
    routes = filter(endpoint.is_mocked_by, reversed(mocks))
    bodies = (json_of(reply) for route in routes for reply in route.responses)
    endpoint.body = next((body for body in bodies if body is not None), None)
    endpoint.is_mocked = endpoint.body is not None
    return endpoint


def json_of(reply: Reply) -> Any:
    """What a rule would read from it, or None if the call would fail."""
    try:
        body = jiter.from_json(reply.content)
    except ValueError:
        return None
    is_good = not reply.fault and 200 <= reply.status < 300 and isinstance(body, dict | list)
    return body if is_good else None


def _add_leaves(endpoint: Endpoint, alias: str, extract: Extract, expression: Expression) -> None:
    constants = constants_in(expression)
    node = expression.tree
    while node.call_expr.function in _CASTS and children(node):
        node = children(node)[0]
    own_path = _path(node, {"resp": ()})
    for path, is_list in _paths(expression.tree, {"resp": ()}):
        declared = extract.type if path == own_path else None
        if value_at(endpoint.body, path) is ABSENT:
            is_text = any(isinstance(c, str) and c not in path for c in constants)
            kind = declared or ("string" if is_text else "double")
            sample = STRANGER if kind == "address" else SAMPLES.get(kind, 1)
            if not endpoint.is_mocked:
                endpoint.body = with_value(endpoint.body, path, [sample] if is_list else sample)
            leaves = [((*path, 0) if is_list else path, sample)]
        else:
            leaves = list(_scalars(value_at(endpoint.body, path), path))[:_LEAVES_VARIED]
        for place, value in leaves:
            kind = declared or _JSON_TYPES.get(type(value), "string")
            leaf = endpoint.leaves.setdefault(place, Leaf(kind))
            leaf.aliases.append(alias)
            leaf.constants += [constant for constant in constants if constant not in path]


def _path(node: Node, roots: dict[str, KeyPath]) -> KeyPath | None:
    """The place in the answer, if the node is nothing but a way to one."""
    if node.HasField("ident_expr"):
        return roots.get(node.ident_expr.name)
    key: str | int
    if node.HasField("select_expr"):
        key = node.select_expr.field
    elif node.call_expr.function == "_[_]" and children(node)[1].HasField("const_expr"):
        constant = children(node)[1].const_expr
        key = constant.string_value or min(max(constant.int64_value, 0), _LONGEST_LIST)
    else:
        return None
    base = _path(children(node)[0], roots)
    return None if base is None else (*base, key)


def _paths(node: Node, roots: dict[str, KeyPath]) -> Iterator[tuple[KeyPath, bool]]:
    """Each place that is read, and whether it is read as a list."""
    parts = children(node)
    if (path := _path(node, roots)) is not None:
        yield path, False
    elif node.HasField("comprehension_expr") and (path := _path(parts[0], roots)) is not None:
        inside = roots | {node.comprehension_expr.iter_var: (*path, 0)}
        yield from (found for part in parts[1:] for found in _paths(part, inside))
        yield path, True
    else:
        for part in parts:
            if node.call_expr.function in _OF_LISTS and (path := _path(part, roots)) is not None:
                yield path, True
            else:
                yield from _paths(part, roots)


def _scalars(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    items: Iterable[tuple[Any, Any]] = (
        value.items() if isinstance(value, dict) else enumerate(value)
    )
    yield from (found for key, item in items for found in _scalars(item, (*path, key)))


def value_at(document: Any, path: KeyPath) -> Any:
    for key in path:
        in_list = isinstance(document, list) and isinstance(key, int) and key < len(document)
        if not (in_list or (isinstance(document, dict) and key in document)):
            return ABSENT
        document = document[key]
    return document


def with_value(document: Any, path: KeyPath, value: Any) -> Any:
    """A copy with one place set, or taken out if the value is `ABSENT`."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if value is ABSENT and value_at(document, path) is ABSENT:
        return document
    inner = with_value(value_at(document, (key,)), rest, value)
    if isinstance(key, str):
        merged = (document if isinstance(document, dict) else {}) | {key: inner}
        return {name: item for name, item in merged.items() if item is not ABSENT}
    items = list(document) if isinstance(document, list) else []
    items += [inner] * (key + 1 - len(items))
    items[key] = inner
    return [item for item in items if item is not ABSENT]
