import re
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from results.runs import TALKS, bundle_of, case_about, talk

from xgr_suite.checks.evidence import Graph, GraphStep
from xgr_suite.results.html.diagram import lay_out, links_taken
from xgr_suite.results.html.page import html_report
from xgr_suite.results.junit import junit_xml
from xgr_suite.results.markdown import markdown_report
from xgr_suite.xdala.orchestration import Edges


def junit(run):
    return ElementTree.fromstring(junit_xml(run).encode())


def totals(element):
    return [int(element.get(name)) for name in ("tests", "failures", "errors", "skipped")]


def tags_in(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(html)
    return tags


def test_junit_has_a_suite_for_each_file_and_explains_failures(bundle):
    assert totals(junit(bundle("green"))) == [4, 0, 0, 0]
    root = junit(bundle("red"))
    assert [totals(suite) for suite in root] == [[1, 1, 0, 0], [1, 1, 0, 0], [2, 1, 0, 0]]
    failure = root[1].find("testcase/failure")
    assert "`[salary] >= 1000` is false with salary = 900" in failure.get("message")
    assert "expected true, got nothing" in failure.text


def test_junit_never_shows_an_undecided_or_unfinished_run_as_green():
    rows = [talk("twin", status) for status in ("pending", "skipped", "error")]
    for number, row in enumerate(rows, 1):
        row.number = number
    root = junit(bundle_of(rows))
    assert totals(root) == [3, 1, 1, 1]
    assert len({case.get("name") for case in root.iter("testcase")}) == 3
    assert totals(junit(bundle_of([talk("a", "passed")], interrupted=True))) == [2, 0, 1, 0]


def test_junit_keeps_users_text_as_text(bundle):
    names = [case.get("name") for case in junit(bundle("odd")).iter("testcase")]
    assert names[1].startswith("</script><img src=x onerror=alert(1)><!-- ]]>")


def test_conversations_reach_junit_and_markdown():
    wobbly = junit(bundle_of(TALKS)).find(".//testcase[@name='wobbly']")
    figures = {entry.get("name"): entry.get("value") for entry in wobbly.iter("property")}
    assert figures.items() >= {"attempts": "3", "flaky": "true", "medianMs": "300.0"}.items()
    text = markdown_report(bundle_of(TALKS))
    assert "| wobbly | 2 of 3 |" in text and "p95 900ms" in text and "Coverage" not in text


@pytest.mark.parametrize("report", [junit_xml, markdown_report])
def test_a_failed_row_comes_with_its_transcript(bundle, report):
    assert "agent  One claim may be for up to 500 XGR." in report(bundle("desk_edited"))
    assert "One claim may be" not in report(bundle("desk"))


def test_markdown_keeps_users_text_as_text(bundle):
    html = MarkdownIt("commonmark").enable("table").render(markdown_report(bundle("odd")))
    structure = {"h1", "h2", "h3", "p", "strong", "pre", "code", "table", "thead", "tbody"}
    assert set(tags_in(html)) == structure | {"tr", "th", "td"}
    assert "[red]*a* | @all ```" in re.search("<td>&lt;/script.*</td>", html)[0]
    assert "<h2>Coverage" in html


def test_markdown_stays_small_for_a_large_run(bundle):
    text = markdown_report(bundle_of(bundle("red").cases * 100))
    assert len(text) < 65_000 and "… and 350 more." in text


@pytest.mark.parametrize("name", ["odd", "talks"])
def test_html_has_no_markup_from_users_and_loads_nothing(bundle, name):
    page = "".join(html_report(bundle(name)))
    tags = tags_in(page)
    assert tags.count("script") == 3 and "img" not in tags
    embedded = re.findall(r'<script type="application/jsonl?" id="\w+">(.*?)</script>', page, re.S)
    assert len(embedded) == 2 and "<" not in "".join(embedded)
    assert "\\u003c/script>" in embedded[1]
    assert not re.search(r'(src|href)="(?!#|data:)', page)


NAMES = ["a", "bb", "a_rather_long_name_for_a_step", "d", "e", "f"]
SPAWNS = st.builds(Edges, spawns=st.lists(st.sampled_from(NAMES), max_size=3), join=st.none())
STEPS = st.builds(GraphStep, rule=st.just("R"), rules=st.just([]), onValid=SPAWNS, onInvalid=SPAWNS)


@given(st.fixed_dictionaries(dict.fromkeys(NAMES, STEPS)))
def test_any_graph_is_drawn_whole_with_no_step_over_another(steps):
    diagram = lay_out(Graph(bundle_id="b", ostc_id="b", steps=steps))
    spans = sorted((b.layer, b.x - b.width / 2, b.x + b.width / 2) for b in diagram.boxes)
    assert all(a[0] < b[0] or a[2] < b[1] for a, b in pairwise(spans))
    assert all(0 < left < right < diagram.width for _, left, right in spans)
    branches = [edges for step in steps.values() for edges in (step.on_valid, step.on_invalid)]
    assert len(diagram.curves) == sum(len(set(edges.spawns)) for edges in branches)


def test_only_a_producer_that_delivered_takes_its_link_to_the_join(bundle):
    def deliveries(case):
        links = links_taken(case.sessions[0], *case.graphs.values())
        return {link.source for link in links if link.kind == "join"}

    granted, refused = (case_about(bundle(name), "loan") for name in ("green", "red"))
    assert "income" not in deliveries(refused)
    for step in granted.sessions[0].steps:
        step.updated = 1  # a node in real time can run a whole session within a second
    assert deliveries(granted) == {"income", "identity"}
    [graph] = granted.graphs.values()
    graph.steps["apply"].on_valid.join.mode = "any"
    assert deliveries(granted) == {"income"}
