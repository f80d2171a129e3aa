"""Writing a result bundle through its journal, and reading one back."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from xgr_suite.checks.evidence import Graph
from xgr_suite.errors import BadInputError
from xgr_suite.files import atomic_writer, writing
from xgr_suite.records import first_problem
from xgr_suite.results.model import CaseResult, ResultBundle, RunHeader, RunSummary

MAX_RESULT_BYTES = 2**30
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
        self.path = journal_of(out)
        self._graphs: dict[str, Graph] = {}
        self._offsets: list[tuple[int, int]] = []
        with writing(out):
            if out.is_dir():
                raise IsADirectoryError(0, "it is a folder")
            out.parent.mkdir(parents=True, exist_ok=True)
            with atomic_writer(self.path) as self._file:
                for position, case in kept:
                    self.append(case, position)
            self._file = self.path.open("a+b")

    def append(self, case: CaseResult, position: int | None = None) -> None:
        """Cases may finish in any order; the bundle has them by `position`."""
        with writing(self.path):
            if new := {key: graph for key, graph in case.graphs.items() if key not in self._graphs}:
                self._graphs |= new
                self._file.write(_GRAPHS + _graphs_json(new) + b"}\n")
            offset = self._file.tell()
            self._file.write(_CASE + case.model_dump_json(exclude_defaults=True).encode() + b"}\n")
            self._file.flush()
            self._offsets.append((len(self._offsets) if position is None else position, offset))

    def finish(self, header: RunHeader, summary: RunSummary) -> None:
        """Streams the bundle into place. The journal goes only once the bundle is safe."""
        head = to_json(
            header.model_dump(exclude_none=True) | summary.model_dump(exclude_none=True)
        )[:-1]
        compress = self._out.suffix.lower() == ".gz"
        with (
            atomic_writer(self._out) as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as out,
        ):
            out.write(head + b',\n"graphs":' + _graphs_json(self._graphs) + b',\n"cases":[')
            for number, (_, offset) in enumerate(sorted(self._offsets)):
                self._file.seek(offset)
                line = self._file.readline()
                out.write((b",\n" if number else b"\n") + line[len(_CASE) : -2])
            out.write(b"\n]}\n")
        self.discard()

    def discard(self) -> None:
        self._file.close()
        self.path.unlink(missing_ok=True)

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


def stored_cases(path: Path) -> Iterator[CaseResult]:
    """A bundle's cases one at a time, so that its size does not matter."""
    streamed = 0
    with (
        suppress(OSError, EOFError, zlib.error, ValidationError),
        gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file,
    ):
        head, graphs, opening = (file.readline(MAX_RESULT_BYTES) for _ in range(3))
        if opening == b'"cases":[\n':
            RunHeader.model_validate_json(head[:-2] + b"}")
            known = _read_graphs(graphs.removeprefix(b'"graphs":')[:-2])
            while (line := file.readline(MAX_RESULT_BYTES)) != b"]}\n":
                yield with_graphs(CaseResult.model_validate_json(line.rstrip(b",\n")), known)
                streamed += 1
            return
    # It is laid out by another tool, or is damaged, and then this says how.
    yield from read_result(path).cases[streamed:]


def _read_graphs(data: bytes) -> dict[str, Graph]:
    return TypeAdapter(dict[str, Graph]).validate_json(data)


def with_graphs(case: CaseResult, graphs: dict[str, Graph]) -> CaseResult:
    case.graphs = {key: graphs[key] for key in graphs.keys() & {s.graph for s in case.sessions}}
    return case


def read_result(path: Path) -> ResultBundle:
    def unusable(
        problem: str, remedy: str = "Use a file written by xgr-suite run --out."
    ) -> Exception:
        return BadInputError(problem, place=str(path), remedy=remedy)

    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_RESULT_BYTES + 1)
        if len(data) > MAX_RESULT_BYTES:
            raise unusable("a result may hold at most 1 GB", "Split the run into smaller ones.")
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
