"""`xgr-suite node` and `xgr-suite advance`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from xgr_suite.cli import options

if TYPE_CHECKING:
    from xgr_suite.xdala.session import Process


def node(
    port: Annotated[int, Option(metavar="N", help="0 picks a free one.")] = 8545,
    deploy: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Deploy this bundle, plan or scenario first."),
    ] = None,
    owner: options.Owner = "owner",
    executor: options.Executors = None,
    tick: Annotated[
        float, Option(metavar="SECONDS", min=0, max=60, help="Pause between steps; XGR's is 2.")
    ] = 0,
    chain_id: Annotated[
        int, Option(metavar="N", min=1, max=2**53, help="Any but the default counts as not local.")
    ] = 31337,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Do not log steps.")] = False,
    mocks: options.Mocks = None,
    allow_host: options.AllowHosts = None,
    unreachable: options.Unreachable = None,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Serve a local XDaLa network for backends, agents and remote runs."""
    import signal
    from contextlib import suppress
    from dataclasses import replace

    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.cli.deploy import deploy_cases
    from xgr_suite.devnet.node import Node
    from xgr_suite.runner.connection import surroundings_of
    from xgr_suite.runner.deployments import deployables

    settings = options.settings_with(signers, mocks, allow_host, unreachable)
    cases = deployables(deploy, settings, owner, executor or []) if deploy else []
    surroundings = surroundings_of(settings)
    own_mocks = [route for case in cases for route in case.mocks]
    surroundings = replace(surroundings, mocks=[*own_mocks, *surroundings.mocks])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log = (lambda _: None) if quiet else _log_step
    with (
        suppress(KeyboardInterrupt),
        Node(
            settings.devnet,
            surroundings,
            port=port,
            chain_id=chain_id,
            tick_seconds=tick,
            on_step=log,
        ) as running,
    ):
        if cases:
            choice = NetworkChoice(rpc_url=running.url)
            bundles = deploy_cases(cases, settings, choice, password_file, yes=True, record=False)
            running.preloaded |= {name: bundle.model_dump() for name, bundle in bundles.items()}
        print(f"Listening on {running.url} (chain id {chain_id}; RPC and explorer)", flush=True)
        running.wait()


def _log_step(process: "Process") -> None:
    from xgr_suite.cli.terminal import err
    from xgr_suite.results.explain import step_details
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.recording import step_record
    from xgr_suite.secrets import Masker, secrets_in, secrets_in_request
    from xgr_suite.xdala.reasons import reasons_of

    trace = process.trace
    step = step_record(process, None, reasons_of(process, process.updated), str)
    secrets = [*secrets_in([process.payload.values, trace.output])]
    secrets += [s for r in trace.requests for s in secrets_in_request(r.url, r.headers, r.body)]
    word = {True: "valid", False: "invalid", None: process.status}[process.valid]
    gas = f", {process.billed_gas:,} gas" if process.billed_gas else ""
    lines = [f"{process.session.grant.owner[:10]}… {process.pid} {process.step_id} {word}{gas}"]
    details = [*step_details(step), *(gap.remedy for gap in trace.gaps)]
    lines += [f"    {Masker(secrets).text(detail)}" for detail in details]
    print(*map(printable, lines), sep="\n", file=err.file, flush=True)


def advance(
    duration: Annotated[str, Argument(metavar="DURATION", help="Such as 90s, 1h30m or 7d.")],
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
) -> None:
    """Jump a running node's clock ahead, running every step that falls due."""
    from contextlib import closing
    from datetime import UTC, datetime

    from xgr_suite.chain.remote import RemoteNetwork
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.errors import ChainError

    seconds = options.seconds_of(duration)
    with closing(RemoteNetwork(NetworkChoice(network, rpc_url), options.settings_with())) as remote:
        if not remote.is_ours:
            raise ChainError("only xgr-suite node can move its clock", remedy="Check the URL.")
        now = remote.once("xgrsuite_advanceTime", seconds)["now"]
    print(f"The node's clock is at {datetime.fromtimestamp(now, UTC):%Y-%m-%d %H:%M:%S} UTC")
