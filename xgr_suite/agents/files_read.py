"""The project's files that a Python agent reads, such as its prompts, as Python reports them."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

_MOST_OF_A_FOLDER = 8
_READING = ("open", "os.listdir", "os.scandir", "sqlite3.connect")
_INSTALLED = {"site-packages", "dist-packages", "node_modules", ".git"}
_noting: ContextVar["FilesRead | None"] = ContextVar("noting", default=None)


class FilesRead:
    """Those under `roots`. A file that the agent also writes, such as its log, is no input."""

    def __init__(self, *roots: Path) -> None:
        self._roots = tuple(os.path.join(os.path.realpath(root), "") for root in roots)  # noqa: PTH118
        self._seen: dict[tuple[str, Any, bool], None] = {}
        self._known: tuple[int, list[Path]] = (0, [])

    @contextmanager
    def noting(self) -> Iterator[None]:
        """In this thread or task, and in those that inherit its context."""
        _listen()
        earlier = _noting.set(self)
        try:
            yield
        finally:
            _noting.reset(earlier)

    def note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if isinstance(name := arguments[0], str | os.PathLike):
            is_written = event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            self._seen[event, name, is_written] = None

    def paths(self) -> list[Path]:
        """A folder stands for its files where the agent listed it, or read many of them."""
        if self._known[0] != len(seen := list(self._seen)):
            found = {entry: path for entry in seen if (path := self._input(*entry))}
            written = {path for (_, _, is_written), path in found.items() if is_written}
            read = [path for path in dict.fromkeys(found.values()) if path not in written]
            folders = [path.parent for path in read if self._input("os.listdir", path.parent)]
            crowded = {f for f in set(folders) if folders.count(f) > _MOST_OF_A_FOLDER}
            self._known = (
                len(seen),
                sorted({*crowded, *(p for p in read if p.parent not in crowded)}),
            )
        return self._known[1]

    def _input(self, event: str, name: Any, is_written: bool = False) -> Path | None:
        path = Path(os.path.realpath(name))
        if "__pycache__" in path.parts:
            with suppress(ValueError):  # anything else there is bytecode being written
                return None if is_written else self._input(event, source_from_cache(str(path)))
            return None
        if not str(path).startswith(self._roots) or not _INSTALLED.isdisjoint(path.parts):
            return None
        # Every import lists these, and they hold the run's own outputs too.
        is_searched = str(path) in map(os.path.realpath, sys.path)
        return None if event != "open" and is_searched else path


@cache
def _listen() -> None:
    """A hook cannot be taken away again, so there is one, and it is idle outside an agent."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _READING and (files := _noting.get()):
            files.note(event, arguments)

    sys.addaudithook(hook)
