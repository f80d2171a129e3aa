"""The files that a run writes, and the coverage that it is held to."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.cli import terminal
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import atomic_writer, is_stream


@dataclass(frozen=True)
class Outputs:
    bundle: Path | None
    recording: Path | None
    html: Path | None
    junit: Path | None
    markdown: Path | None
    coverage: bool
    fail_under: float | None
    pdf: Path | None

    @property
    def files(self) -> list[tuple[Path, FileKind]]:
        named = (
            (self.bundle, FileKind.RESULT),
            (self.recording, FileKind.RECORDING),
            (self.html, FileKind.HTML),
            (self.junit, FileKind.JUNIT),
            (self.markdown, FileKind.MARKDOWN),
            (self.pdf, FileKind.PDF),
        )
        return [(path, kind) for path, kind in named if path]

    @property
    def _has_views(self) -> bool:
        return bool(self.html or self.junit or self.markdown or self.pdf or self._has_coverage)

    @property
    def _has_coverage(self) -> bool:
        return self.coverage or self.fail_under is not None

    @contextmanager
    def bundle_path(self) -> Iterator[Path | None]:
        """Every view is made from the bundle, so one is written even if it was not asked for."""
        if not self._has_views or (self.bundle and not is_stream(self.bundle)):
            yield self.bundle
            return
        with tempfile.TemporaryDirectory() as folder:
            yield (stored := Path(folder, self.bundle.name if self.bundle else "result.json"))
            if self.bundle:
                with atomic_writer(self.bundle, FileKind.RESULT) as out, stored.open("rb") as file:
                    shutil.copyfileobj(file, out)

    def write_views(self, stored: Path | None) -> bool:
        """Whether coverage is high enough."""
        if not stored or not self._has_views:
            return True
        from xgr_suite.results.coverage import coverage_lines, measure, shortfall
        from xgr_suite.results.reports import write_reports
        from xgr_suite.results.store import read_result

        bundle = read_result(stored)
        write_reports(
            bundle, html=self.html, junit=self.junit, markdown=self.markdown, pdf=self.pdf
        )
        if not self._has_coverage:
            return True
        measured = measure(bundle)
        terminal.out.print("", *coverage_lines(measured), sep="\n")
        if message := shortfall(measured, self.fail_under or 0):
            terminal.err.print(message, style="bold red")
        return not message
