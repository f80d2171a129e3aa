"""Writing a result bundle through its journal, and reading one back."""

import gzip
import zlib
from contextlib import nullcontext
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_json

from xgr_suite.checks.evidence import Graph
from xgr_suite.errors import BadInputError
from xgr_suite.files import atomic_writer, writing
from xgr_suite.records import first_problem
from xgr_suite.results.model import CaseResult, ResultBundle, RunHeader, RunSummary

MAX_RESULT_BYTES = 2**30
_CASE, _GRAPHS = b'{"case":', b'{"graphs":'


class Journal:
    """Each finished case goes to disk at once, so neither a crash nor memory limits a run.

    It is JSON Lines: `{"graphs": ...}` before the first case that needs them, then `{"case": ...}`.
    """

    def __init__(self, out: Path) -> None:
        self._out = out
        self.path = out.with_name(out.name + ".journal")
        self._graphs: dict[str, Graph] = {}
        with writing(out):
            if out.is_dir():
                raise IsADirectoryError(0, "it is a folder")
            out.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("w+b")

    def append(self, case: CaseResult) -> None:
        with writing(self.path):
            if new := {key: graph for key, graph in case.graphs.items() if key not in self._graphs}:
                self._graphs |= new
                self._file.write(_GRAPHS + _graphs_json(new) + b"}\n")
            self._file.write(_CASE + case.model_dump_json(exclude_defaults=True).encode() + b"}\n")
            self._file.flush()

    def finish(self, header: RunHeader, summary: RunSummary) -> None:
        """Streams the bundle into place. The journal goes only once the bundle is safe."""
        head = to_json(header.model_dump() | summary.model_dump())[:-1]
        compress = self._out.suffix.lower() == ".gz"
        with (
            atomic_writer(self._out) as file,
            gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as out,
        ):
            out.write(head + b',\n"graphs":' + _graphs_json(self._graphs) + b',\n"cases":[')
            self._file.seek(0)
            lines = (line for line in self._file if line.startswith(_CASE))
            for number, line in enumerate(lines):
                out.write((b",\n" if number else b"\n") + line[len(_CASE) : -2])
            out.write(b"\n]}\n")
        self.close()
        self.path.unlink()

    def close(self) -> None:
        self._file.close()


def _graphs_json(graphs: dict[str, Graph]) -> bytes:
    return to_json({key: graph.model_dump(exclude_defaults=True) for key, graph in graphs.items()})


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
        keys = bundle.graphs.keys() & {session.graph for session in case.sessions}
        case.graphs = {key: bundle.graphs[key] for key in keys}
    return bundle
