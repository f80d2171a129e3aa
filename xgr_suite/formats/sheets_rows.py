"""From one row, of a sheet or of a YAML suite, to a conversation case."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from xgr_suite.checks.conversation_expectations import (
    Dialog,
    Expectation,
    ScriptedTurn,
    Trials,
    digest,
)
from xgr_suite.errors import nearest
from xgr_suite.formats import sheets_schema as schema
from xgr_suite.formats.cases import ConversationCase
from xgr_suite.formats.documents import Place
from xgr_suite.formats.sheets_campaign import discipline_named
from xgr_suite.formats.sheets_expectations import Style, evaluator_named, read_expectation
from xgr_suite.formats.sheets_placeholders import failure_reason
from xgr_suite.formats.sheets_suite import Suite
from xgr_suite.formats.sheets_tools import require_known_tools
from xgr_suite.secrets import cut

_TITLE_CHARS = 100
_ONCE = Trials()
_VOICE = re.compile(r"\b(voice|phone|telephon|ivr\b)", re.IGNORECASE)
TURNS_WITH_A_GOAL = 10


def short_title(text: str) -> str:
    title = " ".join(cut(text, 4 * _TITLE_CHARS).split())
    return title if len(title) <= _TITLE_CHARS else cut(title, _TITLE_CHARS - 1)


def switched_off(file: Path, said: str, title: str, given_id: str) -> ConversationCase:
    """Such a row may be an unfinished draft, so little of it is read."""
    dialog = Dialog([ScriptedTurn(said)], Expectation())
    title = short_title(title or said) or "(blank)"
    return ConversationCase(
        id=given_id or dialog.script,
        title=title,
        file=file,
        dialog=dialog,
        trials=_ONCE,
        is_on=False,
    )


def read_row(place: Place, suite: Suite, file: Path) -> ConversationCase:
    row = place.parse(schema.RowEntry)
    faults = _faults(place.at("faults"), row, suite) if row.faults else None
    dialog = read_dialog(place, row, suite, faults or ())
    require_known_tools(dialog, [tool.name for tool in suite.sandbox or ()], place)
    if suite.campaign:
        dialog = replace(dialog, advisory=suite.campaign.advisory)
    opening = dialog.turns[0].user
    is_unsent = row.turns and row.input not in ("", opening)
    return ConversationCase(
        id=row.id or dialog.script,
        title=short_title(row.title or row.input or opening),
        file=file,
        dialog=dialog,
        trials=_trials(place, row),
        is_on=row.execute,
        agent=suite.agent,
        sandbox=suite.sandbox,
        faults=faults,
        notes=["`turns` is the whole script, so `input` was not sent"] if is_unsent else (),
        campaign=suite.campaign,
        discipline=row.test_type and discipline_named(row.test_type),
    )


def read_dialog(
    place: Place, entry: schema.DialogEntry, suite: Suite, faulted: Collection[str] = ()
) -> Dialog:
    style = _styled(suite.style, entry, place)
    if faulted:
        style = replace(style, faulted=faulted)
    if entry.case_sensitive is not None:
        style = replace(style, case_sensitive=entry.case_sensitive)
    if entry.channel and _is_voice(entry.channel, place):
        style = replace(style, is_voice=True)
    turns = _turns(place, entry, style)
    expect = read_expectation(place, entry, style)
    if entry.evaluator and entry.expected is None:
        checks = [expect, *(turn.expect for turn in turns if turn.expect)]
        # To name the suite's own evaluator asks for nothing, so any other check will do.
        is_default = style.evaluator == suite.style.evaluator
        has_any = checks != [Expectation(case_sensitive=style.case_sensitive)]
        if not (has_any if is_default else _has_its_check(style, checks)):
            remedy = "Give one, remove the evaluator, or use `informational`."
            raise place.at("evaluator").error("the expected value is blank", remedy)
    if faulted:
        expect = replace(expect, faulted=sorted(faulted))
    if 1 < entry.max_turns < len(turns):
        problem = f"the script has {len(turns)} turns, more than this allows"
        raise place.at("maxTurns").error(problem, "Raise it, or shorten the script.")
    is_open_ended = entry.goal and entry.max_turns == 1
    return Dialog(
        turns=turns,
        expect=expect,
        context=entry.context or {},
        max_turns=max(len(turns), TURNS_WITH_A_GOAL if is_open_ended else entry.max_turns),
        goal=entry.goal,
        evaluators=suite.evaluators,
        rules=suite.rules,
    )


def _is_voice(channel: str, place: Place) -> bool:
    """A team may name its other channels as it likes."""
    if _VOICE.search(channel):
        return True
    if channel[0] in "vV" and nearest(channel, ["voice"], 0.8):
        raise place.at("channel").unknown("channel", channel, ["voice"])
    return False


def _has_its_check(style: Style, checks: Sequence[Expectation]) -> bool:
    return any(getattr(expect, style.evaluator) for expect in checks)


def _styled(style: Style, entry: schema.DialogEntry | schema.TurnEntry, place: Place) -> Style:
    if not entry.evaluator:
        return style
    return replace(style, evaluator=evaluator_named(entry.evaluator, place.at("evaluator")))


def _turns(place: Place, entry: schema.DialogEntry, style: Style) -> Sequence[ScriptedTurn]:
    if not entry.turns:
        if not entry.input.strip():
            raise place.at("input").error("there is nothing to say", "Fill in `input` or `turns`.")
        return (ScriptedTurn(entry.input),)
    turns: list[ScriptedTurn] = []
    for index, turn in enumerate(entry.turns):
        at = place.at("turns", index)
        if isinstance(turn, str):
            turn = schema.TurnEntry(user=turn)
        if bool(turn.user.strip()) == (turn.pick != ""):
            raise at.error("a turn needs one of `user` and `pick`", "Give exactly one.")
        if turn.pick != "" and not turns:
            raise at.error("nothing has been offered yet", "Start with a `user` turn.")
        expect = None
        if turn.expected is not None or turn.expect or turn.evaluator:
            turn_style = _styled(style, turn, at)
            expect = read_expectation(at, turn, turn_style)
            if turn.evaluator and not _has_its_check(turn_style, [expect]):
                raise at.error("the expected value is blank", "Give one, or remove `evaluator`.")
        turns.append(ScriptedTurn(turn.user, turn.pick, turn.human_delay_ms, expect))
    return turns


def _trials(place: Place, row: schema.RowEntry) -> Trials:
    try:
        why = failure_reason(row.expected_failure) if row.expected_failure else ""
    except ValueError as error:
        remedy = f"Write NO, or YES before the reason, as in `YES - {row.expected_failure}`."
        raise place.at("expectedFailure").error(str(error), remedy) from None
    counts = (row.thread_count, row.requests_per_thread, row.repeats, row.min_passes or 0)
    trials = Trials(*counts, row.max_p95_ms or 0, why)
    if trials.count > schema.MAX_RUNS:
        raise place.error(f"a row may run at most {schema.MAX_RUNS:,} times", "Lower the counts.")
    if trials.min_passes > trials.count:
        problem = f"the row runs only {trials.count} times"
        raise place.at("minPasses").error(problem, "Lower this, or raise `repeats`.")
    return _ONCE if trials == _ONCE else trials


def _faults(place: Place, row: schema.RowEntry, suite: Suite) -> dict[str, schema.Fault]:
    if suite.sandbox is None:
        raise place.error("a fault needs stubbed tools", "Give the suite a `sandbox`.")
    if not isinstance(row.faults, dict):
        return {"*": row.faults or "error"}
    names = [tool.name for tool in suite.sandbox]
    for name in row.faults.keys() - {*names, "*"}:
        raise place.unknown("tool", name, names)
    return row.faults


def _mark(case: ConversationCase) -> str:
    # Stored ids rest on this, and `faulted` only repeats `faults`.
    repeated = {"faulted"}
    turns = to_jsonable_python(case.dialog.turns, exclude={"__all__": {"expect": repeated}})
    expect = to_jsonable_python(case.dialog.expect, exclude=repeated)
    return digest(turns, expect, case.trials, case.faults, case.is_on)


def tell_apart(cases: Sequence[ConversationCase]) -> None:
    """Rows that say the same differ by what they expect, so their ids survive a reordering."""
    by_id: dict[str, list[ConversationCase]] = {}
    for case in cases:
        by_id.setdefault(case.id, []).append(case)
    for twins in (group for group in by_id.values() if len(group) > 1):
        marks = list(map(_mark, twins))
        for case, mark in zip(twins, marks, strict=True) if len(set(marks)) > 1 else ():
            case.id += f"-{mark[:6]}"
