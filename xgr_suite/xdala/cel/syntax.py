"""From XDaLa's spelling of an expression to a CEL syntax tree."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from cel_expr_python import cel
from google.protobuf import any_pb2
from google.protobuf.message import DecodeError

from xgr_suite.xdala import limits
from xgr_suite.xdala.cel.messages import ParsedExpr
from xgr_suite.xdala.faults import HardError

Node: TypeAlias = Any  # an Expr message, whose class is made at run time

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
PLACEHOLDER = re.compile(rf"\[({NAME})\]")
STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""

_STRING_OR_PLACEHOLDER = re.compile(rf"({STRING})|\[({NAME})\]")
# The builder writes `rows[[0]]` for `rows[0]`. After `in`, the same text is a nested list.
_STRING_OR_DOUBLED_INDEX = re.compile(rf"{STRING}|(?<=[\w)\]])(?<!\bin)\[(\[(?:\d+|{STRING})\])\]")
_PARSER = cel.NewEnv()


def parse(source: str) -> Node:
    limits.enforce("expression length", len(source), limits.PARSED_EXPRESSION_CHARS)
    try:
        packed = _PARSER.compile(_to_cel(source), disable_check=True).serialize()
        tree = ParsedExpr.FromString(any_pb2.Any.FromString(packed).value).expr
    except RuntimeError as error:
        raise HardError(_syntax_problem(source, str(error))) from None
    except UnicodeDecodeError as error:  # the parser's report cuts a character in two
        raise HardError(_syntax_problem(source, error.object.decode(errors="replace"))) from None
    except DecodeError:  # the parser counts a macro as one level, and expands it into several
        raise HardError(f"ErrExprTooComplex: `{source}` nests too deeply") from None
    nodes = sum(1 for _ in walk(tree))
    limits.enforce("expression node count", nodes, limits.EXPRESSION_NODES, "ErrExprTooComplex")
    return tree


def placeholders(source: str) -> list[str]:
    """Every placeholder outside string literals, repeats included."""
    return [match[2] for match in _STRING_OR_PLACEHOLDER.finditer(source) if match[2]]


def children(node: Node) -> list[Node]:
    match node.WhichOneof("expr_kind"):
        case "select_expr":
            return [node.select_expr.operand]
        case "call_expr":
            call = node.call_expr
            return [call.target, *call.args] if call.HasField("target") else list(call.args)
        case "list_expr":
            return list(node.list_expr.elements)
        case "struct_expr":
            entries = node.struct_expr.entries
            return [part for entry in entries for part in (entry.map_key, entry.value)]
        case "comprehension_expr":
            loop = node.comprehension_expr
            return [
                loop.iter_range,
                loop.accu_init,
                loop.loop_condition,
                loop.loop_step,
                loop.result,
            ]
    return []


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def _to_cel(source: str) -> str:
    def rewrite(match: re.Match[str]) -> str:
        if match[2]:
            return f" {match[2]}"  # the space keeps `x in[Y]` from fusing into one word
        # The parser stops at a raw NUL, but understands its escape.
        return match[1].replace("[[", "[").replace("]]", "]").replace("\0", r"\x00")

    text = _STRING_OR_PLACEHOLDER.sub(rewrite, source)
    return _STRING_OR_DOUBLED_INDEX.sub(lambda match: match[1] or match[0], text)


def _syntax_problem(source: str, report: str) -> str:
    headline = report.partition("\n")[0]  # the rest quotes the source
    if "recursion" in headline:
        return f"ErrExprTooComplex: `{source}` nests deeper than 32 levels"
    if "invalid int literal" in report:
        return f'`{source}` has an integer literal beyond 64 bits; write it as u256("...")'
    problem = re.sub(r"^.*?<input>:\d+:\d+: (Syntax error: )?", "", headline)
    return f"`{source}` is not valid CEL: {problem.split(' expecting {')[0]}"
