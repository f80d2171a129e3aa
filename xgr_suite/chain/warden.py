"""Runs a program for no longer than its owner lives. Started as a script, with no imports of ours.

The owner holds the other end of standard input. However the owner ends, SIGKILL included, the
system closes that pipe, and the warden ends the program.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_SET_PARENT_DEATH_SIGNAL = 1


def guarded(*command: str) -> "subprocess.Popen[bytes]":
    """Starts the command under a warden. Closing the result's `stdin` ends it."""
    return subprocess.Popen(
        [sys.executable, "-I", "-S", __file__, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # Out of the terminal's reach, so that Ctrl-C stops the owner first.
        start_new_session=True,
    )


def _end_with_the_warden() -> None:
    import ctypes

    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def _guard(command: list[str]) -> int:
    child = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=_end_with_the_warden if sys.platform == "linux" else None,
    )

    def end_with_the_owner() -> None:
        os.read(0, 1)
        child.kill()

    threading.Thread(target=end_with_the_owner, daemon=True).start()
    assert child.stdout
    with suppress(BrokenPipeError):
        for line in child.stdout:
            os.write(1, line)
            if line.startswith(b"Listening on"):  # all that the owner wants to hear from anvil
                break
    # Keep reading, or the program blocks once the pipe is full.
    while child.stdout.read(65536):
        pass
    return abs(child.wait())


if __name__ == "__main__":
    sys.exit(_guard(sys.argv[1:]))
