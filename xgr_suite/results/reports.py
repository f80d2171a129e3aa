"""Writing a run's reports."""

from pathlib import Path

from xgr_suite.files import atomic_writer, write_text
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
) -> None:
    """Each file is replaced only once it is complete."""
    if junit:
        write_text(junit, junit_xml(bundle))
    if markdown:
        write_text(markdown, markdown_report(bundle))
    if html:
        with atomic_writer(html) as file:
            file.writelines(part.encode() for part in html_report(bundle))
