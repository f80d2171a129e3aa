"""Putting the page together. Summaries are plain HTML; a case is drawn when it is opened."""

import hashlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from xgr_suite.checks.evidence import Graph
from xgr_suite.results import wording
from xgr_suite.results.analysis import Analysis, analyze, searchable, tally
from xgr_suite.results.comparison import CHANGES, Comparison
from xgr_suite.results.comparison_lines import conclusion, sides
from xgr_suite.results.coverage import GOAL_KINDS, measure
from xgr_suite.results.explain import STATUS_STYLES
from xgr_suite.results.html.case_data import case_data
from xgr_suite.results.html.diagram import Link, lay_out, links_taken
from xgr_suite.results.model import ResultBundle
from xgr_suite.results.wording import printable

_SCRIPTS = ("elements.js", "timeline.js", "conversation.js", "case.js")
_MOST_ROWS = 200


def html_report(bundle: ResultBundle, comparison: Comparison | None = None) -> Iterator[str]:
    """The page in pieces, so that a large one is never held whole."""
    analysis = analyze(bundle)
    script = case_script() + _asset("list.js")
    return (
        _templates()
        .get_template("report.html.j2")
        .generate(
            run=bundle,
            tally=tally(bundle),
            analysis=analysis,
            coverage=measure(bundle),
            diagrams={key: lay_out(graph) for key, graph in bundle.graphs.items()},
            taken=_links_ever_taken(bundle),
            index=_index(bundle, analysis),
            cases=map(case_data, bundle.cases),
            style=Markup(style_sheet()),
            script=Markup(script),
            script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            comparison=comparison,
        )
    )


def style_sheet() -> str:
    return _asset("report.css") + _asset("drawings.css")


def case_script() -> str:
    """What draws one case. The workbench loads it too."""
    return "\n".join(map(_asset, _SCRIPTS))


def drawn_graph(graph: Graph) -> str:
    return str(_drawings().diagram(lay_out(graph), graph))


def drawing_parts() -> str:
    """What a page must hold once for drawn graphs and cases to refer to."""
    return f'{_drawings().markers()}<template id="legend">{_drawings().legend()}</template>'


def _drawings() -> Any:
    return _templates().get_template("diagram.html.j2").module


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"printable": printable, "json": _embedded, "grouped": "{:,}".format}
    templates.globals |= {
        "statuses": list(STATUS_STYLES),
        "changes": CHANGES,
        "goal_kinds": GOAL_KINDS,
        "most_rows": _MOST_ROWS,
        "conclusion": conclusion,
        "sides": sides,
        "wording": wording,
    }
    return templates


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _embedded(data: Any) -> Markup:
    """JSON with no `<`, so no text can close its script element or open a comment in it."""
    return Markup(to_json(data).decode().replace("<", "\\u003c"))


def _links_ever_taken(bundle: ResultBundle) -> dict[str, set[Link]]:
    taken: dict[str, set[Link]] = {key: set() for key in bundle.graphs}
    for case in bundle.cases:
        for session in case.sessions:
            if graph := bundle.graphs.get(session.graph):
                taken[session.graph] |= links_taken(session, graph)
    return taken


def _index(bundle: ResultBundle, analysis: Analysis) -> list[dict[str, Any]]:
    """What the list of cases shows, and what its filters look at."""
    tags: dict[int, list[str]] = defaultdict(list)
    for number, finding in enumerate(analysis.findings):
        for position in finding.cases:
            tags[position] += [f"finding:{number}", f"category:{finding.category}"]
    return [
        {
            "status": row.status,
            "title": printable(row.title),
            "cause": printable(row.cause, 300),
            "checks": f"{row.checks_passed}/{row.checks_counted}" if row.checks_counted else "",
            "time": wording.span(row.duration_ms / 1000),
            "flaky": row.flaky,
            "ms": round(row.duration_ms),
            "tags": list(dict.fromkeys(tags[row.position])),
            "words": searchable(case).lower(),
        }
        for row, case in zip(analysis.cases, bundle.cases, strict=True)
    ]
