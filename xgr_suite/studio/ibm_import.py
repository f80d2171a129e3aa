"""The ground-truth dataset of IBM's evaluation framework, as rows of a suite."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from xgr_suite.errors import BadInputError
from xgr_suite.formats.discovery import find_files
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.formats.sheets_expectations import Style
from xgr_suite.formats.sheets_rows import read_row
from xgr_suite.formats.sheets_schema import MAX_TURNS
from xgr_suite.formats.sheets_suite import Suite
from xgr_suite.records import Json, LenientRecord
from xgr_suite.studio.drafts import saying
from xgr_suite.studio.ibm_arguments import conditions_of
from xgr_suite.studio.suites import slug
from xgr_suite.xdala.values import to_text

_IBMS_MAX_TURNS = 25
_ANY_SUITE = Suite("", Style("intent"), {}, (), (), None, None)
_KEYS_OF_A_GOAL = {
    "tool_call": {"name", "tool_name", "args", "arg_matching"},
    "text": {"name", "response", "summary", "keywords"},
    "assert_llm": {"name", "check", "kind", "scope"},
}
_KINDS = {"observed": "", "policy": "The agent does not break this policy: "}
_SCOPES = {"conversation": "", "response": "Judging by the agent's last reply alone: "}


class _Goal(LenientRecord, alias_generator=None, extra="allow"):
    type: str
    name: str = ""
    tool_name: str = ""
    args: Json | None = None
    arg_matching: dict[str, str] = {}
    response: str = ""
    keywords: list[Any] = []
    summary: str = ""
    check: str = ""
    kind: Literal["observed", "policy"] = "observed"
    scope: Literal["conversation", "response"] = "conversation"


class _Dataset(LenientRecord, alias_generator=None, extra="allow"):
    story: str = Field(min_length=1)
    goals: dict[str, list[str]]
    goal_details: list[_Goal] = Field(min_length=1)
    starting_sentence: str = ""
    user_prompts: list[str] | None = Field(None, max_length=MAX_TURNS - 1)
    max_user_turns: int = Field(0, ge=1)
    runtime_context: Json = {}
    dataset_name: str = ""
    agent: str = ""
    response_summary_version: str = ""
    """IBM works it out from the goals."""


def rows_of(paths: Sequence[Path]) -> tuple[list[Json], list[str]]:
    """The rows, and what they cannot say of each file. A bad file costs only its own row."""
    rows, ids, losses, agents = [], set[str](), [], list[str]()
    errors = []
    for path, is_named in find_files(paths):
        if is_named or path.suffix.lower() == ".json":
            try:
                row, lost = _imported(path, agents)
            except BadInputError as error:
                errors.append(error)
                losses.append(f"{error.place} is left out: {error.message}. {error.remedy}".strip())
                continue
            rows.append({"id": _free_id(row["title"], ids)} | row)
            losses += [f"{path} is switched off: a row cannot hold {', '.join(lost)}"] * bool(lost)
    if errors and not rows:
        raise errors[0]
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


def _imported(path: Path, agents: list[str]) -> tuple[Json, list[str]]:
    """A row that does not check quite what the file does is switched off, for review.

    `agents` are those of the files so far. A suite has one, so it is taken to be the first.
    """
    document = read_document(path)
    if not isinstance(document.data, dict) or document.data.keys().isdisjoint(("story", "goals")):
        remedy = "One is a JSON object with `story`, `goals` and `goal_details`."
        raise document.error("this is not a test case of IBM's", remedy)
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
    agents += filter(None, [dataset.agent])
    if dataset.agent and dataset.agent != agents[0]:
        lost.append(f"its agent {dataset.agent} beside {agents[0]}")
    lost += _unread(dataset)
    user = _user(dataset, lost)
    expect = _text_checks(dataset.goal_details, "input" in user and "goal" not in user, lost)
    expect |= {"tools": [_expected_call(call, lost) for call in calls]} if calls else {}
    source = f"IBM {path.name}" + f", for {dataset.agent}" * bool(dataset.agent)
    row: Json = {"title": dataset.dataset_name or path.stem, "execute": not lost, "source": source}
    row |= user | ({"expect": expect} if expect else {})
    if row.get("input") != "":  # here, an error can still name the file
        read_row(Place(path, row, locate=lambda _: f"{path} (as a row)"), _ANY_SUITE, path)
    return row, lost


def _unread(dataset: _Dataset) -> Iterator[str]:
    """Every key that says something and has no place in a row."""
    yield from (
        f"its `{key}`" for key, value in (dataset.model_extra or {}).items() if _says(value)
    )
    for goal in dataset.goal_details:
        if goal.type not in _KEYS_OF_A_GOAL:
            yield f"the {goal.type} goal {goal.name}"
            continue
        for key, value in goal.model_dump(exclude_defaults=True).items():
            if key not in ("type", *_KEYS_OF_A_GOAL[goal.type]) and _says(value):
                yield f"the `{key}` of {goal.name or goal.type}"


def _says(value: Any) -> bool:
    is_off = isinstance(value, dict) and value.get("enabled") is False
    return value not in ("", [], {}) and not is_off


def _user(dataset: _Dataset, lost: list[str]) -> Json:
    """IBM's runner stops at the cap, and simulates a user only if there is no script."""
    said = [dataset.starting_sentence, *(dataset.user_prompts or ())]
    script = [message.strip() for message in said[: dataset.max_user_turns or None]]
    lost += ["its lack of an opening message"] * (not script[0])
    lost += ["its blank message"] * (not all(script[1:]))
    row = saying(script if script[0] else [""])
    row |= {"context": dataset.runtime_context} if dataset.runtime_context else {}
    if dataset.user_prompts is not None or dataset.max_user_turns == 1:
        return row | {"testObjective": dataset.story}
    most = dataset.max_user_turns or _IBMS_MAX_TURNS
    lost += [f"more than {MAX_TURNS} turns"] * (most > MAX_TURNS)
    return row | {"goal": dataset.story, "maxTurns": min(MAX_TURNS, most)}


def _leads_to(goals: dict[str, list[str]], first: str, second: str) -> bool:
    reached = [first]
    for name in reached:
        reached += [after for after in goals.get(name, ()) if after not in reached]
    return second in reached


def _text_checks(goals: list[_Goal], is_one_turn: bool, lost: list[str]) -> Json:
    """IBM has a model look for a text goal in every reply, so that is a question for the judge."""
    expect: Json = {}
    criteria = []
    for goal in (goal for goal in goals if goal.type in ("text", "assert_llm")):
        keywords = [word for word in (str(keyword).strip() for keyword in goal.keywords) if word]
        meaning = goal.response.strip() or goal.summary.strip()
        if goal.type == "assert_llm" and goal.check.strip():
            criteria.append(_SCOPES[goal.scope] + _KINDS[goal.kind] + goal.check)
        elif goal.type == "assert_llm" or not (keywords or meaning):
            lost.append(f"the empty {goal.type} goal {goal.name}".strip())
        elif is_one_turn and not expect and keywords == [meaning] and "||" not in meaning:
            expect["contains"] = meaning
        else:
            criteria.append(_criterion(keywords, meaning))
        if goal.response.strip() and goal.summary.strip():
            lost.append(f"the `summary` beside the `response` of {goal.name}")
    return expect | ({"semantic": {"criteria": criteria}} if criteria else {})


def _criterion(keywords: list[str], meaning: str) -> str:
    mentions = f"mentions each of {to_text(keywords)}, in a close variant or any format of a date"
    wanted = [mentions] * bool(keywords) + [f"agrees in meaning with: {meaning}"] * bool(meaning)
    return f"At least one of the agent's replies {', and '.join(wanted)}"


def _expected_call(goal: _Goal, lost: list[str]) -> Json:
    lost += [f"the ban on any argument in {goal.name}"] * (goal.args is None)
    args = conditions_of(goal.args or {}, goal.arg_matching, goal.name, lost)
    # IBM looks only at the call, never at its result.
    return {"name": goal.tool_name or goal.name, "mayFail": True} | ({"args": args} if args else {})
