"""Writing a run's reports."""

from collections.abc import Iterable
from os.path import realpath
from pathlib import Path

from xgr_suite.errors import BadInputError
from xgr_suite.files import atomic_writer, write_text
from xgr_suite.results.comparison import Comparison
from xgr_suite.results.html.page import html_report
from xgr_suite.results.junit import junit_xml
from xgr_suite.results.markdown import markdown_report
from xgr_suite.results.model import ResultBundle


def write_reports(
    bundle: ResultBundle,
    *,
    html: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
    comparison: Comparison | None = None,
) -> None:
    """Each file is replaced only once it is complete. `bundle` is the last run of `comparison`."""
    require_distinct(filter(None, (html, junit, markdown)))
    if junit:
        write_text(junit, junit_xml(bundle))
    if markdown:
        write_text(markdown, markdown_report(bundle, comparison))
    if html:
        with atomic_writer(html) as file:
            file.writelines(part.encode() for part in html_report(bundle, comparison))


def require_distinct(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    used = {realpath(path) for path in inputs}
    for path in outputs:
        if realpath(path) in used:
            raise BadInputError(
                "this report would overwrite a result or another report",
                place=str(path),
                remedy="Give each report a file of its own.",
            )
        if path.is_dir():
            raise BadInputError("this is a folder", place=str(path), remedy="Name a file in it.")
        used.add(realpath(path))
