"""The devnet for outside clients: its clock follows real time, and jumps only when asked."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from xgr_suite.chain.network import Surroundings
from xgr_suite.chain.targets import LOCAL_CHAIN_ID
from xgr_suite.devnet.anvil import Anvil, find_anvil
from xgr_suite.devnet.host import EngineHost, Methods
from xgr_suite.devnet.hosted_cases import HostedCase, HostedCases
from xgr_suite.devnet.ledger import install_engine
from xgr_suite.devnet.params import Gatekeeper, invalid
from xgr_suite.devnet.server import Server
from xgr_suite.devnet.service import Service
from xgr_suite.devnet.suite_api import SuiteApi
from xgr_suite.errors import BadInputError
from xgr_suite.records import Json
from xgr_suite.settings import XGR_NETWORKS, DevnetSettings
from xgr_suite.xdala.faults import ChainLostError
from xgr_suite.xdala.session import Process
from xgr_suite.xdala.trace import Gap
from xgr_suite.xdala.vault import Vault

# A client that starts two sessions in a row expects them to run side by side, as they would on XGR.
_GRACE_SECONDS = 0.05
_LAST_MOMENT = 253_402_300_799  # the end of the year 9999
_FUNDED_ACCOUNTS = 10


def wall_clock() -> int:
    return int(time.time())


@contextmanager
def _survived() -> Iterator[None]:
    """Only the loss of anvil stops the node, since stopping costs every client its state."""
    try:
        yield
    except ChainLostError:
        raise
    except Exception as error:
        logging.getLogger(__name__).error(Gap.of_failure(error).message)


def _named(xgr: Methods, own: Methods) -> Methods:
    groups = {"xgr": xgr, "xgrsuite": own}.items()
    return {f"{prefix}_{name}": call for prefix, group in groups for name, call in group.items()}


class Node:
    """Use as a context manager. Everything that touches the engine holds `_turn`."""

    def __init__(
        self,
        settings: DevnetSettings,
        surroundings: Surroundings,
        *,
        port: int = 0,
        chain_id: int = LOCAL_CHAIN_ID,
        tick_seconds: float = 0,
        on_step: Callable[[Process], None] = lambda _: None,
    ) -> None:
        if chain_id in {network.chain_id for network in XGR_NETWORKS.values()}:
            remedy = "Choose another, so that nothing signed here can be replayed there."
            raise BadInputError(f"{chain_id} is the id of one of XGR's chains", remedy=remedy)
        self._max_processes = settings.max_processes
        self._tick_seconds = tick_seconds
        self._on_step = on_step
        self._turn = threading.Condition()
        self._stopped = threading.Event()
        self._failure: Exception | None = None
        self._ahead = self._latest = self._ticks = 0
        self._is_ticking = False
        self._ended: list[Process] = []
        with ExitStack() as resources:
            program = find_anvil(settings.anvil)
            self._anvil = Anvil(program, wall_clock(), chain_id, _FUNDED_ACCOUNTS)
            resources.callback(self._anvil.stop)
            install_engine(self._anvil.rpc)
            self._host = EngineHost(
                self._anvil.rpc,
                surroundings,
                self.now,
                Vault(os.urandom),
                chain_id=chain_id,
                on_end=self._ended.append,
                while_outside=self._released,
            )
            self.preloaded: Json = {}
            self._suite = SuiteApi(self._host, Gatekeeper(chain_id, wall_clock), self.preloaded)
            self._cases = HostedCases(self._host, self.now, self._turn, self._serve_case)
            own = self._suite.methods() | self._suite.time_methods(self) | self._cases.methods()
            methods = _named(self._host.methods(wall_clock), own)
            plain = Service(self._host, methods, self.jump_to, self._turn)
            server = Server(lambda case: self._cases.service_of(case) or plain, port)
            resources.callback(server.close)
            self.url = server.url
            self._resources = resources.pop_all()
        self._ticker = threading.Thread(target=self._keep_time, daemon=True)
        self._ticker.start()

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._ticker.join(timeout=2)
        self._resources.close()

    def wait(self) -> None:
        """Blocks for as long as the node works, and raises whatever stopped it."""
        while not self._stopped.wait(1):
            pass
        if self._failure:
            raise self._failure

    def now(self) -> int:
        # Never backwards, even if the machine's clock is set back: anvil would refuse the block.
        self._latest = max(self._latest, wall_clock() + self._ahead)
        return self._latest

    def jump_to(self, moment: int) -> None:
        if moment > _LAST_MOMENT:
            raise invalid("that is past the year 9999; times are in seconds")
        engine = self._host.engine
        while (due := engine.next_due()) is not None and due <= moment:
            self._ahead += max(due - self.now(), 0)
            self._tick()
        self._ahead += max(moment - self.now(), 0)

    def await_tick(self) -> None:
        ticks = self._ticks
        self._turn.wait_for(lambda: self._ticks > ticks, timeout=1)

    def _keep_time(self) -> None:
        try:
            while not self._stopped.is_set():
                pause = _GRACE_SECONDS
                with self._turn, _survived():
                    if self._take_turn():
                        # Even a pause of nothing lets waiting requests have their turn.
                        pause = self._tick_seconds or 1e-4
                self._stopped.wait(pause)
        except ChainLostError as error:
            self._failure = error
            self._stopped.set()

    def _take_turn(self) -> bool:
        """Ticks if something is due, and says so. Otherwise it tidies up and rests."""
        if (due := self._host.engine.next_due()) is not None and due <= self.now():
            self._tick()
            return True
        self._report()
        self._cases.close_abandoned()
        self._host.ledger.flush()
        self._anvil.require_running()
        self._turn.wait(0.25)
        return False

    def _serve_case(self, case: HostedCase) -> Service:
        own = self._suite.methods() | self._cases.methods_of(case)
        methods = _named(self._host.methods(wall_clock, case.engine), own)
        return Service(self._host, methods, case.hold_still, self._turn, case.acting)

    def _tick(self) -> None:
        # A tick lets go of the turn during a real API call, and must not be entered again then.
        self._turn.wait_for(lambda: not self._is_ticking)
        self._is_ticking = True
        try:
            self._host.engine.tick(max_session_processes=self._max_processes)
        finally:
            self._is_ticking = False
            self._ticks += 1
            self._turn.notify_all()
        self._report()

    def _report(self) -> None:
        ended, self._ended[:] = list(self._ended), []
        for process in ended:
            with _survived():
                self._on_step(process)

    @contextmanager
    def _released(self) -> Iterator[None]:
        """The API that a rule calls may itself call this node before it answers."""
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
