"""Plays the manual's walk-through on a real terminal, and holds the output to what it shows."""

import os
import pty
import re
import select
import shlex
import subprocess
from contextlib import suppress

from support.project import COMMAND, REPOSITORY

MANUAL = (REPOSITORY / "docs/agents-studio.md").read_text()
WALK = MANUAL.partition("## A walk-through")[2].partition("\n## ")[0]
PROMPTED = re.compile(r"(?m)^(you> |\w[\w ]* \(Enter .*?\): )(.*)$")


def on_a_terminal(arguments, answers):
    """Types each answer only once its prompt is the last thing on the screen."""
    ours, theirs = pty.openpty()
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = os.environ | {"TERM": "dumb", "NO_COLOR": "1", "COLUMNS": "200"}
    screen = b""
    with subprocess.Popen([*COMMAND, *arguments], env=env, **ends) as process:
        os.close(theirs)
        with os.fdopen(ours, "r+b", buffering=0) as terminal, suppress(OSError):
            while select.select([terminal], [], [], 60)[0] and (more := terminal.read(4096)):
                screen += more
                if answers and screen.endswith(answers[0][0].encode()):
                    terminal.write(f"{answers.pop(0)[1]}\n".encode())
    assert not answers, screen.decode()
    return process.returncode, screen.decode().replace("\r\n", "\n")


def timeless(text):
    return re.sub(r"\b[\d.]+m?s\b|\b\d+000 ms", "TIME", text)


def test_the_walk_through_runs_as_it_is_written(project):
    project.write("stubs.yaml", re.search(r"(?s)```yaml\n(.*?)```", WALK)[1])
    session, codes = "".join(re.findall(r"(?s)```console\n(.*?)```", WALK)), []
    for step in session.split("$ xgr-suite ")[1:]:
        line, _, shown = step.partition("\n")
        code, screen = on_a_terminal(shlex.split(line), PROMPTED.findall(shown))
        pattern = r"(?:.*\n)*".join(map(re.escape, timeless(shown).split("…\n")))
        assert re.fullmatch(pattern, timeless(screen)), screen
        codes.append(code)
    assert codes == [0, 0, 0, 1, 0, 0]
