"""`xgr-suite signer`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from xgr_suite.cli import options

if TYPE_CHECKING:
    from xgr_suite.signers.accounts import Account
    from xgr_suite.signers.keystore import Keystore
    from xgr_suite.signers.passwords import Passwords

app = Typer(no_args_is_help=True, help="Manage the encrypted keys behind aliases.")

Alias = Annotated[str, Argument(metavar="ALIAS", help="The name that tests use, such as owner.")]
OnlyOn = Annotated[str, Option("--network", metavar="NAME", help="The key of this network only.")]


def _keystore(folder: Path | None) -> "Keystore":
    from xgr_suite.signers.keystore import Keystore

    return Keystore(options.settings_with(folder).signers)


def _store(keystore: "Keystore", account: "Account", passwords: "Passwords", network: str) -> None:
    from xgr_suite.xdala.abi import checksummed

    file = keystore.add(account, passwords.choose(account.alias), network)
    print(f"{account.alias}  {checksummed(account.address)}  {file.path}")


@app.command()
def new(
    alias: Alias,
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Create a random key."""
    import secrets

    from xgr_suite.signers.accounts import Account
    from xgr_suite.signers.passwords import Passwords

    keystore = _keystore(signers)
    keystore.require_vacant(alias, network)
    _store(keystore, Account(alias, secrets.token_bytes(32)), Passwords(password_file), network)


@app.command("import")
def import_(
    alias: Alias,
    source: Annotated[
        Path | None,
        Option(
            "--from", metavar="FILE", help="A private key, a seed phrase or a v3 keystore file."
        ),
    ] = None,
    path: Annotated[
        str, Option("--path", metavar="PATH", help="The derivation path, for a seed phrase.")
    ] = "m/44'/60'/0'/0/0",
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Store a key that you have.

    It is read from --from, from standard input or at a hidden prompt; never from an argument.
    """
    from xgr_suite.signers.importing import imported_account
    from xgr_suite.signers.passwords import Passwords

    keystore, passwords = _keystore(signers), Passwords(password_file)
    keystore.require_vacant(alias, network)
    _store(keystore, imported_account(alias, source, path, passwords), passwords, network)


@app.command("list")
def list_(signers: options.SignersFolder = None) -> None:
    """List the stored aliases."""
    from xgr_suite.errors import SignerError
    from xgr_suite.xdala.abi import checksummed

    keystore = _keystore(signers)
    files = keystore.files()
    if not files:
        print(f"No signers in {keystore.folder}. Create one with: xgr-suite signer new ALIAS")
    width = max((len(file.alias) for file in files), default=0)
    for file in files:
        try:
            address = file.address()
            shown = checksummed(address) if address else "(address shown once unlocked)"
        except SignerError:
            shown = "(not a keystore file)"
        print(f"{file.alias:<{width}}  {shown:<42}  {file.network or 'every network'}")
