"""XGR's limits on documents and expressions, and a few of ours that keep evaluation finite."""

from xgr_suite.xdala.faults import HardError

RULE_BYTES = 131_072
MAP_ENTRIES = 64  # payload fields, rules, extracts, saveAs slots, branch payload keys
LIST_ENTRIES = 16  # API calls, reads, grants, execution arguments
NAME_CHARS = 64
URL_CHARS = 2048
TEXT_CHARS = 8192
PARSED_EXPRESSION_CHARS = 2048
EVALUATED_EXPRESSION_BYTES = 1024
EXPRESSION_NODES = 4096
INPUT_LIST_ELEMENTS = 64
SECRET_CHARS = 512

ORCHESTRATION_BYTES = 262_144
STEPS = 128
SPAWNS = 32
JOIN_SOURCES = 32

HTTP_TIMEOUT_MS = 8000
HTTP_REDIRECTS = 3
HTTP_BODY_BYTES = 2**20

# Ours. Three macros nested over full lists fit; a fourth does not.
EVALUATION_TURNS = 600_000
VALUE_LENGTH = 2**21
VALUE_DEPTH = 128  # so that a result which holds the value can be read again


def enforce(cap: str, observed: int, maximum: int, name: str = "ErrLimitsExceeded") -> None:
    if observed > maximum:
        raise HardError(f"{name}: {cap} is {observed}, the maximum is {maximum}")
