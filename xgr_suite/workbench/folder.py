"""The project folder, which is the current one: what may be touched in it, and how it is saved."""

import hashlib
import os
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from xgr_suite import files
from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import atomic_writer, encoded_like, read_bytes, read_text, write_text, writing
from xgr_suite.formats.documents import YAML_SUFFIXES
from xgr_suite.formats.tables import TABLE_SUFFIXES
from xgr_suite.settings import SETTINGS_FILE, Settings, load_settings
from xgr_suite.shipped import SHIPPED

Stamp = tuple[int, ...]
_OWN = Path(".xgr-suite")
RUNS, EXPLORATIONS = _OWN / "runs", _OWN / "explorations"
DRAFT_NAME = re.compile(r"\.draft-[0-9a-f]{8}\.\w+")
_EDITABLE = (".json", ".sol", *YAML_SUFFIXES, *TABLE_SUFFIXES)
_saving = threading.Lock()


class OutsideError(BadInputError):
    """A path leads out of the project, or to something in it that is not the workbench's."""


class ChangedOnDiskError(BadInputError):
    """Saving would lose what someone else wrote."""


def inside(name: str | Path, named_by: str = "") -> Path:
    """The path as seen from the project folder, with every link followed."""
    try:
        return _real(name).relative_to(Path.cwd())
    except (ValueError, OSError):
        raise OutsideError(
            f"{str(name)!r} is outside the project folder",
            place=named_by,
            remedy="Copy it into the project, or use the command line.",
        ) from None


def confine(password_file: Path | None) -> None:
    """From now on, no reader or writer in this process follows a test out of the project."""
    ours = [cache_folder().resolve(), SHIPPED.resolve() / "contracts" / "compiled"]

    def guard(path: Path) -> None:
        # By identity, so that a test cannot name the password file too.
        if path is not password_file and not any(map(_real(path).is_relative_to, ours)):
            inside(path)

    files.guards.append(guard)


def _real(name: str | Path) -> Path:
    return Path(os.path.realpath(str(name).replace("\0", "?")))


def own(*parts: str) -> Path:
    """A place among the workbench's own files, which git is told to pass over."""
    if not (ignore := inside(_OWN / ".gitignore")).exists():
        with suppress(BadInputError):  # a read-only project can still be looked at
            write_text(ignore, "*\n", FileKind.NONE)
    return inside(_OWN.joinpath(*parts))


def project_settings() -> Settings:
    """Read afresh each time, as the file may have been edited."""
    inside(SETTINGS_FILE)
    settings = load_settings()
    scripts = [profile.function.rpartition(":")[0] for profile in settings.agents.values()]
    for path in [settings.root, settings.signers, settings.deployments, *map(Path, scripts)]:
        inside(path, SETTINGS_FILE)
    return settings


def editable(name: str | Path) -> Path:
    """Tests and their materials. Keys, hidden files and programs are none of these."""
    path = inside(name)
    if path == Path(SETTINGS_FILE):
        return path
    keys = [Path("signers")]
    with suppress(BadInputError):  # broken settings must not lock the user out of the files
        keys.append(inside(load_settings().signers))
    is_key = any(path.is_relative_to(folder) for folder in keys if folder != Path())
    is_hidden = any(part.startswith(".") for part in path.parts)
    if is_key or is_hidden or path.suffix.lower() not in _EDITABLE:
        remedy = f"It opens {', '.join(_EDITABLE)} and {SETTINGS_FILE}, but no key or hidden file."
        raise OutsideError("the workbench does not open this file", place=str(path), remedy=remedy)
    return path


def unused(path: Path) -> Path:
    """The path, with a number in its name if it is taken."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(p for p in numbered if not os.path.lexists(p)) if os.path.lexists(path) else path


def text_of(path: Path) -> str:
    """Empty for a file that does not exist."""
    return read_text(path) if os.path.lexists(path) else ""


def stamp(path: Path) -> Stamp:
    """Changes with the file, and costs no reading."""
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_mtime_ns, stat.st_size
    return ()


def version_of(path: Path) -> str:
    """Empty for a file that does not exist."""
    return hashlib.sha256(read_bytes(path)).hexdigest()[:16] if stamp(path) else ""


def require_version(path: Path, version: str) -> None:
    if version_of(path) != version:
        problem = "the file has changed on disk" if version else "this file exists already"
        remedy = "Copy what you need, then load it again." if version else "Use another name."
        raise ChangedOnDiskError(f"{problem}, so nothing was saved", place=str(path), remedy=remedy)


def save(path: Path, content: str | bytes, version: str) -> str:
    """For a file that was read at `version`. Keeps its encoding and mode; gives the new version."""
    with _saving:
        require_version(path, version)
        if isinstance(content, str):
            content = content.encode(errors="replace").decode()
            content = encoded_like(path, content) if version else content.encode()
        with atomic_writer(path, FileKind.ANY if version else FileKind.NONE) as file:
            file.write(content)
        return version_of(path)


def remove(path: Path) -> None:
    with writing(path):
        (removed := own("removed")).mkdir(exist_ok=True)
        path.rename(unused(removed / path.name))


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """For a writer that wants a file, when only its bytes are needed."""
    path = own(f"{secrets.token_hex(4)}-{name}")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def draft_of(path: Path, text: str) -> Iterator[Path]:
    """Unsaved text as a hidden file beside its original, where its relative paths hold."""
    draft = path.with_name(f".draft-{secrets.token_hex(4)}{path.suffix}")
    try:
        with writing(path):
            draft.touch(0o600, exist_ok=False)
            draft.write_bytes(text.encode(errors="replace"))
        yield draft
    finally:
        draft.unlink(missing_ok=True)
