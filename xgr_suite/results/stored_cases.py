"""The cases of a large bundle, left on disk until each is asked for.

Parsed, a case takes ten times its size. A bundle that we wrote has one on each line.
"""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import IO, overload

from pydantic import ValidationError

from xgr_suite.checks.evidence import Graph
from xgr_suite.errors import BadInputError
from xgr_suite.records import first_problem
from xgr_suite.results.model import CaseResult, with_graphs

CASES_BEGIN, CASES_END = b'"cases":[\n', b"]}\n"
MAX_LINE_BYTES = 2**30
_MAX_BYTES = 8 * 2**30
_MAX_CASES = 5_000_000
_REMEDY = "Use a file written by xgr-suite run --out."


class StoredCases(Sequence[CaseResult]):
    def __init__(self, path: Path, lines: IO[bytes], graphs: dict[str, Graph]) -> None:
        """`lines` stands at the first case."""
        self._path = path
        self._graphs = graphs
        self._turn = threading.Lock()
        self._offsets = array("Q")
        is_packed = path.suffix.lower() == ".gz"
        # gzip cannot seek, so its lines are unpacked to a file that has no name.
        self._file = tempfile.TemporaryFile() if is_packed else path.open("rb")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        offset = 0 if is_packed else lines.tell()
        while (line := lines.readline(MAX_LINE_BYTES)) != CASES_END:
            if not (line.startswith(b"{") and line.endswith(b"\n")):
                raise self._damaged(len(self), "it is cut short")
            if offset > _MAX_BYTES or len(self) == _MAX_CASES:
                problem = f"a result may hold at most 8 GB and {_MAX_CASES:,} cases"
                raise BadInputError(problem, place=str(path), remedy="Split the run.")
            self._offsets.append(offset)
            offset += self._file.write(line) if is_packed else len(line)

    def __len__(self) -> int:
        return len(self._offsets)

    @overload
    def __getitem__(self, index: int) -> CaseResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[CaseResult]: ...
    def __getitem__(self, index: int | slice) -> CaseResult | list[CaseResult]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        with self._turn:
            self._file.seek(self._offsets[index])
            line = self._file.readline().rstrip(b",\n")
        try:
            return with_graphs(CaseResult.model_validate_json(line), self._graphs)
        except ValidationError as error:
            raise self._damaged(index, first_problem(error)) from None

    def _damaged(self, index: int, problem: str) -> BadInputError:
        message = f"this result is damaged at case {index + 1}: {problem}"
        return BadInputError(message, place=str(self._path), remedy=_REMEDY)
