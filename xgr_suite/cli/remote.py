"""What commands print and ask when they work on a remote network."""

import shlex
import sys

from xgr_suite.chain.remote import RemoteNetwork
from xgr_suite.chain.sessions import kill_session
from xgr_suite.chain.targets import NetworkChoice
from xgr_suite.cli.terminal import agrees, err, out
from xgr_suite.errors import BadInputError, XgrSuiteError
from xgr_suite.results.wording import plural, printable
from xgr_suite.runner.preflight import Preview, described


def approve(preview: Preview, *, yes: bool, dry_run: bool) -> bool:
    """Whether to go on. Anywhere but on a local chain, the user sees the bill first."""
    target = preview.runner.target
    if dry_run or not target.is_local:
        for line in described(preview):
            (out if dry_run else err).print(printable(line, limit=20_000))
    preview.require_funds()
    if dry_run:
        out.print("Dry run: nothing was sent.")
    elif preview.costs and not target.is_local:
        confirm(f"Send this to {target.name}?", yes)
    return not dry_run


def confirm(question: str, yes: bool) -> None:
    if not agrees(question, yes):
        remedy = (
            "" if sys.stdin.isatty() else "There is no terminal to ask on; pass --yes to agree."
        )
        raise BadInputError("not confirmed, so nothing was sent", remedy=remedy)


def offer_to_kill(network: RemoteNetwork, choice: NetworkChoice, yes: bool) -> None:
    try:
        if not (alive := network.left_alive()):
            return
        err.print(f"{plural(len(alive), 'session')} left alive, which may still run and pay:")
        for owner, session_id in alive:
            kill = ["xgr-suite", "session", "kill", str(session_id), "--by", owner.alias]
            command = shlex.join([*kill, *choice.flags()])
            err.print(printable(f"  session {session_id} of {owner.address}: {command}"))
        if agrees("Kill them now?", yes):
            for owner, session_id in alive:
                kill_session(network, owner, session_id)
            err.print(f"Killed {plural(len(alive), 'session')}.")
    except XgrSuiteError as error:
        err.print(printable(f"Sessions may be left alive: {error.message}"))
        err.print("See them with: xgr-suite session list")
