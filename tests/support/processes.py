"""Finding the processes that a command has started."""

import subprocess


def descendants(pid):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = [line.split() for line in listing.splitlines()]
    found = [pid]
    for parent in found:
        found += [int(child) for child, ppid, _ in rows if int(ppid) == parent]
    return found[1:]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
