import pytest
from cel_expr_python import cel
from hypothesis import given, settings
from hypothesis import strategies as st

from xgr_suite.xdala.casts import cast
from xgr_suite.xdala.cel import Scope, compile_expression
from xgr_suite.xdala.faults import EvaluationError, HardError, MissingKeysError
from xgr_suite.xdala.values import to_json

VARIABLES = {
    "wei": cast(2**200 + 1, "uint256"),
    "debt": cast(-42, "int256"),
    "count": cast(3, "uint64"),
    "price": cast("0.10", "decimal"),
    "who": cast("0x" + "Ab" * 20, "address"),
    "text": "5",
    "nul": "a\0b",
    "i": 1,
    "L": [100.0, 100.5, 120.0],
    "D": [2, 4, 4, 4, 5, 5, 7, 9],
    "full": list(range(64)),
    "resp": {"rows": [7.0, 8.0], "a-b": True},
}


def evaluate(source, variables=VARIABLES):
    return to_json(compile_expression(source).evaluate(Scope(dict(variables))))


WORKED = {
    "abs(-7)": 7.0,
    "pow(3,2)": 9.0,
    'pow("3",2)': 0.0,
    "relDiff(90,110)": 0.2,
    "relDiff(-1,1)": 1e18,
    "relDiff(0,0)": 0.0,
    "relDiff(0,1)": 2.0,
    "safeDiv(7,2,0.0)": 3.5,
    'safeDiv(7,0,"x")': "x",
    "clamp(15,10,0)": 10.0,
    "clamp('a',0,1)": "a",
    "avg([1,2,6])": 3.0,
    "max([1,2.5]) + min([3,4]) + sum([1,1])": 7.5,
    "sum([]) + max([1,'a']) + mad('x')": 0.0,
    "median([8,1,2,4])": 3.0,
    "stdev(D)": 2.0,
    "stdev([3])": 0.0,
    "cv(D)": 0.4,
    "mad(D)": 0.5,
    'join([1,"a"],"/")': "1/a",
    "unique([3,1,3])": [3, 1],
    "int64('12') + int64(2.9)": 14,
    'u256("100000000000000000000")': "100000000000000000000",
    "address(0)": "0x" + "0" * 40,
    'dist("abs",3,5)': 2.0,
    'dist("EQ","a","b")': 1.0,
    'dist("ham","1010","1000")': 0.25,
    'dist("hamming","1","10")': 1e18,
    'dist("lev","cart","car")': 0.25,
    'within("abs",3,5,2)': True,
    'quorum(L,"rel",0.01,2)': True,
    'quorum(L,"rel",0.01,3)': False,
    'consensus(L,"rel","mean",0.01,2)': 100.25,
    'consensus(L,"rel","medoid",0.01,2)': 100.0,
    'consensus(L,"rel","mean",0.01,3)': 0.0,
    'consensus(["a","b","b"],"eq","pairwise","mode",1,2)': "b",
    'quorum([1,2,3],"abs","ball",1,3)': True,
    'quorum([1,2,3],"abs","pairwise",1,3)': False,
}
EXTENDED = {
    "[wei] - 1": str(2**200),
    f"[wei] > '{2**200}' && [wei] != '{2**200}' && [wei] > 1.5": True,
    "[debt] == -42 && [debt] == '-42' && [debt] < 0u": True,
    "[debt] / 5": "-8",
    "[debt] % 5": "-2",
    "[count] > 0 && [count] == 3.0 && [count] in [1, 3]": True,
    "[price] + [price] + [price] == 0.3 && [price] == '0.1'": True,
    "[price] * 3": "0.30",
    f"[who] == '0x{'ab' * 20}'": True,
    "[text] == 5": False,
    "[nul] != 'a' && size([nul]) == 3 && [nul] == 'a\\x00b'": True,
    "[[i],[count]]": [1, 3],
    "resp.rows[[0]] + resp.rows[[i]]": 15.0,
    'resp[["a-b"]] && has(resp.rows) && !has(resp.other)': True,
    "[1] in [[1]]": True,
    "'[i] and [[x]]'": "[i] and [x]",
    "'ÀB'.lowerAscii() + 'àb'.upperAscii()": "ÀbàB",
    "full.all(a, full.all(b, a + b >= 0))": True,
    "timestamp('2031-07-09T23:00:00Z').getDate('+02:00')": 10,
    "string(timestamp('2031-07-09T23:00:00Z') + duration('1h30m'))": "2031-07-10T00:30:00Z",
    "type(i) == int": True,
}


@pytest.mark.parametrize(("source", "expected"), [*WORKED.items(), *EXTENDED.items()])
def test_value(source, expected):
    result = evaluate(source)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("abs('a')", "finite number"),
        ("abs(1, 2)", "wrong number of arguments"),
        ("relDif(1, 2)", "Did you mean 'relDiff'"),
        ("uint64(-1)", "overflows"),
        ("[wei] * [wei]", "overflows uint256"),
        ("[count] - 4", "overflows uint"),
        ("9223372036854775807 + 1", "overflows int"),
        ("1 + 1.0", "cast one side"),
        ("[text] > 1", "does not apply"),
        ("0.0 / 0.0", "NaN"),
        ("1.0 / 0.0", "JSON cannot hold"),
        ("1 / 0", "division by zero"),
        ("dist('far', 1, 2)", "not a known metric"),
        ("within('abs', 1, 2, -1)", "negative"),
        ("quorum(L, 'rel', 0.1, 0)", "at least 1"),
        ("consensus(L, 'rel', 'best', 0.1, 1)", "not a known aggregate"),
        ("'a'.matches('(?=a)')", "not an RE2 pattern"),
        ("resp.missing", "keys: rows, a-b"),
    ],
)
def test_run_time_error(source, message):
    with pytest.raises(EvaluationError, match=message):
        evaluate(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("1 +", "not valid CEL"),
        ("100000000000000000000 > 1", "u256"),
        ("'" + "a" * 1023 + "'", "is 1025, the maximum is 1024"),
        ("(" * 40 + "1" + ")" * 40, "deeper than 32"),
        ("full.all(a, full.all(b, full.all(c, full.all(d, true))))", "ErrExprTooComplex"),
        ("[1]" + ".map(a, [a,a,a,a,a,a,a,a])" * 12, "ErrExprTooComplex"),
        ("['ab']" + ".map(a, a+a+a+a+a+a+a+a)" * 12, "ErrLimitsExceeded"),
    ],
)
def test_hard_error(source, message):
    with pytest.raises(HardError, match=message):
        evaluate(source)


def test_a_missing_key_counts_even_where_evaluation_would_not_reach_it():
    with pytest.raises(MissingKeysError, match=r"\[gone\]"):
        evaluate("true || [gone] > 1")


@given(st.integers(0, 2**127), st.integers(1, 2**127))
def test_256_bit_arithmetic_is_exact(a, b):
    variables = {"a": cast(a, "uint256"), "b": cast(b, "uint256")}
    results = evaluate("[[a] + [b], [a] * [b], [a] / [b], [a] % [b], [a] < [b]]", variables)
    assert results == [str(a + b), str(a * b), str(a // b), str(a % b), a < b]


def forms(patterns, *parts):
    return st.builds(str.format, st.sampled_from(patterns), *parts)


INTS = st.recursive(
    st.sampled_from(["0", "1", "-7", "3", "9223372036854775807", "size('héj')", "int(-2.5)"]),
    lambda inner: forms([*(f"({{}} {op} {{}})" for op in "+-*/%"), "[5, {}][{}]"], inner, inner),
    max_leaves=4,
)
NUMBERS = INTS | st.sampled_from(
    ["2.5", "3u", "(3u - 4u)", "(1.5 * 2.0)", "uint(3)", "double('3')"]
)
TEXTS = st.sampled_from(["'a'", "''", "('a' + 'b')", "string(12)", "string(true)"])
TRUTHS = st.recursive(
    st.one_of(
        forms([f"(dyn({{}}) {op} {{}})" for op in ("==", "!=", "<", ">=")], NUMBERS, NUMBERS),
        forms(["{}.contains({})", "{}.endsWith({})", "({} < {})", "{}.matches({})"], TEXTS, TEXTS),
        forms(["(dyn({}) == {})", "(dyn({}) < {})"], TEXTS, INTS),
        forms(
            [
                "[{}, {}].all(v, 6 / v > 1)",
                "[{}, {}].exists(v, 6 / v > 1)",
                "[{}, {}].exists_one(v, 6 / v > 1)",
                "({} in [{}].filter(v, v > 0).map(v, v + 2))",
            ],
            INTS,
            INTS,
        ),
    ),
    lambda inner: forms(
        ["({} && {})", "({} || {})", "({} ? {} : false)", "(!{} == {})"], inner, inner
    ),
    max_leaves=3,
)


@settings(max_examples=600)
@given(TRUTHS | NUMBERS)
def test_standard_cel_agrees_with_googles_runtime(source):
    theirs = cel.NewEnv().compile(source, disable_check=True).eval()
    if theirs.type() == cel.Type.ERROR:
        with pytest.raises(EvaluationError):
            evaluate(source)
    else:
        assert evaluate(source) == theirs.plain_value()
