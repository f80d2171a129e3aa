"""Strings in a rule: telling templates from expressions, and filling them in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from xgr_suite.xdala.cel import Expression, Scope, compile_expression
from xgr_suite.xdala.cel.syntax import NAME, PLACEHOLDER, STRING
from xgr_suite.xdala.faults import HardError, MissingKeysError
from xgr_suite.xdala.values import is_number, to_text

_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_OPERAND = rf"(?:\[{NAME}\]|{_NUMBER})"
_LONG_DIGITS = re.compile(r"[0-9]{16,}")
_LITERAL = re.compile(rf"true|false|-?{_NUMBER}|{STRING}")
_OPERATOR = re.compile(r"[*/%()<>!|&]|==")
_SUM = re.compile(rf"-?{_OPERAND}(?:\s*[+-]\s*{_OPERAND})+")
_HYPHENATED = re.compile(rf"(?=\[({NAME})\]-\[({NAME})\])")
# `[[A]]` is the literal text `[A]`, but `[[A],[B]]` holds two placeholders.
_TEMPLATE_TOKEN = re.compile(rf"\[(\[{NAME}\])\]|\[({NAME})\]|(\[)\[(?!{NAME}\])|(\])\]")
_UNCLOSED = re.compile(rf"(?<!\[)\[{NAME}$")


@dataclass(frozen=True, slots=True)
class Template:
    source: str
    names: tuple[str, ...]

    def evaluate(self, scope: Scope, escape: Callable[[str], str] = str) -> str:
        variables = scope.variables
        if missing := {name for name in self.names if name not in variables}:
            raise MissingKeysError(missing)

        def fill(token: re.Match[str]) -> str:
            if token[2]:
                return escape(to_text(variables[token[2]]))
            return token[1] or token[3] or token[4]

        return _TEMPLATE_TOKEN.sub(fill, self.source)


@dataclass(frozen=True, slots=True)
class Reference:
    """A string that is one placeholder. It keeps the value's type."""

    names: tuple[str]

    def evaluate(self, scope: Scope) -> Any:
        try:
            return scope.variables[self.names[0]]
        except KeyError:
            raise MissingKeysError(self.names) from None


@dataclass(frozen=True, slots=True)
class Hyphenated:
    """`[A]-[B]`: a subtraction for numbers, and text such as BTC-USD otherwise."""

    expression: Expression
    template: Template
    names: tuple[str, ...]
    joined: tuple[str, ...]

    def evaluate(self, scope: Scope) -> Any:
        numeric = all(is_number(scope.variables.get(name)) for name in self.joined)
        return (self.expression if numeric else self.template).evaluate(scope)


Resolvable: TypeAlias = Reference | Template | Expression | Hyphenated


@lru_cache(maxsize=8192)
def template(source: str) -> Template:
    if unclosed := _UNCLOSED.search(source):
        raise HardError(f"the placeholder {unclosed[0]} in `{source}` lacks its closing bracket")
    names = [token[2] for token in _TEMPLATE_TOKEN.finditer(source) if token[2]]
    return Template(source, tuple(names))


def is_expression(source: str) -> bool:
    """Whether a string that may be a template or an expression is read as CEL."""
    text = source.strip()
    if _LONG_DIGITS.fullmatch(text):
        return False
    if _LITERAL.fullmatch(text) or _OPERATOR.search(text):
        return True
    return bool(_SUM.fullmatch(text) and PLACEHOLDER.search(text))


@lru_cache(maxsize=8192)
def classify(source: str) -> Resolvable:
    text = source.strip()
    if whole := PLACEHOLDER.fullmatch(text):
        return Reference((whole[1],))
    if not is_expression(text):
        return template(text if _LONG_DIGITS.fullmatch(text) else source)
    try:
        expression = compile_expression(text)
    except HardError as error:
        if "not valid CEL" not in str(error):
            raise
        raise HardError(f"{error}. If it is meant as text, put it in single quotes") from None
    if _SUM.fullmatch(text) and (pairs := _HYPHENATED.findall(text)):
        joined = tuple(name for pair in pairs for name in pair)
        return Hyphenated(expression, template(source), expression.names, joined)
    return expression


def resolve(value: Any, scope: Scope) -> Any:
    """A string is filled in or evaluated; any other JSON is taken as it is."""
    return classify(value).evaluate(scope) if isinstance(value, str) else value
