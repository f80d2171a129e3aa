"""Which remote network a command means, and making sure that it is that one."""

import re
from dataclasses import dataclass, replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from xgr_suite.errors import BadInputError, suggest
from xgr_suite.settings import LOCAL_NETWORK, XGR_NETWORKS, NetworkSettings, Settings

LOCAL_CHAIN_ID = 31337
DEFAULT_NODE_URL = "http://127.0.0.1:8545"


def origin(url: str) -> str:
    """All of a URL that may be shown: providers put keys in the path, the query and the login."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True, slots=True)
class NetworkChoice:
    """As the user put it: a name, URLs, or both."""

    name: str = ""
    rpc_url: str = ""
    explorer_url: str = ""
    timeout: int = 0

    @property
    def is_embedded(self) -> bool:
        return self.name in ("", LOCAL_NETWORK) and not self.rpc_url

    def flags(self) -> list[str]:
        """The options that make this choice again, without any key that its URLs hold."""
        flags = ["--network", self.name] if self.name else []
        for flag, url in (("--rpc-url", self.rpc_url), ("--explorer-url", self.explorer_url)):
            is_plain = re.fullmatch(r"https?://[\w.:-]+/?", url)
            flags += [flag, url if is_plain else "URL"] if url else []
        return flags

    def or_local_node(self, settings: Settings) -> "NetworkChoice":
        """For commands that make no sense on a chain that ends with them."""
        return replace(self, rpc_url=chosen_network(self, settings).rpc_url)


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    chain_id: int
    is_local: bool
    explorer_url: str
    settings: NetworkSettings


def known_networks(settings: Settings) -> dict[str, NetworkSettings]:
    known = {LOCAL_NETWORK: NetworkSettings(rpc_url=DEFAULT_NODE_URL), **XGR_NETWORKS}
    for name, own in settings.networks.items():
        stated = {key: getattr(own, key) for key in own.model_fields_set}
        known[name] = known.get(name, own).model_copy(update=stated)
    return known


def embedded_target(settings: Settings) -> Target:
    own = settings.networks.get(LOCAL_NETWORK, NetworkSettings())
    return Target(LOCAL_NETWORK, LOCAL_CHAIN_ID, True, "", own)


def chosen_network(choice: NetworkChoice, settings: Settings) -> NetworkSettings:
    known, name = known_networks(settings), choice.name or LOCAL_NETWORK
    if name not in known:
        remedy = f"{suggest(name, known)} Define others under [networks] in xgr-suite.toml."
        raise BadInputError(f"unknown network {name!r}", remedy=remedy)
    if not (url := choice.rpc_url or known[name].rpc_url):
        remedy = f"Pass --rpc-url, or set rpc_url under [networks.{name}] in xgr-suite.toml."
        raise BadInputError(f"the network {name!r} has no RPC URL", remedy=remedy)
    return known[name].model_copy(update={"rpc_url": url})


def identify(choice: NetworkChoice, settings: Settings, url: str, chain_id: int) -> Target:
    """A bare URL takes the name of its chain, so that chain's keys and settings apply."""
    known = known_networks(settings)
    is_local = chain_id == LOCAL_CHAIN_ID and is_loopback(url)
    by_id = (name for name, network in known.items() if network.chain_id == chain_id)
    name = choice.name or (LOCAL_NETWORK if is_local else next(by_id, f"chain-{chain_id}"))
    network = known.get(name, NetworkSettings())
    if network.chain_id not in (None, chain_id) or (name == LOCAL_NETWORK and not is_local):
        wanted = network.chain_id or f"{LOCAL_CHAIN_ID} on loopback"
        raise BadInputError(
            f"the node has chain id {chain_id}, but {name} is {wanted}; nothing was sent",
            remedy="Check --network and the RPC URL.",
        )
    network = network.model_copy(update={"timeout": choice.timeout or network.timeout})
    explorer_url = choice.explorer_url or network.explorer_url or url
    return Target(name, chain_id, is_local, explorer_url, network)
