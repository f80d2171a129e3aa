"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from xgr_suite.settings import Settings

SignersFolder = Annotated[
    Path | None, Option("--signers", metavar="DIR", help="The keystore folder.  [default: signers]")
]
PasswordFile = Annotated[
    Path | None,
    Option("--password-file", metavar="FILE", help="Read the keystore password from this file."),
]
Mocks = Annotated[
    list[Path] | None, Option("--mocks", metavar="FILE", help="Answer API calls from a route file.")
]
AllowHosts = Annotated[
    list[str] | None,
    Option("--allow-host", metavar="HOST", help="Let rules really call this host, on any port."),
]
Unreachable = Annotated[
    list[str] | None,
    Option(
        "--unreachable",
        metavar="NAME",
        help="A host, rpc name or address that is meant not to answer.",
    ),
]
NetworkName = Annotated[
    str, Option("--network", metavar="NAME", help="testnet, mainnet, or one from the settings.")
]
RpcUrl = Annotated[
    str, Option("--rpc-url", metavar="URL", help="A node to use, such as xgr-suite node.")
]
ExplorerUrl = Annotated[
    str, Option("--explorer-url", metavar="URL", help="Its explorer.  [default: the RPC URL]")
]
Yes = Annotated[bool, Option("--yes", "-y", help="Answer yes to every confirmation.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would be sent, and stop.")]
Owner = Annotated[str, Option("--owner", metavar="ALIAS", help="Who owns a bare bundle.")]
Executors = Annotated[
    list[str] | None,
    Option("--executor", metavar="WHO", help="An alias or address that may start it; * is anyone."),
]


def seconds_of(duration: str) -> int:
    from xgr_suite.errors import BadInputError
    from xgr_suite.formats.amounts import milliseconds

    try:
        return -(-milliseconds(duration) // 1000)
    except ValueError as error:
        raise BadInputError(
            f"{duration!r} is not a duration", remedy=f"{error}.".capitalize()
        ) from None


def settings_with(
    signers: Path | None = None,
    mocks: list[Path] | None = None,
    allow_hosts: list[str] | None = None,
    unreachable: list[str] | None = None,
) -> "Settings":
    """The project's settings, with these options on top."""
    from xgr_suite.errors import BadInputError
    from xgr_suite.settings import load_settings

    settings = load_settings()
    if signers and signers.exists() and not signers.is_dir():
        raise BadInputError("this is not a folder", place=str(signers), remedy="Check --signers.")
    settings.signers = signers or settings.signers
    settings.mocks = [*settings.mocks, *(mocks or [])]
    settings.allow_hosts = [*settings.allow_hosts, *(allow_hosts or [])]
    settings.unreachable = [*settings.unreachable, *(unreachable or [])]
    return settings
