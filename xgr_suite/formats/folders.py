"""The files under a folder, and a look at how each begins."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.files import read_bytes

_INSTALLED_CODE = {"node_modules", "__pycache__", "site-packages"}


def walk(paths: Iterable[Path], suffixes: tuple[str, ...]) -> Iterator[tuple[Path, bool]]:
    """Each file once, with whether it was named rather than found in a folder.

    What cannot be opened is given too: a link to nothing, or a folder that may not be listed.
    """
    paths = list(paths)
    named = {os.path.realpath(path) for path in paths}  # `resolve` raises on a loop
    seen: set[str] = set()
    for path in paths:
        for file in _files_under(path, suffixes) if path.is_dir() else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                yield file, real in named


def _files_under(top: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    # A link to a folder above is a loop. Linked folders come last, so that files keep their names.
    seen = {str(parent) for parent in Path(os.path.realpath(top)).parents}
    pending = [top]
    while pending:
        folder = pending.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder
            continue
        subfolders = []
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name in _INSTALLED_CODE:
                continue
            path = folder / entry.name
            try:
                if entry.is_dir():
                    pending.insert(0, path) if entry.is_symlink() else subfolders.append(path)
                elif entry.name.lower().endswith(suffixes) and (
                    entry.is_file() or not path.exists()
                ):
                    yield path
            except OSError:  # a link that leads back to itself
                continue
        pending += reversed(subfolders)


def opening_bytes(path: Path, size: int) -> bytes:
    try:
        if path.stat().st_size > size:
            with path.open("rb") as file:
                return file.read(size)
    except OSError as error:
        problem = f"cannot read the file ({error.strerror})"
        raise BadInputError(problem, place=str(path), remedy="Check the path.") from None
    return read_bytes(path)


def opening_text(path: Path, size: int) -> str:
    """For finding names in a file that may not be text at all. Only what is ASCII is sure."""
    return opening_bytes(path, size).replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")
