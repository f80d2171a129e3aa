"""Handing a waiting session to the user's real backend, as a command or a webhook."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from xgr_suite.devnet.gateway import host_of
from xgr_suite.formats.actions import HandOver
from xgr_suite.records import Json
from xgr_suite.secrets import Masker, secrets_in
from xgr_suite.xdala.values import compact_json, span
from xgr_suite.xdala.world import HttpRequest

_PAUSE_SECONDS = 0.02
_PARTING_SECONDS = 2


def require_consent(action: HandOver, webhook: str, commands: bool, hosts: Sequence[str]) -> None:
    """Only whoever starts the run can allow commands. No file can, not even the settings."""
    if action.command and not commands:
        problem = f"this step would run the command `{' '.join(action.command)}`"
        raise action.place.error(problem, "If you trust the file, pass --allow-commands.")
    if webhook and host_of(webhook) not in map(host_of, hosts):
        problem = f"this step would call a webhook on {host_of(webhook)}"
        raise action.place.error(problem, f"Pass --allow-host {host_of(webhook)}")


def hand_over(action: HandOver, webhook: str, facts: Json, is_woken: Callable[[], bool]) -> str:
    """Waits in real time for the backend's wake-up. Gives what went wrong, if it does not come."""
    deadline = time.monotonic() + action.timeout_ms / 1000
    with _webhook(webhook, facts, action) if webhook else _command(action, facts) as failure:
        while not is_woken():
            if problem := failure():
                return "" if is_woken() else problem
            if time.monotonic() > deadline:
                return f"no wake-up came within {span(action.timeout_ms / 1000)}"
            time.sleep(_PAUSE_SECONDS)
    return ""


@contextmanager
def _command(action: HandOver, facts: Json) -> Iterator[Callable[[], str]]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("XGR_SUITE_")}
    named = {"XGR_" + re.sub("(?=[A-Z])", "_", key).upper(): str(v) for key, v in facts.items()}
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                action.command,
                cwd=action.place.file.parent,
                env=inherited | named,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            problem = f"cannot run {action.command[0]} ({getattr(error, 'strerror', error)})"
            raise action.place.error(problem, "It runs in the scenario's folder.") from None

        def failure() -> str:
            # One that ends well may have left the wake-up to a queue.
            if not child.poll():
                return ""
            output.seek(max(output.seek(0, os.SEEK_END) - 2000, 0))
            last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            # The shell's PWD and OLDPWD are folders.
            given = {name: value for name, value in inherited.items() if not name.endswith("PWD")}
            said = Masker([facts["rpcUrl"], *secrets_in([given, named, last])]).text(last)
            return f"the command exited with {child.returncode}: {said}".removesuffix(": ")

        try:
            yield failure
            with suppress(subprocess.TimeoutExpired):
                child.wait(_PARTING_SECONDS)  # it has yet to read the answer to its wake-up
        finally:
            if hasattr(os, "killpg"):
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.wait()


@contextmanager
def _webhook(url: str, facts: Json, action: HandOver) -> Iterator[Callable[[], str]]:
    from xgr_suite.devnet import outside

    problems = []

    def post() -> None:
        reply = outside.fetch(HttpRequest("POST", url, {}, compact_json(facts), action.timeout_ms))
        if reply.error or not 200 <= reply.status < 300:
            problems.append(f"the webhook failed: {reply.error or f'HTTP {reply.status}'}")

    # In a thread, since a backend may send its wake-up before it answers, or long after.
    caller = threading.Thread(target=post, daemon=True)
    caller.start()
    yield lambda: "".join(problems)
    caller.join(_PARTING_SECONDS)
