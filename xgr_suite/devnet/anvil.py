"""Finding, starting, talking to and stopping anvil."""

import os
import platform
import shutil
import signal
import sys
import threading
from contextlib import suppress

from xgr_suite.chain.rpc import JsonRpc
from xgr_suite.chain.targets import LOCAL_CHAIN_ID
from xgr_suite.chain.toolchain import npm_package, pins
from xgr_suite.chain.warden import guarded
from xgr_suite.devnet.anvil_connection import AnvilConnection, AnvilLostError
from xgr_suite.errors import ToolchainError

_REMEDY = "Install Node.js with npm, or install Foundry so that anvil is on PATH."
_START_SECONDS = 30


def find_anvil(configured: str = "") -> str:
    if found := shutil.which(configured or "anvil"):
        return found
    if configured:
        raise ToolchainError(
            f"there is no program {configured!r}",
            place="xgr-suite.toml (devnet.anvil)",
            remedy="Correct the path, or remove the setting to have anvil installed for you.",
        )
    arch = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "amd64"
    package = npm_package(f"@foundry-rs/anvil-{sys.platform}-{arch}", pins()["anvil"], _REMEDY)
    return str(package / "bin" / ("anvil.exe" if sys.platform == "win32" else "anvil"))


class Anvil:
    def __init__(
        self, program: str, genesis_time: int, chain_id: int = LOCAL_CHAIN_ID, accounts: int = 0
    ) -> None:
        flags = [
            *pins()["anvil_flags"],
            f"--chain-id={chain_id}",
            f"--accounts={accounts}",
            f"--timestamp={genesis_time}",
        ]
        self._warden = guarded(program, *flags)
        self._connection: AnvilConnection | None = None
        try:
            self.authority = self._await_listening(program)
            self._connection = AnvilConnection(self.authority)
            self.rpc = JsonRpc(self._connection.post)
            self.rpc.call("anvil_setLoggingEnabled", False)
        except BaseException:
            self.stop()
            raise

    def require_running(self) -> None:
        if self._warden.poll() is not None:
            raise AnvilLostError("its process is gone")

    def stop(self) -> None:
        if self._connection:
            self._connection.close()
        assert self._warden.stdin and self._warden.stdout
        if not self._warden.stdin.closed:
            self._warden.stdin.close()
            self._warden.wait()
            self._warden.stdout.close()
            if self._warden.returncode < 0:  # killed, so it could not end anvil itself
                with suppress(ProcessLookupError):
                    os.killpg(self._warden.pid, signal.SIGKILL)

    def _await_listening(self, program: str) -> str:
        assert self._warden.stdin and self._warden.stdout
        deadline = threading.Timer(_START_SECONDS, os.write, (self._warden.stdin.fileno(), b"."))
        deadline.start()
        said = []
        try:
            for line in self._warden.stdout:
                if line.startswith(b"Listening on"):
                    return line.split()[-1].decode()
                said.append(line.decode(errors="replace").strip())
        finally:
            deadline.cancel()
        complaints = [line for line in said if "error" in line.lower()] or ["it printed no address"]
        raise ToolchainError(
            f"anvil did not start: {complaints[-1]}",
            place=program,
            remedy=f"Use anvil {pins()['anvil']}, or take this one off PATH to get that.",
        )
