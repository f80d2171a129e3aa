"""`xgr-suite session`: operating sessions on a running network, by default the local node."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from xgr_suite.cli import options

if TYPE_CHECKING:
    from xgr_suite.runner.operations import Operator

app = Typer(no_args_is_help=True, help="Start, list, show, wake and kill sessions on a network.")

SessionId = Annotated[int, Argument(metavar="ID", min=1, help="The session's id.")]
By = Annotated[str, Option("--by", metavar="ALIAS", help="Who signs.")]
Payload = Annotated[
    str, Option(metavar="JSON", help="An object, or @FILE for one in JSON or YAML.")
]


@contextmanager
def _operator(
    by: str,
    network: str,
    rpc_url: str,
    explorer_url: str,
    signers: Path | None,
    password_file: Path | None,
) -> Iterator["Operator"]:
    from xgr_suite.chain.remote import RemoteNetwork
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.runner.operations import Operator

    settings = options.settings_with(signers)
    with closing(RemoteNetwork(NetworkChoice(network, rpc_url, explorer_url), settings)) as remote:
        yield Operator(remote, settings, by, password_file)


def _confirm(operator: "Operator", action: str, yes: bool) -> None:
    from xgr_suite.cli.remote import confirm
    from xgr_suite.cli.terminal import err
    from xgr_suite.results.wording import printable

    if not (target := operator.network.target).is_local:
        who = f"{operator.account.alias}, {operator.account.address},"
        err.print(
            printable(f"On {target.name} (chain {target.chain_id}), {who} will {action}", 20_000)
        )
        confirm("Go on?", yes)


@app.command()
def start(
    bundle: Annotated[
        str,
        Argument(metavar="BUNDLE", help="A deployed bundle's id, or an orchestration's address."),
    ],
    step: Annotated[str, Option(metavar="ID", help="The first step.  [default: its entry]")] = "",
    payload: Payload = "{}",
    ostc_id: Annotated[str, Option(metavar="ID", help="If the contract holds several.")] = "",
    max_total_gas: Annotated[int, Option(metavar="N", min=0, help="0 is no cap.")] = 0,
    by: By = "owner",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    yes: options.Yes = False,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Start a session of a deployed orchestration."""
    from xgr_suite.runner.operations import masked, read_payload

    data = read_payload(payload)
    with _operator(by, network, rpc_url, "", signers, password_file) as operator:
        deployed, graph = operator.orchestration(bundle, ostc_id)
        step, cap = graph.start_at(step, "--step"), max_total_gas or "none"
        _confirm(
            operator, f"start {deployed.ostc_id} at {step} with {masked(data)}; gas cap {cap}", yes
        )
        key = operator.start(deployed, step, data, max_total_gas)
    print(f"Started session {key.session_id} of {key.owner}")


@app.command("list")
def list_(
    last: Annotated[int, Option(metavar="N", min=1, help="How many of the newest.")] = 20,
    by: By = "owner",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """List an owner's sessions, each with its final or current step."""
    from xgr_suite.results.wording import plural, printable

    with _operator(by, network, rpc_url, "", signers, password_file) as operator:
        listed = operator.sessions(last)
    for ostc_id, row, count in listed:
        line = f"{row.session_id:>5}  {ostc_id}  {row.status} at {row.step_id}"
        print(printable(f"{line}  ({plural(count, 'process')})"))
    if not listed:
        print(printable(f"{by} has no sessions."))


@app.command()
def show(
    session_id: SessionId,
    as_json: Annotated[bool, Option("--json", help="Print every step's values.")] = False,
    by: By = "owner",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    explorer_url: options.ExplorerUrl = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Show a session's process tree."""
    from xgr_suite.cli.terminal import out
    from xgr_suite.results.explain import explain

    with _operator(by, network, rpc_url, explorer_url, signers, password_file) as operator:
        result = operator.observe(session_id)
    if as_json:
        print(result.sessions[0].model_dump_json(exclude_defaults=True, indent=2))
    else:
        out.print(*list(explain(result, verbose=True))[1:], sep="\n")


@app.command()
def wake(
    session_id: SessionId,
    step: Annotated[str, Argument(metavar="STEP", help="The step that waits.")],
    payload: Payload = "{}",
    owner: Annotated[
        str,
        Option(metavar="WHO", help="The session's owner, by alias or address.  [default: --by]"),
    ] = "",
    by: By = "owner",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    yes: options.Yes = False,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Wake the processes that wait at a step. Exits 1 if there are none."""
    from xgr_suite.chain.sessions import wake_step
    from xgr_suite.results.wording import plural, printable
    from xgr_suite.runner.operations import masked, read_payload
    from xgr_suite.xdala.process import SessionKey

    data = read_payload(payload)
    with _operator(by, network, rpc_url, "", signers, password_file) as operator:
        key = SessionKey(operator.address_of(owner or by), session_id)
        _confirm(
            operator, f"wake {step} in session {session_id} of {key.owner} with {masked(data)}", yes
        )
        woken = wake_step(operator.network, operator.account, key, step, data)
        reason = "" if woken else f": {operator.why_nobody_woke(key, step)}"
    print(printable(f"Woke {plural(woken, 'process')}{reason}"))
    raise Exit(not woken)


@app.command()
def kill(
    session_id: SessionId,
    by: By = "owner",
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    yes: options.Yes = False,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Abort every live process of a session."""
    from xgr_suite.chain.sessions import kill_session
    from xgr_suite.results.wording import plural

    with _operator(by, network, rpc_url, "", signers, password_file) as operator:
        _confirm(operator, f"kill its session {session_id}", yes)
        aborted = kill_session(operator.network, operator.account, session_id)
    print(f"Aborted {plural(aborted, 'process')}")
