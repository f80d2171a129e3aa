"""Writing a result bundle through its journal, and reading one back."""

import gzip
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import IO, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from xgr_suite.checks.evidence import Graph
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import atomic_writer, is_stream, require_replaceable, writing
from xgr_suite.records import first_problem
from xgr_suite.results.model import CaseResult, ResultBundle, RunHeader, RunSummary, with_graphs
from xgr_suite.results.stored_cases import CASES_BEGIN, CASES_END, MAX_LINE_BYTES, StoredCases

_HELD_UP_TO = 32 * 2**20
_MAX_RESAVED_BYTES = 2**30
_OUR_START = b'{"kind":"xgr-suite.result",'
_CASE, _GRAPHS = b'{"case":', b'{"graphs":'


def journal_of(out: Path) -> Path:
    return out.with_name(out.name + ".journal")


class Journal:
    """Each finished case goes to disk at once, so neither a crash nor memory limits a run.

    It is JSON Lines: `{"graphs": ...}` before the first case that needs them, then `{"case": ...}`.
    """

    def __init__(self, out: Path, kept: Iterable[tuple[int, CaseResult]] = ()) -> None:
        """`kept` may be read from the old journal, which stays until the new one has it all."""
        self._out = out
        self._graphs: dict[str, Graph] = {}
        self._offsets: list[tuple[int, int]] = []
        self._size = 0
        require_replaceable(out, FileKind.RESULT)
        # Nothing can be put beside a pipe, nor read back from one.
        self._scratch = tempfile.TemporaryDirectory() if is_stream(out) else None
        self.path = journal_of(Path(self._scratch.name, "result") if self._scratch else out)
        with writing(out):
            # It holds what the bundle will, so it is no more open to others than that.
            mode = out.stat().st_mode & 0o666 if out.is_file() else 0o666
            with atomic_writer(self.path, FileKind.JOURNAL, mode) as self._file:
                for position, case in kept:
                    self.append(case, position)
            self._file = self.path.open("a+b")

    def append(self, case: CaseResult, position: int | None = None) -> None:
        """Cases may finish in any order; the bundle has them by `position`."""
        line = _CASE + case.model_dump_json(exclude_defaults=True).encode() + b"}\n"
        with writing(self.path):
            if new := {key: graph for key, graph in case.graphs.items() if key not in self._graphs}:
                self._graphs |= new
                self._size += self._file.write(_GRAPHS + _graphs_json(new) + b"}\n")
            offset, self._size = self._size, self._size + self._file.write(line)
            self._file.flush()
        self._offsets.append((len(self._offsets) if position is None else position, offset))

    def finish(self, header: RunHeader, summary: RunSummary) -> None:
        """Streams the bundle into place. The journal goes only once the bundle is safe."""
        head = to_json(
            header.model_dump(exclude_none=True) | summary.model_dump(exclude_none=True)
        )[:-1]
        compress = self._out.suffix.lower() == ".gz"
        with (
            atomic_writer(self._out, FileKind.RESULT) as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as out,
        ):
            out.write(head + b',\n"graphs":' + _graphs_json(self._graphs) + b",\n" + CASES_BEGIN)
            for number, (_, offset) in enumerate(sorted(self._offsets)):
                self._file.seek(offset)
                line = self._file.readline()
                out.write((b",\n" if number else b"") + line[len(_CASE) : -2])
            out.write(b"\n" + CASES_END)
        self.discard()

    def discard(self) -> None:
        self._file.close()
        self.path.unlink(missing_ok=True)
        if self._scratch:
            self._scratch.cleanup()

    def close(self) -> None:
        with suppress(OSError):  # on a full disk the last line is still unwritten, and is lost
            self._file.close()
        if not self._offsets:
            self.discard()


def _graphs_json(graphs: dict[str, Graph]) -> bytes:
    return to_json({key: graph.model_dump(exclude_defaults=True) for key, graph in graphs.items()})


def journalled_cases(journal: Path) -> Iterator[CaseResult]:
    """A crash may have cut the last line short. That case had not finished."""
    graphs: dict[str, Graph] = {}
    with writing(journal), journal.open("rb") as file:
        for line in file:
            with suppress(ValidationError):
                if line.startswith(_GRAPHS):
                    graphs |= _read_graphs(line[len(_GRAPHS) : -2])
                elif line.startswith(_CASE):
                    yield with_graphs(CaseResult.model_validate_json(line[len(_CASE) : -2]), graphs)


def _read_graphs(data: bytes) -> dict[str, Graph]:
    return TypeAdapter(dict[str, Graph]).validate_json(data)


def _left_on_disk(path: Path, file: IO[bytes] | gzip.GzipFile) -> ResultBundle | None:
    """None if the bundle is not laid out as `Journal.finish` does it."""
    head, graphs, opening = (file.readline(MAX_LINE_BYTES) for _ in range(3))
    if opening != CASES_BEGIN:
        return None
    bundle = ResultBundle.model_validate_json(head + graphs + opening + CASES_END)
    bundle.cases = StoredCases(path, cast(IO[bytes], file), bundle.graphs)
    return bundle


def read_result(path: Path) -> ResultBundle:
    """The cases of a large bundle are parsed each time that they are asked for."""

    def unusable(
        problem: str, remedy: str = "Use a file written by xgr-suite run --out."
    ) -> Exception:
        return BadInputError(problem, place=str(path), remedy=remedy)

    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if len(data := file.read(_HELD_UP_TO + 1)) > _HELD_UP_TO:
                file.seek(0)
                if data.startswith(_OUR_START) and (large := _left_on_disk(path, file)) is not None:
                    return large
                file.seek(0)
                data = file.read(_MAX_RESAVED_BYTES + 1)
        if len(data) > _MAX_RESAVED_BYTES:
            raise unusable("a result that another tool has saved may hold at most 1 GB")
        bundle = ResultBundle.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))
    except (OSError, EOFError, zlib.error) as error:
        raise unusable(
            f"cannot read the file ({getattr(error, 'strerror', None) or error})"
        ) from None
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("version",):
            raise unusable("this result is of a newer format", "Upgrade xgr-suite.") from None
        raise unusable(f"this is not a result bundle: {first_problem(error)}") from None
    for case in bundle.cases:
        with_graphs(case, bundle.graphs)
    return bundle
