"""`xgr-suite signer`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperGroup

from xgr_suite.cli import options
from xgr_suite.file_kinds import FileKind

if TYPE_CHECKING:
    from xgr_suite.signers.accounts import Account
    from xgr_suite.signers.keystore import KeyFile, Keystore
    from xgr_suite.signers.passwords import Passwords


class _Keyless(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Before the arguments are parsed, since an error in them would print the key."""
        from xgr_suite.secrets import refuse_keys

        refuse_keys(word for word in args if not os.path.exists(word.rpartition("=")[2]))  # noqa: PTH110
        return super().resolve_command(ctx, args)


app = Typer(cls=_Keyless, no_args_is_help=True, help="Manage the encrypted keys behind aliases.")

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
def list_(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="List the aliases these tests need.")
    ] = None,
    network: Annotated[str, Option(metavar="NAME", help="Where they would run.")] = "local",
    signers: options.SignersFolder = None,
) -> None:
    """List stored aliases, or those that tests need, as missing, locked or unlocked."""
    from xgr_suite.results.wording import printable
    from xgr_suite.runner.signer_report import needed_signers, stored_signers

    settings = options.settings_with(signers)
    rows = needed_signers(paths, settings, network) if paths else stored_signers(settings)
    if not rows and not paths:
        print(f"No signers in {settings.signers}. Create one with: xgr-suite signer new ALIAS")
    width = max((len(row.alias) for row in rows), default=0)
    for row in rows:
        print(
            printable(
                f"{row.alias:<{width}}  {row.address:<42}  {row.state:<8}  {row.remark}".rstrip()
            )
        )


def _stored(keystore: "Keystore", alias: str, network: str, exactly: bool) -> "KeyFile":
    from xgr_suite.errors import SignerError, suggest

    if file := (keystore.exactly if exactly else keystore.find)(alias, network):
        return file
    stored = keystore.files()
    others = [
        f"--network {file.network}" for file in stored if file.alias == alias and file.network
    ]
    remedy = f"Add {others[0]}." if others else suggest(alias, (file.alias for file in stored))
    raise SignerError(
        f"there is no signer {alias!r}", place=str(keystore.folder / network), remedy=remedy
    )


@app.command()
def passwd(
    alias: Alias,
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
    new_password_file: Annotated[
        Path | None, Option(metavar="FILE", help="Read the new password from this file.")
    ] = None,
) -> None:
    """Change a key's password."""
    from xgr_suite.signers.holder import release
    from xgr_suite.signers.keystore import write_key
    from xgr_suite.signers.passwords import Passwords

    file = _stored(_keystore(signers), alias, network, exactly=True)
    account = Passwords(password_file).unlock(file)
    password = Passwords(new_password_file, is_new=True).choose(alias)
    release(file)
    write_key(file, account, password, FileKind.KEY)
    print(f"Changed the password of {alias}")


@app.command()
def remove(
    alias: Alias,
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
    yes: options.Yes = False,
) -> None:
    """Delete a key. Whatever it holds is lost unless you have a copy."""
    from xgr_suite.cli.terminal import agrees
    from xgr_suite.errors import SignerError
    from xgr_suite.files import writing
    from xgr_suite.signers.holder import release

    file = _stored(_keystore(signers), alias, network, exactly=True)
    if not agrees(f"Delete {file.path} for good?", yes):
        raise SignerError("not confirmed, so nothing was removed", remedy="Pass --yes to agree.")
    release(file)
    with writing(file.path):
        file.path.unlink()
    print(f"Removed {file.path}")


@app.command()
def unlock(
    aliases: Annotated[list[str], Argument(metavar="ALIAS...")],
    ttl: Annotated[str, Option(metavar="DURATION", help="For how long, as in 20m or 2h.")] = "20m",
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
    password_file: options.PasswordFile = None,
) -> None:
    """Hold keys in memory, so that your commands need no password for a while."""
    from xgr_suite.signers.holder import hold
    from xgr_suite.signers.passwords import Passwords

    seconds, keystore, passwords = (
        options.seconds_of(ttl),
        _keystore(signers),
        Passwords(password_file),
    )
    for file in [_stored(keystore, alias, network, exactly=False) for alias in aliases]:
        hold(file, passwords.unlock(file), seconds)
        print(f"Unlocked {file.alias} for {ttl}")


@app.command()
def lock(
    aliases: Annotated[
        list[str] | None, Argument(metavar="[ALIAS]...", help="[default: all]")
    ] = None,
    network: OnlyOn = "",
    signers: options.SignersFolder = None,
) -> None:
    """Forget unlocked keys now."""
    from xgr_suite.signers.holder import release

    files = [_stored(_keystore(signers), alias, network, exactly=False) for alias in aliases or []]
    print(f"Locked {sum(map(release, files)) if files else release()}")
