"""Which cases did not pass when they last ran. Kept in the user's cache, by project."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from xgr_suite.chain.toolchain import cache_folder
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import write_text
from xgr_suite.formats.cases import BrokenCase, Case
from xgr_suite.results.model import CaseResult


class LastFailed:
    def __init__(self, project: Path) -> None:
        name = hashlib.sha256(bytes(project.resolve())).hexdigest()[:24]
        self._path = cache_folder() / "last-failed" / f"{name}.json"
        self._failed: dict[str, set[str]] = {}
        self._is_changed = False
        self._files: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._failed = {
                file: set(ids) for file, ids in json.loads(self._path.read_bytes()).items()
            }

    def narrow(self, cases: Sequence[Case]) -> list[Case]:
        """Those that failed, and all of a file that could not be read then. Else all of them."""
        failed = [
            case
            for case in cases
            if self._of(str(case.file)) & {case.id, case.file.name} or isinstance(case, BrokenCase)
        ]
        return failed or list(cases)

    def note(self, result: CaseResult) -> None:
        failed = self._of(result.file)
        before = failed & {result.id, Path(result.file).name} if failed else set()
        failed -= before
        if result.status not in ("passed", "skipped"):
            failed.add(result.id)
        self._is_changed |= before != failed & {result.id}

    def save(self) -> None:
        if self._is_changed:
            with suppress(BadInputError):  # a cache that cannot be written must not fail a run
                listed = {file: sorted(ids) for file, ids in self._failed.items() if ids}
                write_text(self._path, json.dumps(listed), FileKind.ANY)

    def _of(self, file: str) -> set[str]:
        if file not in self._files:
            self._files[file] = str(Path(file).resolve())
        return self._failed.setdefault(self._files[file], set())
