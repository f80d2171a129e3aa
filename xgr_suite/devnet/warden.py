"""Runs anvil for exactly as long as its owner lives. Started as a script, with no imports of ours.

The owner holds the other end of standard input. However the owner ends, SIGKILL included, the
system closes that pipe, and the warden ends anvil.
"""

import os
import subprocess
import sys
import threading


def main(command: list[str]) -> None:
    anvil = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def end_with_owner() -> None:
        os.read(0, 1)
        anvil.kill()

    threading.Thread(target=end_with_owner, daemon=True).start()
    assert anvil.stdout
    try:
        for line in anvil.stdout:
            os.write(1, line)
            if line.startswith(b"Listening on"):
                break
        # Keep reading, or anvil blocks once the pipe is full.
        while anvil.stdout.read(65536):
            pass
    finally:
        anvil.kill()
        anvil.wait()


if __name__ == "__main__":
    main(sys.argv[1:])
