"""Getting ready for chain cases on the network that the user chose."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from xgr_suite.chain.creations import Reuse
from xgr_suite.chain.deployment_records import DeploymentRecords
from xgr_suite.chain.network import Surroundings
from xgr_suite.chain.targets import NetworkChoice, Target, embedded_target
from xgr_suite.devnet.embedded import EmbeddedNetwork
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.mocks import read_routes
from xgr_suite.formats.names import all_aliases, signing_aliases
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.settings import Settings
from xgr_suite.signers.aliases import Signers, unlock_signers
from xgr_suite.signers.keystore import Keystore
from xgr_suite.signers.passwords import Passwords

if TYPE_CHECKING:
    from xgr_suite.chain.remote import RemoteNetwork


def surroundings_of(settings: Settings) -> Surroundings:
    mocks = [route for path in settings.mocks for route in read_routes(path)]
    return Surroundings(mocks, settings.allow_hosts, settings.unreachable, settings.rpcs)


def signers_on(
    target: Target,
    settings: Settings,
    password_file: Path | None,
    signing: Iterable[str],
    others: Iterable[str] = (),
) -> Signers:
    signing = list(signing)
    return unlock_signers(
        Keystore(settings.signers),
        Passwords(password_file),
        aliases=dict.fromkeys([*others, *signing]),
        signing=set(signing),
        network=target.name,
        is_local=target.is_local,
        addresses=target.settings.addresses,
    )


def records_of(network: "RemoteNetwork", settings: Settings) -> DeploymentRecords:
    name, genesis = network.target.name, network.genesis()
    return DeploymentRecords.load(settings.deployments, name, network.chain_id, genesis)


def open_chain(
    cases: Sequence[ChainCase],
    settings: Settings,
    choice: NetworkChoice,
    password_file: Path | None,
    resources: ExitStack,
) -> ChainRunner:
    """Checks the chain and unlocks every signer. Nothing is sent."""
    surroundings, remote, target = surroundings_of(settings), None, embedded_target(settings)
    if not choice.is_embedded:
        from xgr_suite.chain.remote import RemoteNetwork  # httpx is slow to import

        remote = resources.enter_context(closing(RemoteNetwork(choice, settings)))
        remote.check_services()
        target = remote.target
    signing = [alias for case in cases for alias in signing_aliases(case)]
    aliases = [alias for case in cases for alias in all_aliases(case)]
    signers = signers_on(target, settings, password_file, signing, aliases)
    if remote is None:
        embedded = resources.enter_context(closing(EmbeddedNetwork(settings.devnet)))
        return ChainRunner(embedded, target, settings, signers, surroundings)
    reuse = Reuse(remote, records_of(remote, settings))
    return ChainRunner(remote, target, settings, signers, surroundings, reuse)
