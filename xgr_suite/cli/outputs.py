"""The files that a run writes, and the coverage that it is held to."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from xgr_suite.cli import terminal
from xgr_suite.files import require_distinct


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
    def files(self) -> list[Path]:
        return [
            path
            for path in (
                self.bundle,
                self.recording,
                self.html,
                self.junit,
                self.markdown,
                self.pdf,
            )
            if path
        ]

    @property
    def _has_views(self) -> bool:
        return bool(self.html or self.junit or self.markdown or self.pdf or self._has_coverage)

    @property
    def _has_coverage(self) -> bool:
        return self.coverage or self.fail_under is not None

    def require_apart_from(self, inputs: list[Path]) -> None:
        require_distinct(self.files, inputs)

    @contextmanager
    def bundle_path(self) -> Iterator[Path | None]:
        """Every view is made from the bundle, so one is written even if it was not asked for."""
        if self.bundle or not self._has_views:
            yield self.bundle
        else:
            with tempfile.TemporaryDirectory() as folder:
                yield Path(folder, "result.json")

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
