"""A bundle that is left on disk must give what one in memory does."""

import gzip

import pytest

from xgr_suite.errors import BadInputError
from xgr_suite.results import store
from xgr_suite.results.analysis import analyze
from xgr_suite.results.comparison import compare
from xgr_suite.results.html.page import html_report
from xgr_suite.results.junit import junit_xml
from xgr_suite.results.markdown import markdown_report
from xgr_suite.results.stored_cases import StoredCases
from xgr_suite.runner.shards import merge


@pytest.fixture
def as_large(monkeypatch):
    def read(path):
        with monkeypatch.context() as patch:
            patch.setattr(store, "_HELD_UP_TO", 100)
            return store.read_result(path)

    return read


@pytest.fixture
def written(stored, tmp_path):
    """The file of a run, laid out as a run leaves it."""

    def file_of(name):
        merge([stored(name)], tmp_path / f"{name}.json")
        return tmp_path / f"{name}.json"

    return file_of


def views(bundle, baseline):
    compared = compare([("old", baseline), ("new", bundle)])
    page, text = "".join(html_report(bundle, compared)), markdown_report(bundle, compared)
    return analyze(bundle), compared, junit_xml(bundle), text, page, bundle.model_dump_json()


@pytest.mark.parametrize(("old", "new"), [("green", "red"), ("desk", "desk_edited")])
@pytest.mark.parametrize("packed", [False, True])
def test_every_view_is_the_same(written, as_large, tmp_path, old, new, packed):
    path = written(new)
    if packed:
        path = tmp_path / "r.json.gz"
        path.write_bytes(gzip.compress(written(new).read_bytes()))
    large, held = as_large(path), store.read_result(path)
    assert isinstance(large.cases, StoredCases)
    assert large.cases[-1] == held.cases[-1]
    assert large.cases[1:] == held.cases[1:]
    assert views(large, as_large(written(old))) == views(held, store.read_result(written(old)))


def test_another_layout_is_read_whole(written, as_large, tmp_path):
    held = store.read_result(written("red"))
    for text in (held.model_dump_json(indent=2), held.model_dump_json()):
        (tmp_path / "r.json").write_text(text)
        assert as_large(tmp_path / "r.json") == held


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-40], "it is cut short"),
        (lambda data: data.replace(b'"number":', b'"nr":'), "damaged at case 1: number"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "newer format"),
    ],
)
def test_damage_is_named(written, as_large, tmp_path, damage, message):
    (tmp_path / "r.json").write_bytes(damage(written("red").read_bytes()))
    with pytest.raises(BadInputError, match=message):
        analyze(as_large(tmp_path / "r.json"))
