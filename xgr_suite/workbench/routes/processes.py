"""First tests for bundles, signers, and a chain that is driven by hand."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import SecretStr

from xgr_suite.authoring import conversion
from xgr_suite.authoring.drafts import Drafts
from xgr_suite.authoring.loading import chain_cases
from xgr_suite.authoring.starters import starters
from xgr_suite.errors import BadInputError
from xgr_suite.formats.amounts import milliseconds
from xgr_suite.records import Json, StrictRecord
from xgr_suite.runner.signer_report import SignerRow, needed_signers
from xgr_suite.settings import LOCAL_NETWORK
from xgr_suite.signers.holder import hold, release
from xgr_suite.signers.keystore import KeyFile, Keystore
from xgr_suite.workbench import folder
from xgr_suite.workbench.context import TheContext
from xgr_suite.workbench.routes.files import Source
from xgr_suite.workbench.typed_values import typed

router = APIRouter(tags=["Processes"])
_UNLOCKED_SECONDS = 20 * 60


class Opening(Source):
    mocks: list[str] = []


class Signer(StrictRecord):
    alias: str
    network: str = LOCAL_NETWORK


class Unlocking(Signer):
    password: SecretStr


class Move(StrictRecord):
    session: str = ""
    step: str = ""
    by: str = ""
    payload: dict[str, str] = {}
    duration: str = ""


@router.post("/scenarios")
def create_scenarios(request: Source) -> list[str]:
    """Writes a first scenario for each bundle of a file, and gives their paths."""
    home, drafts = Path("scenarios"), Drafts()
    for starter in starters([folder.editable(request.path)], "", ""):
        text = starter.yaml(home)
        while (path := drafts.add_named(home, starter.outline.bundle.id, ".yaml", text)).exists():
            del drafts.texts[path]  # its name stays taken, so the next gets a number
    return _written(drafts)


@router.post("/conversions")
def convert_to_yaml(request: Source) -> list[str]:
    """Writes one of XGR's exports as YAML scenarios, and gives their paths."""
    settings, drafts = folder.project_settings(), Drafts()
    path = folder.editable(request.path)
    conversion.convert(chain_cases([path], settings), folder.unused(path.with_suffix("")), drafts)
    return sorted(_written(drafts), key=lambda name: not name.endswith(".yaml"))


@router.get("/signers")
def list_signers(path: str, network: str = LOCAL_NETWORK) -> list[SignerRow]:
    """Says which aliases a test needs on a network, and whether each is missing or locked."""
    settings = folder.project_settings()
    return needed_signers([folder.editable(path)], settings, network)


@router.post("/signers/unlock", status_code=204)
def unlock_signer(request: Unlocking) -> None:
    """Holds a key in memory for 20 minutes, as `xgr-suite signer unlock` does."""
    file = _key_file(request)
    hold(file, file.unlock(request.password.get_secret_value()), _UNLOCKED_SECONDS)


@router.post("/signers/lock", status_code=204)
def lock_signer(request: Signer) -> None:
    """Forgets a key that is held."""
    release(_key_file(request))


@router.get("/hand", include_in_schema=False)
def hand_view(context: TheContext) -> Json | None:
    return context.hand.view()


@router.post("/hand/open", include_in_schema=False)
def hand_open(request: Opening, context: TheContext) -> None:
    settings = folder.project_settings()
    settings.mocks += map(Path, request.mocks)
    context.hand.open(folder.editable(request.path), settings)


@router.post("/hand/start", include_in_schema=False)
def hand_start(move: Move, context: TheContext) -> None:
    context.hand.start(move.session)


@router.post("/hand/wake", include_in_schema=False)
def hand_wake(move: Move, context: TheContext) -> int:
    payload = typed(move.payload)
    return context.hand.wake(move.session, move.step, move.by, payload)


@router.post("/hand/advance", include_in_schema=False)
def hand_advance(move: Move, context: TheContext) -> None:
    try:
        seconds = milliseconds(move.duration) // 1000
    except ValueError as error:
        raise BadInputError(str(error)) from None
    context.hand.advance(seconds)


@router.post("/hand/close", include_in_schema=False)
def hand_close(context: TheContext) -> None:
    context.hand.close()


def _written(drafts: Drafts) -> list[str]:
    paths = [folder.inside(path).as_posix() for path in drafts.texts]
    drafts.write()
    return paths


def _key_file(signer: Signer) -> KeyFile:
    file = Keystore(folder.project_settings().signers).find(signer.alias, signer.network)
    if not file:
        remedy = f"Store one with: xgr-suite signer import {signer.alias}"
        raise BadInputError(f"no key is stored for {signer.alias!r}", remedy=remedy)
    return file
