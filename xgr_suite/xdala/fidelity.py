"""Inferred behaviours that could change an outcome on XGR. docs/fidelity.md explains each."""

from typing import Literal, TypeAlias

from xgr_suite.records import Record

Inference: TypeAlias = Literal[
    "inherited-input",
    "rpc-wildcard",
    "lenient-arithmetic",
    "estimated-gas-limit",
    "kill-race",
    "join-without-from",
    "ostc-hash-mismatch",
]


class FidelityNote(Record):
    """Says that a run leaned on an inference, and where."""

    inference: Inference
    detail: str
