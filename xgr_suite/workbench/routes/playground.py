"""A live conversation, and the case that is saved from it."""

import secrets
from pathlib import Path
from typing import Literal

from fastapi import APIRouter

from xgr_suite.checks.conversation_evidence import Conversation, ConversationEvidence, Turn
from xgr_suite.errors import BadInputError
from xgr_suite.formats.cases import Listing
from xgr_suite.records import Json, StrictRecord
from xgr_suite.results.html.conversation_data import conversation_data
from xgr_suite.runner.blanks import blank_result
from xgr_suite.studio.playground import Playground
from xgr_suite.studio.suites import SuiteFile
from xgr_suite.workbench import folder
from xgr_suite.workbench.context import Context, TheContext
from xgr_suite.workbench.typed_values import typed

router = APIRouter(prefix="/playground", include_in_schema=False)
_KEPT = 20


class Opening(StrictRecord):
    path: str
    agent: str = ""
    context: str = ""


class Move(StrictRecord):
    action: Literal["say", "pick", "good", "bad"]
    text: str = ""


class Keeping(StrictRecord):
    title: str = ""
    chosen: list[int]


@router.post("")
def open_playground(request: Opening, context: TheContext) -> str:
    settings = folder.project_settings()
    path = folder.editable(request.path)
    if not isinstance(known := typed(request.context or "{}"), dict):
        raise BadInputError("the context must be an object", remedy="Write it as {role: manager}.")
    file, name = SuiteFile(path, settings, {"agent": request.agent}), secrets.token_hex(8)
    playground = Playground(file, request.agent, known, context.password_file)
    context.playgrounds = dict(list(context.playgrounds.items())[-_KEPT:]) | {name: playground}
    return name


@router.post("/{name}")
def play(name: str, move: Move, context: TheContext) -> Json:
    playground, failed = _opened(context, name), list[Turn]()
    if move.action in ("good", "bad"):
        playground.flag(move.action == "good")
    else:
        turn = playground.say(move.text) if move.action == "say" else playground.pick(move.text)
        failed = [turn] if turn.error else []
    shown = blank_result(Listing(title="playground", file=Path()))
    attempt = Conversation(turns=[*playground.turns, *failed])
    shown.conversation = ConversationEvidence(agent=playground.info, attempts=[attempt])
    return {
        "conversation": conversation_data(shown),
        "options": [option.label for option in attempt.turns[-1].options],
        "suggestions": [
            {"turn": one.turn, "text": one.text, "advised": one.is_advised}
            for one in (playground.suggestions() if playground.turns else ())
        ],
    }


@router.post("/{name}/save")
def keep(name: str, request: Keeping, context: TheContext) -> str:
    playground = _opened(context, name)
    chosen = [one for n, one in enumerate(playground.suggestions()) if n in request.chosen]
    return playground.save(request.title, chosen).result.title


def _opened(context: Context, name: str) -> Playground:
    if name not in context.playgrounds:
        raise BadInputError("this conversation has ended", remedy="Start again.")
    return context.playgrounds[name]
