"""Reading and writing files so that a failure names the file and loses nothing."""

import json
import os
import secrets
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from os.path import realpath
from pathlib import Path
from typing import BinaryIO

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind, kind_of

MAX_FILE_BYTES = 512 * 2**20
guards: list[Callable[[Path], None]] = []
"""Each sees a path before it is read or written, and may raise. The workbench adds one."""


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    _admit(path)
    try:
        if path.stat().st_size > limit:
            raise BadInputError(
                f"the file is larger than the limit of {limit // 2**20} MB",
                place=str(path),
                remedy="Split it into smaller files.",
            )
        return path.read_bytes()
    except OSError as error:
        raise BadInputError(
            f"cannot read the file ({error.strerror})", place=str(path), remedy="Check the path."
        ) from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    data = read_bytes(path, limit)
    try:
        return data.decode(_encoding(path, data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInputError(
            "the file is not UTF-8 text", place=f"{path}:{line}", remedy="Save it as UTF-8."
        ) from None


def _encoding(path: Path, data: bytes) -> str:
    """Only a table may be in Windows-1252, as Excel saves one. Plain ASCII counts as UTF-8."""
    if path.suffix.lower() not in (".csv", ".tsv") or data.isascii():
        return json.detect_encoding(data)
    import chardet

    # With every encoding to choose from, it would misread short files.
    allowed = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    found = chardet.detect(
        data, include_encodings=allowed, max_bytes=len(data) + 1, compat_names=False
    )
    return found["encoding"] or "utf-8"


def encoded_like(source: Path, text: str) -> bytes:
    """The new text of a user's file, in the encoding that the file has now."""
    encoding = _encoding(source, read_bytes(source))
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        problem = f"the file's encoding ({encoding}) cannot hold {text[error.start]!r}"
        remedy = 'Nothing was changed. Save it as "CSV UTF-8" first.'
        raise BadInputError(problem, place=str(source), remedy=remedy) from None


@contextmanager
def atomic_writer(path: Path, replaces: FileKind, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The one way to write a file. It takes the place of `path` once it is complete and on disk.

    What is there already must be of the kind that it `replaces`, or empty, and passes on its
    owner and permissions. A link is followed, and a stream is added to.
    """
    require_replaceable(path, replaces)
    with writing(path):
        if is_stream(path):
            with path.open("ab") as stream:
                yield stream
            return
        target = Path(realpath(path))
        partial = target.with_name(f".{target.name}.{os.getpid()}-{secrets.token_hex(4)}.partial")
        target.parent.mkdir(parents=True, exist_ok=True)
        _sweep(target)
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                _inherit(partial, target)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if replaces is FileKind.NONE:
                target.touch(mode, exist_ok=False)  # of two writers at once, only one gets past
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _inherit(new: Path, old: Path) -> None:
    with suppress(FileNotFoundError):
        found = old.stat()
        new.chmod(found.st_mode & 0o777)
        with suppress(PermissionError, AttributeError):  # only root may, and not on Windows
            os.chown(new, found.st_uid, found.st_gid)


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a terminal, our own standard output or a CI job's summary."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return False
    for shared in (1, 2, os.environ.get("GITHUB_STEP_SUMMARY", "")):
        with suppress(OSError):
            if os.path.samestat(found, os.stat(shared)):  # noqa: PTH116
                return True
    return stat.S_ISFIFO(found.st_mode) or stat.S_ISCHR(found.st_mode)


def require_replaceable(path: Path, replaces: FileKind) -> None:
    """Raises unless `atomic_writer` may put a file there."""
    _admit(path)
    with writing(path):
        if path.is_dir():
            raise BadInputError("this is a folder", place=str(path), remedy="Name a file in it.")
        if not path.exists() or is_stream(path):
            return
        if replaces is FileKind.NONE:
            raise FileExistsError
        if not path.stat().st_mode & 0o222:
            raise PermissionError(0, "it is read-only")
    if replaces is not FileKind.ANY and (found := kind_at(path)) not in (replaces, FileKind.EMPTY):
        raise BadInputError(
            f"this is {found.value}, which {replaces.value} must not replace",
            place=str(path),
            remedy="It is unchanged. Choose another name.",
        )


def kind_at(path: Path) -> FileKind:
    _admit(path)
    with writing(path):
        if not path.is_file():
            return FileKind.OTHER if path.exists() else FileKind.NONE
        with path.open("rb") as file:
            return kind_of(file, path.suffix)


def require_outputs(*outputs: tuple[Path | None, FileKind], inputs: Iterable[Path] = ()) -> None:
    """Refuses now what the writer would refuse after the work, and one file for two purposes."""
    used = {realpath(path) for path in inputs}
    for path, replaces in outputs:
        if path is None or is_stream(path):
            continue
        if realpath(path) in used:
            raise BadInputError(
                "this would overwrite a file that is being read, or another output",
                place=str(path),
                remedy="Give each output a file of its own.",
            )
        require_replaceable(path, replaces)
        used.add(realpath(path))


def _admit(path: Path) -> None:
    for guard in guards:
        guard(path)


def _sweep(path: Path) -> None:
    """Removes what a writer of `path` left behind when it was killed."""
    for leftover in _partials_in(path.parent.absolute()).get(f".{path.name}", []):
        pid = leftover.name.split(".")[-2].partition("-")[0]
        if pid.isdecimal() and not _is_running(int(pid)):
            with suppress(OSError):
                leftover.unlink()


@lru_cache(maxsize=16)
def _partials_in(folder: Path) -> dict[str, list[Path]]:
    """Listed once, since a command may write thousands of files to one folder."""
    found = defaultdict(list)
    for partial in folder.glob(".*.*-*.partial"):
        found[partial.name.rsplit(".", 2)[0]].append(partial)
    return found


def _is_running(pid: int) -> bool:
    if os.name != "posix":
        return False  # Windows itself refuses to remove a file that is still open
    try:
        os.kill(pid, 0)
    except (PermissionError, OverflowError):
        return True
    except ProcessLookupError:
        return False
    return True


def write_text(path: Path, text: str, replaces: FileKind, mode: int = 0o666) -> None:
    with atomic_writer(path, replaces, mode) as file:
        file.write(text.encode())


def rewrite_text(source: Path, text: str, out: Path | None = None) -> None:
    """Writes a user's file again, or a copy of it, in its encoding and with its permissions."""
    content = encoded_like(source, text)
    with atomic_writer(out or source, kind_at(source), source.stat().st_mode & 0o777) as file:
        file.write(content)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write into an error that names `path`."""
    try:
        yield
    except FileExistsError:
        problem, remedy = "this exists already", "It is unchanged. Choose another name."
        raise BadInputError(problem, place=str(path), remedy=remedy) from None
    except OSError as error:
        raise BadInputError(
            f"cannot write the file ({error.strerror})",
            place=str(path),
            remedy="Check the folder's permissions and free space, or choose another path.",
        ) from None
