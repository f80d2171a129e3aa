"""Writing a run's reports."""

from pathlib import Path

from xgr_suite.file_kinds import FileKind
from xgr_suite.files import atomic_writer, require_outputs, write_text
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
    pdf: Path | None = None,
    comparison: Comparison | None = None,
) -> None:
    """Each file is replaced only once it is complete. `bundle` is the last run of `comparison`."""
    require_outputs(
        (html, FileKind.HTML),
        (junit, FileKind.JUNIT),
        (markdown, FileKind.MARKDOWN),
        (pdf, FileKind.PDF),
    )
    if junit:
        write_text(junit, junit_xml(bundle), FileKind.JUNIT)
    if markdown:
        write_text(markdown, markdown_report(bundle, comparison), FileKind.MARKDOWN)
    if pdf:
        from xgr_suite.results.pdf import pdf_report  # slow to import

        with atomic_writer(pdf, FileKind.PDF) as file:
            file.write(pdf_report(bundle, comparison))
    if html:
        with atomic_writer(html, FileKind.HTML) as file:
            file.writelines(part.encode() for part in html_report(bundle, comparison))
