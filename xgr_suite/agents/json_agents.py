"""Agents that answer with JSON of their own design: any HTTP endpoint, or a Python function."""

import ast
import asyncio
import importlib
import inspect
import re
import runpy
import sys
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic_core import from_json, to_json

from xgr_suite.agents.files_read import FilesRead
from xgr_suite.agents.json_answers import read_answer
from xgr_suite.agents.transport import (
    Chat,
    Transport,
    has_called_a_stub,
)
from xgr_suite.agents.wire import AgentError
from xgr_suite.checks.conversation_evidence import ToolCall, Turn
from xgr_suite.errors import BadInputError
from xgr_suite.formats.references import map_strings
from xgr_suite.records import Json
from xgr_suite.settings import AgentProfile
from xgr_suite.xdala.values import to_text

PLACEHOLDERS = ("message", "messages", "session", "context", "key")
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class JsonEndpoint(Transport):
    async def answer(self, chat: Chat, turn: Turn) -> None:
        values = {
            "message": turn.user,
            "messages": [*chat.history, {"role": "user", "content": turn.user}],
            "session": chat.state.setdefault(
                "session", None if "session" in self.profile.fields else str(uuid.uuid4())
            ),
            "context": chat.context,
            "key": self.key,
        }

        def filled(text: str) -> Any:
            if whole := PLACEHOLDER.fullmatch(text):
                return values[whole[1]]
            return PLACEHOLDER.sub(lambda match: to_text(values[match[1]]), text)

        profile, body = self.profile, map_strings(self.profile.body, filled)
        response = await chat.wire.send(
            profile.url, self.headers, profile.timeout_seconds, json=body, turn=turn
        )
        read_answer(response.json(), profile.fields, chat, turn)


class ToolError(Exception):
    """A stubbed tool answered with an error."""


@dataclass(slots=True)
class Talk:
    """The second argument of a Python agent."""

    history: list[Json]
    context: Json
    memory: Json
    """The agent's own, for as long as this conversation lasts."""
    _chat: Chat
    _calls: list[ToolCall]
    _is_over: bool = False

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """The result of a tool of the test's sandbox. Raises `ToolError` if it has none."""
        if self._chat.sandbox and not self._is_over:
            call = self._chat.sandbox.call(tool, _plain(arguments))
        else:
            call = ToolCall(name=tool, arguments=_plain(arguments), error="this turn has no tools")
        self._calls.append(call)
        if call.error:
            raise ToolError(call.error)
        return deepcopy(call.result)


def _plain(value: Any) -> Any:
    return from_json(to_json(value, inf_nan_mode="strings", serialize_unknown=True))


class PythonFunction(Transport):
    takes_stubs = True
    _open: ClassVar[list["PythonFunction"]] = []
    """Those whose modules and folder the interpreter still holds."""

    def __init__(self, name: str, profile: AgentProfile, root: Path) -> None:
        super().__init__(name, profile, "")
        self._root = root.resolve()
        for earlier in [*self._open]:
            if earlier._root != self._root or earlier.profile.function == profile.function:
                earlier.close()
        self._open.append(self)
        self._modules_before = set(sys.modules)
        file = profile.function.rpartition(":")[0]
        folder = (root / file).parent if file.endswith(".py") else root
        self._files = FilesRead(root, folder)
        self._search_path = str(folder.resolve())
        sys.path.append(self._search_path)
        with self._files.noting():
            self._function = _imported(profile.function, root)
        self._takes_talk = len(inspect.signature(self._function).parameters) > 1
        self._calls_stubs = self._takes_talk and _uses_call(self._function)

    def files_read(self) -> list[Path]:
        return self._files.paths()

    def close(self) -> None:
        """Forgets the modules that it imported, so that a next run in this process sees edits.

        That run may also be of another project, whose modules have the same names.
        """
        if self not in self._open:
            return
        self._open.remove(self)
        read = set(self._files.paths())
        for name in sys.modules.keys() - self._modules_before if read else ():
            source = getattr(sys.modules[name], "__file__", None)
            path = Path(source).resolve() if isinstance(source, str) else Path()
            if not name.startswith("xgr_suite") and not read.isdisjoint((path, path.parent)):
                del sys.modules[name]
        with suppress(ValueError):  # the agent may have changed the path
            sys.path.remove(self._search_path)

    async def answer(self, chat: Chat, turn: Turn) -> None:
        memory = chat.state.setdefault("memory", {})
        talk = Talk(chat.history, deepcopy(dict(chat.context)), memory, chat, [])
        arguments = (turn.user, talk) if self._takes_talk else (turn.user,)
        seconds = self.profile.timeout_seconds
        try:
            async with chat.wire.governor.slot(turn), asyncio.timeout(seconds) as deadline:
                with self._files.noting():
                    answer = await _in_thread(self._function, arguments)
                    answer = await answer if inspect.isawaitable(answer) else answer
        except Exception as error:
            if deadline.expired():
                raise AgentError(
                    f"{self.profile.function} did not answer in {seconds:g} s"
                ) from None
            problem = f"{self.profile.function} raised {type(error).__name__}: {error}"
            raise AgentError(problem.encode(errors="replace").decode()) from None
        finally:
            talk._is_over = True
            turn.tools = list(talk._calls) if chat.sandbox or self.profile.shows_tools else None
            if chat.sandbox and not (has_called_a_stub(chat, turn) or self.profile.shows_tools):
                turn.may_hide_tools = not (chat.sandbox.tools and self._calls_stubs)
        read_answer(_plain(answer), self.profile.fields, chat, turn)


def _uses_call(function: Callable[..., Any]) -> bool:
    """Whether its module has a `.call` that may be `talk`'s, unlike that of `subprocess`."""
    try:
        path = inspect.getfile(inspect.unwrap(function))
        nodes = list(ast.walk(ast.parse(Path(path).read_bytes())))
    except (TypeError, OSError, SyntaxError, ValueError):
        return False
    imported = {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    return any(
        isinstance(node, ast.Attribute)
        and node.attr == "call"
        and ast.unparse(node.value) not in imported
        for node in nodes
    )


def _in_thread(function: Callable[..., Any], arguments: tuple[Any, ...]) -> asyncio.Future[Any]:
    """A daemon rather than an executor's thread, so that a hung agent cannot hold up the exit."""
    outcome: Future[Any] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function(*arguments))
        except (SystemExit, StopIteration) as error:
            outcome.set_exception(RuntimeError(repr(error)))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return asyncio.wrap_future(outcome)


def _imported(reference: str, root: Path) -> Callable[..., Any]:
    module, _, name = reference.rpartition(":")
    try:
        if module.endswith(".py"):
            function = runpy.run_path(str(root / module)).get(name)
        else:
            function = getattr(importlib.import_module(module), name, None)
    except (Exception, SystemExit) as error:
        problem = f"cannot import {module!r} ({type(error).__name__}: {error})"
    else:
        if callable(function):
            return function  # type: ignore[no-any-return]
        problem = f"{module} has no function {name!r}"
    raise BadInputError(problem, remedy="Write `function` as package.module:name or file.py:name.")
