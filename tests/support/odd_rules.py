"""A grammar of rules that sit on the edges of what the engine takes."""

import json
from typing import get_args

from xgr_suite.xdala.casts import XrcType
from xgr_suite.xdala.cel.expression import FUNCTIONS, METHODS

# fmt: off
TYPES = list(get_args(XrcType))
ADDRESS = "0x" + "ab" * 20
TIMES = [
    "9999-12-31T23:59:59.999999999Z", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59-23:59", "2026-03-29T01:30:00Z", "1969-12-31T23:59:59.5Z",
    "2026-02-30T00:00:00Z", "2026-01-01",
]
ZONES = [
    "Europe/Berlin", "America/Adak", "+23:59", "-23:59", "+24:00", "01:00", ":", "UTC", "Europe",
    "../x", "/", "zone.tab", "tzdata.zi", "a/" * 300,
]
SPANS = ["2562047h", "-2562047h", "1ns", "0", "9" * 400 + "h", "1.5h30m", "٣s", "1d"]
PATTERNS = [
    "(", "a{1000}{1000}", "\\C", "\\p{Ü}", "(?P<é", "[é-a]", "(?i)\\xff", "\\é", "(a*)*$",
    "\\x{d800}", "\\C*é", "(?é",
]
NUMERALS = [
    "1e999", "-1e999", "1e-999", "9" * 400, "0." + "0" * 399 + "1", "." + "1" * 5000,
    str(2**256 - 1), str(-(2**255)), "NaN", "Infinity", "-0", "0e999", "1.5", "²", "٣", "1_0",
    "1,5",
]
WORDS = [
    "", " ", "\0", "a\0b", "Ü", "😀", "İ", "\n", "\r\n", "\u2028", "\ufeff", "[a]", "[[a]]", "[a",
    "%zz", "abs", "lev", "eq", "ham", "rel", "ball", "pairwise", "mean", "median", "mode",
    "medoid", "0x", "0xff", ADDRESS, "true",
]
TEXTS = [*TIMES, *ZONES, *SPANS, *PATTERNS, *NUMERALS, *WORDS]
NUMBERS = [
    0, 1, -1, 2, 0.5, -0.0, 2**63 - 1, -(2**63), 2**64 - 1, 2**256, 10**400, 1e308, -1.7e308,
    5e-324, 253402300799, 253402300800, -62135596801, float("inf"),
]
RAW = [
    "'\\Ü'", "'\\ud800'", "'\\U00110000'", "'\\xff'", "b'\\xff'", "b'\\377Ü'", "'\\777'", "r'\\'",
    "'''a'''", "'", "\\", "Ü", "😀", "\0", "`a`", "`é`", "1e999", "0x", "0xffffffffffffffffu", "1u",
    "9" * 30, ".a", "a.b.c", "A{x: 1}", "A{}", "[?1]", "a.?b", "null", "int", "type(1)",
    "type(type(1))", "{}", "[]", "{1: 2, true: 3}", "{1.5: 1}", "// x", "@result", "__result__",
    "pid", "from", "resp", "true", "false", "(1.0/0.0)", "(-1.0/0.0)",
]
OPERATORS = ["+", "-", "*", "/", "%", "==", "!=", "<", ">=", "&&", "||", "in"]
NAMES = ["a", "b", "c"]
SIGNATURES = [
    "f()", "f(uint256)", "f(string)(string)", "f(bytes32)", "f(bytes1)", "f(uint8[2])",
    "f((uint8,bool))", "f(fixed128x18)", "f()(fixed128x18)", "f()(function)", "f(uint7)",
    "f(uint8[0])", "f()(uint8[99999999999])", "f(())", "f()(())", "é()", "fé()", "f(uint²)",
    "f(uint" + "9" * 900 + ")", "f()(uint8" + "[]" * 400 + ")", "f(address)", "f(bool)", "f(int8)",
    "",
]
# fmt: on


def value(rng, depth=2):
    kind = rng.random()
    if depth and kind < 0.1:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    if depth and kind < 0.15:
        return {rng.choice(WORDS): value(rng, depth - 1) for _ in range(rng.randrange(3))}
    if depth and kind < 0.16:
        return json.loads("[" * 150 + "]" * 150)
    return rng.choice(rng.choice([TEXTS, NUMERALS, NUMBERS, NUMBERS, [True, False, None]]))


def field(rng):
    """An input's type, with a value that mostly fits it."""
    kind = rng.choice(TYPES if rng.random() < 0.1 else ["string", "decimal", "double", "uint256"])
    fitting = {
        "decimal": NUMERALS[:8],
        "double": NUMBERS[:9] + NUMBERS[11:],
        "uint256": [0, 2**256 - 1],
    }
    return kind, rng.choice(fitting.get(kind, TEXTS)) if rng.random() < 0.9 else value(rng)


def quoted(rng, texts):
    return json.dumps(rng.choice(texts)[:420], ensure_ascii=rng.random() < 0.2)


def expression(rng, depth=3):
    def part():
        return expression(rng, depth - 1)

    def parts(count):
        return ", ".join(part() for _ in range(count))

    def moment():
        return f"timestamp({quoted(rng, TIMES)})"

    def number():
        return rng.choice([repr(rng.choice(NUMBERS[:8] + NUMBERS[11:])), f"[{rng.choice(NAMES)}]"])

    def numbers():
        return f"[{', '.join(number() for _ in range(rng.randrange(2, 5)))}]"

    function, arity = rng.choice(list(FUNCTIONS))
    method, takes = rng.choice(list(METHODS))
    metric = quoted(rng, ["abs", "rel", "eq", "lev", "ham"])
    leaves = [
        number,
        number,
        numbers,
        moment,
        lambda: quoted(rng, TEXTS),
        lambda: rng.choice(RAW),
        lambda: f"duration({quoted(rng, SPANS)})",
        lambda: f"{moment()}.get{rng.choice(['FullYear', 'DayOfYear'])}({quoted(rng, ZONES)})",
        lambda: f"{quoted(rng, WORDS)}.matches({quoted(rng, PATTERNS)})",
    ]
    branches = [
        *[lambda: f"{function}({parts(arity)})"] * 5,
        *[lambda: f"({part()} {rng.choice(OPERATORS)} {part()})"] * 4,
        lambda: f"{part()}.{method}({parts(takes - 1)})",
        lambda: f"{rng.choice('-!')}{part()}",
        lambda: f"{part()}[{part()} ]",
        lambda: f"({part()} ? {part()} : {part()})",
        lambda: f"[{parts(rng.randrange(4))} ]",
        lambda: f"{{{part()}: {part()}}}",
        lambda: f"has({part()}.a)",
        lambda: f"{part()}.{rng.choice(['map', 'all', 'filter', 'exists_one'])}(a, {part()})",
        lambda: (
            f"consensus({numbers()}, {metric}, {quoted(rng, ['mean', 'median', 'mode'])}, {number()}, {number()})"
        ),
        lambda: f"within({metric}, {parts(3)})",
        lambda: (rng.choice(["!", "-", "1+", "(", "[1].map(a,"]) * rng.choice([30, 300])) + part(),
        lambda: (
            part()
            + rng.choice(
                [
                    ".a",
                    "[0]",
                    "+1",
                    "||a",
                    ".map(a,[[[[[[[[[[[[[[[[[[[[a ] ] ] ] ] ] ] ] ] ] ] ] ] ] ] ] ] ] ] ])",
                ]
            )
            * rng.choice([14, 30, 300])
        ),
    ]
    return rng.choice(branches if depth and rng.random() < 0.8 else leaves)()


def text(rng):
    """What may be a template or an expression."""
    if rng.random() < 0.6:
        return expression(rng, rng.randrange(3))
    return "".join(
        rng.choice([*WORDS, "[a]", "[b]", "[c]", "-", "]]", "[["])
        for _ in range(rng.choice([1, 1, 3]))
    )


def case(rng):
    """A rule, the payload that it is started with, and what its API answers."""

    def typed():
        return {
            "type": rng.choice(TYPES),
            "value": rng.choice([text, value])(rng),
            "default": value(rng),
        }

    def count():
        return rng.choice([text(rng), rng.choice(NUMBERS), rng.choice(NUMERALS)])

    def call():
        return {
            "to": ADDRESS if rng.random() < 0.8 else text(rng),
            "function": rng.choice(SIGNATURES),
            "args": [typed() for _ in range(rng.randrange(2))],
        }

    def api():
        extract = {
            "type": rng.choice([*TYPES, None]),
            "value": rng.choice(["resp.a", expression(rng, 2)]),
            "default": value(rng),
        }
        return {
            "name": "api",
            "urlTemplate": "https://api.example/api?" + text(rng),
            "bodyTemplate": text(rng),
            "headers": {"X": text(rng)},
            "extractMap": {"x": extract},
        }

    fields = {name: field(rng) for name in NAMES}
    parts = [
        *[lambda: {"rules": [expression(rng, rng.randrange(1, 4))]}] * 3,
        *[lambda: {"onValid": {"payload": {"out": expression(rng, rng.randrange(1, 4))}}}] * 4,
        lambda: {"onValid": {"payload": {"out": rng.choice([text, value])(rng)}}},
        lambda: {
            "onValid": {
                rng.choice(["waitSec", "logExpireDays"]): count(),
                "encryptLogs": rng.random() < 0.5,
            }
        },
        lambda: {
            "onValid": {"execution": call() | {"value": typed(), "extras": {"x": value(rng)}}}
        },
        lambda: {
            "onValid": {
                "wakeUps": [
                    {
                        "runner": "[from]",
                        "sessionId": count(),
                        "stepId": text(rng),
                        "payload": {"x": text(rng)},
                    }
                ]
            }
        },
        lambda: {
            "onValid": {
                "grants": [{"address": ADDRESS, "rights": 1, "expireDays": count()}],
                "encryptLogs": True,
            }
        },
        lambda: {
            "contractReads": [
                call()
                | {"saveAs": {"0": {"key": "x", "type": rng.choice(TYPES), "default": value(rng)}}}
            ]
        },
        lambda: {"apiCalls": [api()]},
        lambda: {rng.choice(["payload", "rules", "apiCalls", "onValid"]): value(rng)},
    ]
    rule = {"payload": {name: {"type": kind} for name, (kind, _) in fields.items()}}
    payload = {name: given for name, (_, given) in fields.items()}
    return rule | rng.choice(parts)(), payload, {"a": value(rng)}
