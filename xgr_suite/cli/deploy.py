"""`xgr-suite deploy`, `verify` and `rebind`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from xgr_suite.cli import options
from xgr_suite.file_kinds import FileKind

if TYPE_CHECKING:
    from xgr_suite.chain.deployment_records import DeployedBundle
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.formats.cases import ChainCase
    from xgr_suite.runner.chain_runner import ChainRunner
    from xgr_suite.settings import Settings

Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Bundles, plans or scenarios.")]


@contextmanager
def _connected(
    cases: Sequence["ChainCase"],
    settings: "Settings",
    choice: "NetworkChoice",
    password_file: Path | None,
) -> Iterator[tuple["ChainRunner", list["ChainCase"]]]:
    from xgr_suite.runner.connection import open_chain
    from xgr_suite.runner.deployments import with_network_contracts

    with ExitStack() as resources:
        runner = open_chain(
            cases, settings, choice.or_local_node(settings), password_file, resources
        )
        assert runner.reuse
        runner.reuse.everything = True
        yield runner, [with_network_contracts(case, runner) for case in cases]


def deploy_cases(
    cases: Sequence["ChainCase"],
    settings: "Settings",
    choice: "NetworkChoice",
    password_file: Path | None,
    *,
    yes: bool,
    dry_run: bool = False,
    record: bool = True,
) -> dict[str, "DeployedBundle"]:
    from xgr_suite.cli.remote import approve
    from xgr_suite.cli.terminal import out
    from xgr_suite.errors import BadInputError
    from xgr_suite.results.wording import printable
    from xgr_suite.runner import deployments
    from xgr_suite.runner.preflight import preview
    from xgr_suite.xdala.abi import checksummed

    with _connected(cases, settings, choice, password_file) as (runner, ready):
        assert runner.reuse
        if not record:
            runner.reuse.records = runner.reuse.records.draft()
        planned = preview(runner, ready)
        for fault in filter(None, (result.error for result in planned.left_out.values())):
            raise BadInputError(fault.message, place=fault.place, remedy=fault.remedy)
        if not approve(planned, yes=yes, dry_run=dry_run):
            return {}
        for case in ready:
            deployment = deployments.deploy(runner, case)
            for key, deployed in deployment.plans.items():
                plan = case.plans[key]
                rows = {"owner": runner.signers.addresses[plan.owner]}
                rows |= {"orchestration": deployed.orchestration}
                rows |= {f"rule {alias}": address for alias, address in deployed.rules.items()}
                rows |= {f"contract {name}": at for name, at in deployed.contracts.items()}
                width = max(map(len, rows))
                out.print(printable(f"{plan.bundle.id} (ostcId {deployed.ostc_id})"), style="bold")
                for name, address in rows.items():
                    out.print(printable(f"  {name:<{width}}  {checksummed(address)}"))
                out.print(f"  {'ostcHash':<{width}}  {deployed.ostc_hash}")
            for note in deployment.notes:
                out.print(printable(f"note: {note}"))
        if runner.reuse.records.path:
            out.print(f"Recorded in {runner.reuse.records.path}")
        return runner.reuse.records.record.bundles


def deploy(
    paths: Paths,
    owner: options.Owner = "owner",
    executor: options.Executors = None,
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    explorer_url: options.ExplorerUrl = "",
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Deploy bundles and record their addresses. Run it again to resume."""
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.runner.deployments import deployables

    settings, choice = options.settings_with(signers), NetworkChoice(network, rpc_url, explorer_url)
    cases = deployables(paths, settings, owner, executor or [])
    deploy_cases(cases, settings, choice, password_file, yes=yes, dry_run=dry_run)


def verify(
    paths: Paths,
    owner: options.Owner = "owner",
    executor: options.Executors = None,
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    explorer_url: options.ExplorerUrl = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Check that the chain holds what these files say. Exits 1 if not."""
    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.cli.terminal import out
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.deployments import deployables, find_deployed

    settings, choice = options.settings_with(signers), NetworkChoice(network, rpc_url, explorer_url)
    cases, differs = deployables(paths, settings, owner, executor or []), False
    with _connected(cases, settings, choice, password_file) as (runner, ready):
        for case in ready:
            deployment, missing = find_deployed(runner, case)
            differs |= bool(missing)
            out.print(printable(f"{'DIFFERS' if missing else 'MATCHES'} {case.title}"))
            for what in missing:
                out.print(printable(f"  {what} is not on {runner.target.name} as the file has it"))
            moved = (
                old != new
                for plan in deployment.plans.values()
                for old, new in plan.rebound.items()
            )
            if not missing and any(moved):
                out.print(
                    printable(f"  It names other addresses; see: xgr-suite rebind {case.file}")
                )
    raise Exit(differs)


def rebind(
    path: Annotated[Path, Argument(metavar="FILE", help="A bundle, or an export of XGR's.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it; may be the same file.")],
    owner: options.Owner = "owner",
    executor: options.Executors = None,
    network: options.NetworkName = "",
    rpc_url: options.RpcUrl = "",
    explorer_url: options.ExplorerUrl = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Write a deployment's addresses and hashes into a plan, for use in XGR's own tools."""
    import json

    from xgr_suite.chain.targets import NetworkChoice
    from xgr_suite.errors import BadInputError
    from xgr_suite.files import write_text
    from xgr_suite.formats.documents import read_document
    from xgr_suite.runner.deployments import deployables, find_deployed, rebound

    settings, choice = options.settings_with(signers), NetworkChoice(network, rpc_url, explorer_url)
    cases, document = (
        deployables([path], settings, owner, executor or [], each=True),
        read_document(path),
    )
    if not document.data.keys() & {"kind", "format"}:
        raise document.error(
            "a YAML scenario holds no addresses", "Run it with --network as it is."
        )
    if (
        out.is_file()
        and out.stat().st_size
        and _names(read_document(out).data) != _names(document.data)
    ):
        problem = f"this is neither {path} nor an earlier copy of it"
        remedy = "It is unchanged. Choose another name."
        raise BadInputError(problem, place=str(out), remedy=remedy)
    found = []
    with _connected(cases, settings, choice, password_file) as (runner, ready):
        for case in ready:
            deployment, missing = find_deployed(runner, case)
            if missing:
                problem = f"{missing[0]} is not on {runner.target.name} as the file has it"
                raise BadInputError(problem, place=str(path), remedy="Run xgr-suite deploy first.")
            found += [(case.plans[key], deployed) for key, deployed in deployment.plans.items()]
    text = json.dumps(rebound(document.data, found), indent=2, ensure_ascii=False) + "\n"
    write_text(out, text, FileKind.XGR_EXPORT if "kind" in document.data else FileKind.BUNDLE)
    print(f"Wrote {out}")


def _names(data: object) -> list[object]:
    """What an export or a bundle and its parts are called, which no rebinding changes."""
    if isinstance(data, list):
        return [name for item in data for name in _names(item)]
    if not isinstance(data, dict):
        return []
    parts = [data.get(key) for key in ("plan", "plans", "scenarios", "bundles")]
    return [data.get(key) for key in ("kind", "id", "title", "bundleId")] + _names(parts)
