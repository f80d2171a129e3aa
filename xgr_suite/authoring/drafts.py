"""Files that a command is about to write. None is written if one would replace a user's file."""

import json
import os
import re
from io import BytesIO
from pathlib import Path
from typing import Any

from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind, kind_of
from xgr_suite.files import kind_at, read_bytes, require_outputs, write_text

_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d", re.IGNORECASE)  # reserved on Windows


def slug(name: str) -> str:
    """A name from a user's file as one harmless part of a path."""
    text = re.sub(r"[^\w-]+", "_", name)[:60].strip("_-") or "unnamed"
    return f"{text}_" if _DEVICES.fullmatch(text) else text


def json_text(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def relative(path: Path, folder: Path) -> str:
    """`path` as a scenario in `folder` names it."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return path.resolve().as_posix()


class Drafts:
    def __init__(self) -> None:
        self.texts: dict[Path, str] = {}
        # Folded, since two names that differ in case are one file on Windows and macOS.
        self._taken: set[str] = set()
        self._shared: dict[tuple[Path, str, str], Path] = {}

    def add(self, path: Path, text: str) -> Path:
        self.texts[path] = text
        self._taken.add(str(path).casefold())
        return path

    def add_named(self, folder: Path, name: str, suffix: str, text: str) -> Path:
        """A file named after something in a user's file. A name that is taken gets a number."""
        stem, number = slug(name), 1
        path = folder / f"{stem}{suffix}"
        while str(path).casefold() in self._taken:
            number += 1
            path = folder / f"{stem}-{number}{suffix}"
        return self.add(path, text)

    def add_shared(self, folder: Path, name: str, suffix: str, text: str) -> Path:
        """The same, but one file serves everyone who brings the same name and text."""
        if (key := (folder, name, text)) not in self._shared:
            self._shared[key] = self.add_named(folder, name, suffix, text)
        return self._shared[key]

    def write(self, force: bool = False) -> list[Path]:
        """Returns the files that it wrote; one that already has its text is left alone."""
        changed = [
            path
            for path, text in self.texts.items()
            if not (os.path.isfile(path) and read_bytes(path) == text.encode())  # noqa: PTH113
        ]
        for path in changed:
            if not force and os.path.lexists(path):
                raise BadInputError(
                    "this file exists, so nothing was written",
                    place=str(path),
                    remedy="Choose another place with --out, or replace it with --force.",
                )
        kinds = {path: kind_of(BytesIO(self.texts[path].encode()), path.suffix) for path in changed}
        # `force` also covers a draft that its user has edited beyond recognition.
        for path in changed:
            if path.suffix in (".yaml", ".json") and kind_at(path) is FileKind.OTHER:
                kinds[path] = FileKind.OTHER
        require_outputs(*kinds.items())
        for path, kind in kinds.items():
            write_text(path, self.texts[path], kind)
        return changed
