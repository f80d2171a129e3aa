"""The ground-truth dataset of IBM's evaluation framework, as rows of a suite."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

from pydantic import Field

from xgr_suite.errors import BadInputError
from xgr_suite.formats.discovery import find_files
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.sheets_rows import TURNS_WITH_A_GOAL
from xgr_suite.formats.sheets_schema import MAX_TURNS
from xgr_suite.records import Json, LenientRecord
from xgr_suite.studio.drafts import saying
from xgr_suite.studio.ibm_export import ANY_ARGUMENTS
from xgr_suite.studio.suites import slug


class _Goal(LenientRecord, alias_generator=None):
    type: str
    name: str = ""
    tool_name: str = ""
    args: Json = {}
    arg_matching: dict[str, str] = {}
    response: str = ""
    keywords: list[Any] = []
    check: str = ""


class _Dataset(LenientRecord, alias_generator=None):
    story: str = Field(min_length=1)
    goals: dict[str, list[str]]
    goal_details: list[_Goal] = Field(min_length=1)
    starting_sentence: str = ""
    user_prompts: list[str] | None = Field(None, max_length=MAX_TURNS - 1)
    max_user_turns: int = Field(0, ge=0)
    runtime_context: Json = {}
    dataset_name: str = ""
    file_upload: Json = {}


def rows_of(paths: Sequence[Path]) -> tuple[list[Json], list[str]]:
    """The rows, and what they cannot say of each file."""
    rows, ids, losses = [], set[str](), []
    for path, is_named in find_files(paths):
        if is_named or path.suffix.lower() == ".json":
            row, lost = _imported(path)
            rows.append({"id": _free_id(row["title"], ids)} | row)
            losses += [f"{path} is switched off: a row cannot hold {', '.join(lost)}"] * bool(lost)
    if not rows:
        place = ", ".join(map(str, paths))
        raise BadInputError("there is no JSON file here", place=place, remedy="Check the path.")
    return rows, losses


def _free_id(text: str, taken: set[str]) -> str:
    """One that is not yet `taken`, to which it is added."""
    base = slug(text)
    numbered = (f"{base}-{number}" for number in count(2))
    name = next(name for name in chain([base], numbered) if name not in taken)
    taken.add(name)
    return name


def _imported(path: Path) -> tuple[Json, list[str]]:
    """A row that does not check quite what the file does is switched off, for review."""
    document = read_document(path)
    dataset, lost = document.parse(_Dataset), list[str]()
    named: dict[str, _Goal] = {}
    for index, goal in enumerate(dataset.goal_details):
        if goal.type != "assert_llm" and named.setdefault(goal.name, goal) is not goal:
            place = document.at("goal_details", index)
            raise place.error(f"two goals are called {goal.name!r}", "Rename one.")
    graph = TopologicalSorter[str](dict.fromkeys(named, ()))
    for name, later in dataset.goals.items():
        for unknown in {name, *later} - named.keys():
            raise document.at("goals").unknown("goal", unknown, named)
        for after in later:
            graph.add(after, name)
    try:
        goals = [named[name] for name in graph.static_order()]
    except CycleError:
        raise document.at("goals").error("the goals form a circle", "Remove one link.") from None
    calls = [goal for goal in goals if goal.type == "tool_call"]
    if any(not _leads_to(dataset.goals, a.name, b.name) for a, b in pairwise(calls)):
        lost.append("the freedom of order among its tool calls")
    lost += [f"the {g.type} goal {g.name}" for g in goals if g.type not in ("tool_call", "text")]
    lost += ["its file upload"] * bool(dataset.file_upload)
    lost += ["its lack of an opening message"] * (not dataset.starting_sentence.strip())
    expect = _text_checks(dataset.goal_details, [g for g in goals if g.type == "text"], lost)
    expect |= {"tools": [_expected_call(call, lost) for call in calls]} if calls else {}
    # IBM's runner stops at the cap, and simulates a user only if there is no script.
    script = [dataset.starting_sentence.strip(), *(dataset.user_prompts or ())][
        : dataset.max_user_turns or None
    ]
    title = dataset.dataset_name or path.stem
    row: Json = {"title": title, "execute": not lost, "source": f"IBM {path.name}"}
    row |= saying(script if script[0] else [""]) | (
        {"context": dataset.runtime_context} if dataset.runtime_context else {}
    )
    if dataset.user_prompts is None and dataset.max_user_turns != 1:
        most = dataset.max_user_turns or TURNS_WITH_A_GOAL
        row |= {"goal": dataset.story, "maxTurns": min(MAX_TURNS, most)}
    return row | ({"expect": expect} if expect else {}), lost


def _leads_to(goals: dict[str, list[str]], first: str, second: str) -> bool:
    reached = [first]
    for name in reached:
        reached += [after for after in goals.get(name, ()) if after not in reached]
    return second in reached


def _text_checks(details: list[_Goal], texts: list[_Goal], lost: list[str]) -> Json:
    lost += [f"the earlier text goal {goal.name}" for goal in texts[:-1]]
    criteria = [goal.check for goal in details if goal.type == "assert_llm" and goal.check.strip()]
    last = texts[-1] if texts else _Goal(type="text")
    keywords = [word for word in (str(keyword).strip() for keyword in last.keywords) if word]
    # `contains` takes alternatives, and IBM wants every keyword.
    is_single = len(keywords) == 1 and "||" not in keywords[0]
    if keywords and not is_single:
        criteria.append(f"The agent's last reply mentions each of: {'; '.join(keywords)}")
    meaning: Json = {"criteria": criteria} if criteria else {}
    if last.response.strip() not in ("", " ".join(keywords)):
        meaning["references"] = [last.response]
    expect: Json = {"contains": keywords[0]} if is_single else {}
    return expect | ({"semantic": meaning} if meaning else {})


def _expected_call(goal: _Goal, lost: list[str]) -> Json:
    args: Json = {}

    def add(values: Json, prefix: str) -> None:
        for key, value in values.items():
            field = prefix + key
            if (how := goal.arg_matching.get(field, "strict")) == "ignore" or value == "<IGNORE>":
                continue
            if how != "strict":
                lost.append(f"the {how} match of {field} in {goal.name}")
            elif isinstance(value, dict):
                add(value, f"{field}.")
            else:
                args[field] = {"empty": True} if value is None else value

    add({} if goal.args == ANY_ARGUMENTS else goal.args, "")
    return {"name": goal.tool_name or goal.name} | ({"args": args} if args else {})
