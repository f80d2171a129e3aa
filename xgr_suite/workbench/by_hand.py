"""A scenario's contracts on a private node, where the user starts, wakes and jumps the clock."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from xgr_suite.authoring.loading import chain_cases
from xgr_suite.chain import sessions
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.devnet.node import Node
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats import references
from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.names import signing_aliases
from xgr_suite.records import Json
from xgr_suite.results.html.case_data import case_data
from xgr_suite.runner import deployments
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.runner.connection import open_chain, signers_on, surroundings_of
from xgr_suite.runner.player import Player
from xgr_suite.runner.recording import StartedSession, graph_of, record_session
from xgr_suite.runner.secrecy import without_own_secrets
from xgr_suite.secrets import secrets_in
from xgr_suite.settings import Settings


@dataclass
class _Opened:
    """One case, deployed."""

    case: ChainCase
    node: Node
    runner: ChainRunner
    book: AddressBook
    player: Player
    secrets: list[str] = field(default_factory=list)

    @property
    def starts(self) -> dict[str, StartSession]:
        return {a.session: a for a in self.case.actions if isinstance(a, StartSession)}

    def session(self, name: str) -> StartedSession:
        if name not in self.player.sessions:
            raise BadInputError(f"there is no session {name!r}", remedy="Start it first.")
        return self.player.sessions[name]


class HandChain:
    def __init__(self, password_file: Path | None) -> None:
        self._password_file = password_file
        self._turn = threading.RLock()
        self._resources = ExitStack()
        self._current: _Opened | None = None

    def open(self, path: Path, settings: Settings) -> None:
        case = chain_cases([path], settings)[0]
        with self._turn, ExitStack() as resources:
            self.close()
            node = resources.enter_context(Node(settings.devnet, surroundings_of(settings)))
            choice = NetworkChoice(rpc_url=node.url)
            runner = open_chain([case], settings, choice, self._password_file, resources)
            assert runner.reuse
            runner.reuse.records = runner.reuse.records.draft()
            around = runner.surroundings
            runner.surroundings = replace(
                around,
                mocks=[*around.mocks, *case.mocks],
                unreachable=[*around.unreachable, *case.unreachable],
            )
            book, deployment = runner.address_book(case), deployments.deploy(runner, case)
            book.add_deployment(case, deployment)
            player = Player(case, runner.network, runner.signers, deployment, book)
            self._current = _Opened(case, node, runner, book, player)
            self._resources = resources.pop_all()

    def close(self) -> None:
        with self._turn:
            self._current = None
            self._resources.close()

    def start(self, name: str) -> None:
        """As the scenario's own `start` step of that name would."""
        with self._opened() as opened:
            if name not in opened.starts:
                raise BadInputError(f"unknown start {name!r}", remedy=suggest(name, opened.starts))
            opened.player.start(opened.starts[name])
            self.advance(0)  # or its first step would be seen waiting for its turn

    def wake(self, name: str, step_id: str, alias: str, payload: Json) -> int:
        with self._opened() as opened:
            runner, session = opened.runner, opened.session(name)
            signers = runner.signers
            if alias not in signers.accounts:
                signers = signers_on(runner.target, runner.settings, self._password_file, [alias])
            opened.secrets += secrets_in(payload)
            known = opened.book.entries
            payload = references.map_strings(
                payload, lambda s: known.get(references.actor(s[1:]), s) if s[:1] == "$" else s
            )
            return sessions.wake_step(
                runner.network, signers.accounts[alias], session.key, step_id, payload
            )

    def advance(self, seconds: int) -> None:
        with self._opened() as opened:
            opened.runner.network.pass_time(seconds)

    def view(self) -> Json | None:
        with self._turn:
            if not (opened := self._current):
                return None
            case, result = opened.case, blank_result(opened.case)
            result.addresses = opened.book.entries
            for session in opened.player.sessions.values():
                result.sessions.append(
                    record_session(session, opened.runner.network, opened.book)[0]
                )
                result.graphs[session.graph] = graph_of(case.plans[session.plan_key].bundle)[1]
            result = without_own_secrets(result, [*opened.secrets, *opened.runner.secrets(case)])
            return {
                "path": case.file.as_posix(),
                "now": opened.node.now(),
                "starts": list(opened.starts),
                "aliases": list(dict.fromkeys([*signing_aliases(case), *case.actors])),
                "waiting": [
                    {"session": session.name, "graph": session.graph, "step": step_id}
                    for session in result.sessions
                    for step_id in {s.step_id: 0 for s in session.steps if s.status == "waiting"}
                ],
                "case": case_data(result),
            }

    @contextmanager
    def _opened(self) -> Iterator[_Opened]:
        with self._turn:
            if not self._current:
                raise BadInputError("no chain is open", remedy="Open one for a scenario first.")
            yield self._current
