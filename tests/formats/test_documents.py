import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xgr_suite.errors import BadInputError
from xgr_suite.formats.documents import read_document

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**256), 2**256) | st.text('aé"\\\n: #', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab ,", max_size=3), inner),
    max_leaves=8,
)


def leaves(place):
    inner = list(place.each())
    return [leaf for part in inner for leaf in leaves(part)] if inner else [place]


@given(
    st.lists(JSON),
    st.sampled_from(["a.json", "a.yaml"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_data_survives_either_reader_however_it_was_saved(project, data, name, encoding):
    text = json.dumps(data, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    Path(name).write_bytes(text.encode(encoding))
    assert read_document(Path(name)).data == data


@given(st.lists(JSON, min_size=1), st.sampled_from([None, 2]))
def test_every_json_value_is_located_where_it_stands(project, data, indent):
    text = json.dumps(data, indent=indent)
    Path("a.json").write_text(text)
    for leaf in leaves(read_document(Path("a.json"))):
        line, column = map(int, str(leaf).split(" ")[0].split(":")[1:])
        assert text.split("\n")[line - 1][column - 1 :].startswith(json.dumps(leaf.data))


def test_yaml_keeps_as_text_what_json_would_not_read_as_a_number(project):
    texts = ["0x" + "12" * 20, "2031-07-09", "007", "no", "1:30", "0.12345678901234567890123"]
    path = project.write("a.yaml", f"[{', '.join(texts)}, {2**256 - 1}, 1_000, 1.50, True]")
    assert read_document(path).data == [*texts, 2**256 - 1, 1000, 1.5, True]


def test_yaml_reads_an_emoji_as_json_escapes_it(project):
    data = {"😀": "Zoë 😀"}
    assert read_document(project.write("a.yaml", json.dumps(data))).data == data


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"a": 1,\n "b": }', "a.json:2:7: invalid JSON"),
        ("a.json", '{"a": {"b": 1}', "invalid JSON: EOF"),
        ("a.json", '{"a": 1, "a": 2}', "duplicate key"),
        ("a.json", '{"a": NaN}', "invalid JSON"),
        ("a.json", '"\\ud800"', "invalid JSON"),
        ("a.json", "[" * 100_000, "deeper than 200"),
        ("a.yaml", "a: 1\na: 2", "a.yaml:2:1: invalid YAML: the key 'a' is repeated"),
        ("a.yaml", '"\\ud800": 1', "a.yaml:1:1: invalid YAML: it escapes half"),
        ("a.yaml", "a: [1\nb: 2", "a.yaml:2:2: invalid YAML"),
        ("a.yaml", "a: &a [*a]", "deeper than 64"),
        ("a.yaml", "[" * 100_000, "a.yaml:1:66: invalid YAML: it nests deeper than 64"),
        ("a.yaml", BOMB, "aliases repeat"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_documents(project, name, text, message):
    with pytest.raises(BadInputError, match=message):
        read_document(project.write(name, text))


@given(st.binary(max_size=20) | st.text("{}[]:,&*!|>-?'\" \na1", max_size=12).map(str.encode))
def test_any_bytes_give_data_or_an_error_with_a_remedy(project, data):
    for path in (Path("a.json"), Path("a.yaml")):
        path.write_bytes(data)
        try:
            json.dumps(read_document(path).data)
        except BadInputError as error:
            assert error.place.startswith(path.name)
            assert error.remedy
