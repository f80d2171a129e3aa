"""An inspection as the terminal shows it."""

from collections.abc import Iterator

from rich.text import Text

from xgr_suite.results.columns import more
from xgr_suite.results.wording import plural, printable
from xgr_suite.studio.inspector import Inspection

_EVIDENCE_SHOWN = 5


def inspection_lines(inspection: Inspection, verbose: bool) -> Iterator[Text]:
    for finding in inspection.findings:
        yield Text.assemble((finding.kind, "bold yellow"), f": {printable(finding.message)}")
        shown = finding.evidence if verbose else finding.evidence[:_EVIDENCE_SHOWN]
        yield from (Text(f"  {printable(line, 300)}") for line in shown)
        yield from (*more(len(finding.evidence) - len(shown), "-v lists all"), Text())
    yield Text(plural(len(inspection.findings), "finding"), "bold")
    yield from (Text(f"Not examined: {part}", "dim") for part in inspection.unexamined)
