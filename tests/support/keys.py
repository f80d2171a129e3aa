"""Key files that open quickly, and a terminal to type passwords into."""

import json
import os
import pty
import select

from eth_account import Account

from support.project import COMMAND


def store_key(project, name, password="pw", secret=None):
    account = Account.from_key(secret) if secret else Account.create()
    project.write(name, json.dumps(Account.encrypt(account.key, password, "pbkdf2", 2)))
    return account.address.lower()


def at_terminal(arguments, answers):
    """Runs the command on a terminal, typing each answer after its prompt. Gives code and text."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(COMMAND[0], [*COMMAND, *map(str, arguments)])
    answers, screen, seen = list(answers), "", 0
    while select.select([terminal], [], [], 120)[0]:
        try:
            chunk = os.read(terminal, 4096)
        except OSError:
            break
        if not chunk:
            break
        screen += chunk.decode(errors="replace")
        if answers and answers[0][0] in screen[seen:]:
            os.write(terminal, answers.pop(0)[1].encode() + b"\n")
            seen = len(screen)
    os.close(terminal)
    assert not answers, screen
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen
