"""A run as JUnit XML: a suite for each file, and the terminal's explanation in each failure."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from xgr_suite.results.agent_figures import latency
from xgr_suite.results.analysis import cause, unmet_gates
from xgr_suite.results.explain import explain
from xgr_suite.results.model import CaseResult, ResultBundle
from xgr_suite.results.wording import printable

# JUnit has no word for `pending`. It fails the run, so it must not look skipped.
_ELEMENTS = {"failed": "failure", "pending": "failure", "error": "error", "skipped": "skipped"}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Test(NamedTuple):
    element: Element
    number: int
    duration_ms: float


def junit_xml(bundle: ResultBundle) -> str:
    by_file: dict[str, list[_Test]] = defaultdict(list)
    for case in bundle.cases:
        by_file[case.file].append(_Test(_element(case, bundle), case.number, case.duration_ms))
    root = Element("testsuites", name="xgr-suite", time=_seconds(bundle.duration_ms))
    for file, tests in by_file.items():
        root.append(_suite(file, tests, bundle.started_at))
    # Without these, a run that did not pass as a whole could look like a green build.
    problems = [("failure", "gate", "the gates hold", text) for text in unmet_gates(bundle)]
    if bundle.interrupted:
        problems.append(("error", "interrupted", "the run finishes", "the run was interrupted"))
    if problems:
        suite = SubElement(root, "testsuite", name="xgr-suite")
        for tag, kind, name, message in problems:
            test = SubElement(suite, "testcase", name=name, classname="xgr-suite")
            SubElement(test, tag, type=kind, message=printable(message))
    for group in (root, *root):
        tags = Counter(element.tag for element in group.iter())
        group.attrib |= {total: str(tags[tag]) for total, tag in _TOTALS.items()}
    indent(root)
    text = _NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _suite(file: str, tests: Sequence[_Test], started_at: str) -> Element:
    time = _seconds(sum(test.duration_ms for test in tests))
    suite = Element("testsuite", name=printable(file), time=time, timestamp=started_at)
    names = Counter(test.element.attrib["name"] for test in tests)
    for element, number, _ in tests:
        if names[element.attrib["name"]] > 1:  # CI servers merge tests that share a name
            element.attrib["name"] += f" (case {number})"
        suite.append(element)
    return suite


def _element(case: CaseResult, bundle: ResultBundle) -> Element:
    test = Element(
        "testcase",
        name=printable(case.title),
        classname=printable(case.file),
        file=printable(case.file),
        time=_seconds(case.duration_ms),
    )
    if (talk := case.conversation) and (times := latency([case])):
        figures = {"attempts": len(talk.attempts), "flaky": talk.is_flaky} | times.model_dump()
        properties = SubElement(test, "properties")
        for key, figure in figures.items():
            SubElement(properties, "property", name=key, value=str(figure).lower())
    details = "\n".join(line.plain for line in explain(case)).strip("\n")
    if bundle.forgives(case):  # a failure would turn the build red that the run let pass
        why = printable(f"failed, within the minimum pass rate: {cause(case)}")
        SubElement(test, "skipped", type="forgiven", message=why).text = details
    elif tag := _ELEMENTS.get(case.status):
        SubElement(test, tag, type=case.status, message=printable(cause(case))).text = details
    elif details:
        SubElement(test, "system-out").text = details
    return test


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"
