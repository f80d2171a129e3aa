"""A form's change touches nothing else in a file."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.project import REPOSITORY
from xgr_suite.errors import BadInputError
from xgr_suite.workbench.text_edits import Edit, edited, parsed
from xgr_suite.workbench.typed_values import spelt, typed
from xgr_suite.workbench.veil import Veil

YAML, JSON = Path("t.yaml"), Path("t.json")
HUGE = 2**256 - 1
SCENARIO = """\
# Why this test exists.
title: Pay   # the name
actors:
- buyer
steps:
  # First.
  - start: invoice
    payload: {amount: 1_000, rate: 1.50}
  # Then.
  - {expect: invoice, steps: {pay: valid}}
empty:
"""
scalars = st.none() | st.booleans() | st.integers(-HUGE, HUGE) | st.text(max_size=8)
scalars |= st.sampled_from(["007", "true", "0x1F", "1e3", "a: b", " a", "[x", "it's", "$a", "a #b"])
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)


def change(text, action, path, value="", file=YAML):
    return edited(text, file, Edit(action=action, path=path, value=value))


def places(data, path=()):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield [*path, key]
        yield from places(data[key], (*path, key))


@pytest.mark.parametrize(
    ("edit", "before", "after"),
    [
        (("set", ["title"], "Pay twice"), "Pay   #", "Pay twice   #"),
        (("set", ["steps", 0, "payload", "amount"], str(HUGE)), "1_000", str(HUGE)),
        (("set", ["steps", 0, "payload", "code"], '"7"'), "1.50}", '1.50, code: "7"}'),
        (("set", ["steps", 0, "allow", "a", "rpc", 0], "me"), "1.50}\n", "1.50}\n    allow: {a: {rpc: [me]}}\n"),
        (("set", ["empty", "a"], "1"), "empty:", "empty: {a: 1}"),
        (("set", ["mocks", "GET /a", "status"], "503"), "empty:\n", "empty:\n" + "mocks:\n  GET /a: {status: 503}\n"),
        (("set", ["actors", 1], "seller"), "- buyer\n", "- buyer\n- seller\n"),
        (("remove", ["actors", 0]), "actors:\n- buyer", "actors: []"),
        (("remove", ["steps", 0, "payload", "amount"]), "amount: 1_000, ", ""),
        (("remove", ["steps", 0, "start"]), "start: invoice\n    ", ""),
        (("rename", ["steps", 1, "steps", "pay"], "pay#2"), "{pay:", "{pay#2:"),
    ],
)  # fmt: skip
def test_an_edit_changes_only_its_own_characters(edit, before, after):
    wanted = SCENARIO.replace(before, after)
    assert change(SCENARIO, *edit) == wanted
    assert change(SCENARIO.replace("\n", "\r\n"), *edit) == wanted.replace("\n", "\r\n")


def test_a_step_moves_with_its_comment():
    lines = change(SCENARIO, "moveUp", ["steps", 1]).splitlines()
    assert [line[:11] for line in lines[5:9]] == [
        "  # Then.",
        "  - {expect",
        "  # First.",
        "  - start: ",
    ]


def test_json_keeps_its_layout_and_its_digits():
    text = '{\n\t"a": [1.10, 1e2],\n\t"b": 0.12345678901234567890123,\n\t"\\u00e9": {}\n}'
    changed = change(text, "set", ["c"], {"n": str(HUGE)}, JSON)
    assert changed == text.replace("{}", f'{{}},\n\t"c": {{"n": {HUGE}}}')


def test_what_an_anchor_shares_is_not_changed_behind_the_users_back():
    with pytest.raises(BadInputError, match="Edit it under Source"):
        change("a: &shared {n: 1}\nb: *shared\n", "set", ["b", "n"], "2")


def test_a_key_is_not_renamed_over_another():
    with pytest.raises(BadInputError, match="there is a 'rate' already"):
        change(SCENARIO, "rename", ["steps", 0, "payload", "amount"], "rate")


@given(values)
def test_any_value_survives_the_way_to_the_browser_and_back(value):
    assert json.dumps(typed(json.loads(json.dumps(spelt(value))))) == json.dumps(value)


@settings(max_examples=50)
@given(st.data(), values)
def test_any_place_of_an_example_can_be_set_or_removed(data, value):
    examples = [
        *REPOSITORY.glob("scenarios/**/*.yaml"),
        REPOSITORY / "bundles/expense_approval.json",
    ]
    file = data.draw(st.sampled_from(sorted(examples)))
    text = file.read_text()
    *way, key = path = data.draw(st.sampled_from(list(places(parsed(text, file)))))
    parent = wanted = parsed(text, file)
    for step in way:
        parent = parent[step]
    parent[key] = value
    changed = change(text, "set", path, spelt(value), file)
    assert parsed(changed, file) == wanted
    assert changed.startswith(text.partition("\n")[0]) or text[0] != "#"
    del parent[key]
    assert parsed(change(text, "remove", path, file=file), file) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "payload: {a: 1, __secretPin: hunter2}",
        "    __secret: hunter2  # do not share",
        '{"Authorization": "Bearer hunter2"}',
        '{"raw": "{\\"apiKey\\": \\"hunter2\\"}"}',
        'url = "https://me:hunter2@example.test/"',
        'headers = { X-Api-Key = "hunter2" }',
    ],
)
def test_a_secret_is_hidden_from_the_browser_and_comes_back(text):
    veil = Veil(text)
    assert "hunter2" not in veil.hide(text)
    assert veil.restore(veil.hide(text)) == text


@pytest.mark.parametrize("text", ["I lost my password: can you help?", "__secret: $PIN"])
def test_what_is_no_secret_is_not_hidden(text):
    assert Veil(text).hide(text) == text
