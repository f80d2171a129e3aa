"""Turns a syntax tree into nested closures, once, and evaluates them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from xgr_suite.errors import suggest
from xgr_suite.xdala import limits
from xgr_suite.xdala.cel import consensus, helpers, operators, standard, syntax, times
from xgr_suite.xdala.cel.syntax import Node
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.values import Uint, show

FUNCTIONS = standard.FUNCTIONS | times.FUNCTIONS | helpers.FUNCTIONS | consensus.FUNCTIONS
METHODS = standard.METHODS | times.METHODS


@dataclass(slots=True)
class Scope:
    """The variables of one step, and what evaluating against them has shown."""

    variables: dict[str, Any]
    lenient: list[str] = field(default_factory=list)
    """Expressions whose arithmetic standard CEL would have refused."""


@dataclass(slots=True)
class _Frame:
    variables: dict[str, Any]
    turns: int = 0
    lenient: bool = False

    def spend(self, turns: int) -> None:
        self.turns += turns
        if self.turns > limits.EVALUATION_TURNS:
            raise HardError(
                f"ErrExprTooComplex: list macros took more than {limits.EVALUATION_TURNS} turns"
            )


_Code: TypeAlias = Callable[[_Frame], Any]


@dataclass(frozen=True, slots=True)
class Expression:
    source: str
    tree: Node
    names: tuple[str, ...]
    """The variables that it reads, in order of appearance."""
    _code: _Code

    def evaluate(self, scope: Scope) -> Any:
        """Raises `MissingKeysError` for any absent name, even one on an arm not taken."""
        variables = scope.variables
        for name in self.names:
            if name not in variables:
                raise MissingKeysError(name for name in self.names if name not in variables)
        frame = _Frame(variables)
        value = self._code(frame)
        if frame.lenient:
            scope.lenient.append(self.source)
        return value


@lru_cache(maxsize=8192)
def compile_expression(source: str) -> Expression:
    tree = syntax.parse(source)
    limits.enforce(
        "evaluated expression length",
        len(source.encode()),
        limits.EVALUATED_EXPRESSION_BYTES,
        "ErrExprTooComplex",
    )
    type_names = standard.TYPE_CONSTANTS.keys() - syntax.placeholders(source)
    names = tuple(dict.fromkeys(_free_names(tree, frozenset(type_names))))
    return Expression(source, tree, names, _compile(tree))


def part_of(expression: Expression, node: Node) -> Expression:
    """One node of its tree, to be evaluated by itself."""
    names = _free_names(node, frozenset(standard.TYPE_CONSTANTS.keys() - set(expression.names)))
    return Expression(expression.source, node, tuple(dict.fromkeys(names)), _compile(node))


def _free_names(node: Node, bound: frozenset[str]) -> list[str]:
    if node.HasField("ident_expr"):
        return [] if node.ident_expr.name in bound else [node.ident_expr.name]
    parts = syntax.children(node)
    if not node.HasField("comprehension_expr"):
        return [name for part in parts for name in _free_names(part, bound)]
    inside = bound | {node.comprehension_expr.iter_var, node.comprehension_expr.accu_var}
    body = [name for part in parts[1:] for name in _free_names(part, inside)]
    return _free_names(parts[0], bound) + body


def _compile(node: Node) -> _Code:
    parts = [_compile(child) for child in syntax.children(node)]
    match node.WhichOneof("expr_kind"):
        case "const_expr":
            return _constant(node.const_expr)
        case "ident_expr":
            name = node.ident_expr.name
            type_constant = standard.TYPE_CONSTANTS.get(name)
            return lambda frame: frame.variables.get(name, type_constant)
        case "select_expr":
            return _select(node.select_expr.field, node.select_expr.test_only, *parts)
        case "list_expr":
            return lambda frame: [part(frame) for part in parts]
        case "struct_expr" if not node.struct_expr.message_name:
            return lambda frame: _map([part(frame) for part in parts])
        case "comprehension_expr":
            loop = node.comprehension_expr
            return _comprehension(loop.iter_var, loop.accu_var, *parts)
        case "call_expr":
            return _call(node.call_expr.function, node.call_expr.HasField("target"), parts)
    return _failing("message literals are not supported")


def _constant(constant: Node) -> _Code:
    kind = constant.WhichOneof("constant_kind")
    value = None if kind == "null_value" else getattr(constant, kind)
    if kind == "uint64_value":
        value = Uint(constant.uint64_value)
    return lambda _: value


def _failing(message: str) -> _Code:
    def fail(_: _Frame) -> Any:
        raise EvaluationError(message)

    return fail


def _select(key: str, test_only: bool, operand: _Code) -> _Code:
    def has(frame: _Frame) -> bool:
        if not isinstance(container := operand(frame), dict):
            raise operators.no_overload("has()", container)
        return key in container

    return has if test_only else lambda frame: operators.index(operand(frame), key)


def _map(flat: list[Any]) -> dict[Any, Any]:
    keys = flat[::2]
    if not all(isinstance(key, str | int) for key in keys) or len(set(keys)) < len(keys):
        raise EvaluationError(f"map keys must be distinct strings, integers or bools: {show(keys)}")
    return dict(zip(keys, flat[1::2], strict=True))


def _truth(value: Any, symbol: str) -> bool:
    if type(value) is not bool:
        raise operators.no_overload(symbol, value)
    return value


def _logical(symbol: str, decisive: bool, left: _Code, right: _Code) -> _Code:
    """CEL's && and || ignore an error on one side if the other side decides."""

    def run(frame: _Frame) -> Any:
        try:
            if _truth(left(frame), symbol) is decisive:
                return decisive
        except EvaluationError:
            if right(frame) is decisive:
                return decisive
            raise
        return _truth(right(frame), symbol)

    return run


def _arithmetic(symbol: str, left: _Code, right: _Code) -> _Code:
    def run(frame: _Frame) -> Any:
        first, second = left(frame), right(frame)
        result = operators.arithmetic(symbol, first, second)
        frame.lenient |= operators.is_lenient(first, second)
        return result

    return run


def _call(name: str, is_method: bool, parts: list[_Code]) -> _Code:
    if name in ("_&&_", "_||_"):
        return _logical(name.strip("_"), name == "_||_", *parts)
    if name == "_?_:_":
        test, chosen, other = parts
        return lambda frame: chosen(frame) if _truth(test(frame), "?:") else other(frame)
    if name == "@not_strictly_false":
        return _not_strictly_false(*parts)
    if name in operators.ARITHMETIC:
        return _arithmetic(operators.ARITHMETIC[name], *parts)
    table = METHODS if is_method else FUNCTIONS
    function = operators.OPERATORS.get(name) or table.get((name, len(parts)))
    if function is None:
        return _failing(_unknown_function(name, is_method, [known for known, _ in table]))
    if len(parts) == 2:
        left, right = parts
        return lambda frame: function(left(frame), right(frame))
    return lambda frame: function(*[part(frame) for part in parts])


def _unknown_function(name: str, is_method: bool, known: list[str]) -> str:
    if name in known:
        return f"{name}() has the wrong number of arguments"
    return f"there is no {'method' if is_method else 'function'} {name}(). {suggest(name, known)}"


def _not_strictly_false(condition: _Code) -> _Code:
    def run(frame: _Frame) -> bool:
        try:
            return condition(frame) is not False
        except EvaluationError:
            return True

    return run


def _comprehension(item: str, accumulator: str, *parts: _Code) -> _Code:
    source, initial, proceed, step, result = parts

    def run(frame: _Frame) -> Any:
        items = source(frame)
        if not isinstance(items, list | dict):
            raise operators.no_overload("a list macro", items)
        outer = frame.variables
        inner = frame.variables = {**outer, accumulator: initial(frame)}
        # all() and exists() forgive an error if a later element decides the answer.
        undecided, error = inner[accumulator], None
        try:
            for inner[item] in items:
                if not proceed(frame):
                    break
                frame.spend(1)
                try:
                    inner[accumulator] = step(frame)
                except EvaluationError as failure:
                    error = error or failure
            if error and (type(undecided) is not bool or inner[accumulator] is undecided):
                raise error
            value = result(frame)
        finally:
            frame.variables = outer
        _weigh(value, frame)
        return value

    return run


def _weigh(value: Any, frame: _Frame) -> None:
    """Charges for what a macro built, since lists that share parts can be vast but cheap."""
    if isinstance(value, str | bytes):
        frame.spend(len(value) // 64)
    elif isinstance(value, list | dict):
        frame.spend(1 + len(value) // 8)
        for part in value.values() if isinstance(value, dict) else value:
            _weigh(part, frame)
