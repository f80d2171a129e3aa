"""One signer operating sessions on a running network, outside any test."""

from collections import defaultdict
from pathlib import Path

from xgr_suite.chain import sessions
from xgr_suite.chain.deployment_records import DeployedBundle
from xgr_suite.chain.network import DeployedPlan, view
from xgr_suite.chain.remote import RemoteNetwork
from xgr_suite.chain.remote_rows import RemoteRow, absorb
from xgr_suite.errors import BadInputError, suggest
from xgr_suite.formats import references
from xgr_suite.formats.cases import Listing
from xgr_suite.formats.documents import Place, read_document
from xgr_suite.records import Json
from xgr_suite.results.model import CaseResult
from xgr_suite.runner.addresses import AddressBook
from xgr_suite.runner.blanks import blank_result
from xgr_suite.runner.connection import records_of, signers_on, surroundings_of
from xgr_suite.runner.recording import StartedSession, record_session, state_of
from xgr_suite.runner.secrecy import without_own_secrets
from xgr_suite.secrets import Masker, secrets_in
from xgr_suite.settings import Settings
from xgr_suite.xdala.abi import hex_of, text_hash
from xgr_suite.xdala.orchestration import Orchestration, parse_orchestration
from xgr_suite.xdala.payload import SECRET_PREFIX
from xgr_suite.xdala.process import ProcessTable, Row, SessionKey, finality
from xgr_suite.xdala.values import compact_json, is_address


def read_payload(given: str) -> Json:
    is_file = given.startswith("@")
    place = (
        read_document(Path(given[1:])) if is_file else Place(Path("--payload"), given).embedded()
    )
    if not isinstance(place.data, dict):
        raise place.error("the payload must be an object", 'Write it as in {"amount": 5}.')
    if not is_file and any(key.startswith(SECRET_PREFIX) for key in place.data):
        problem = "other users of this machine can read a command's arguments"
        raise place.error(problem, "Put a payload that has secrets in a file: --payload @FILE")
    return place.data


def masked(payload: Json) -> str:
    return compact_json(Masker(secrets_in(payload)).value(payload))


class Operator:
    def __init__(
        self, network: RemoteNetwork, settings: Settings, alias: str, password_file: Path | None
    ) -> None:
        self.network = network
        self._settings = settings
        self._password_file = password_file
        self.account = signers_on(network.target, settings, password_file, [alias]).accounts[alias]

    def address_of(self, name: str) -> str:
        if is_address(name) or name == self.account.alias:
            return name.lower() if is_address(name) else self.account.address
        signers = signers_on(self.network.target, self._settings, self._password_file, [], [name])
        return signers.addresses[name]

    def orchestration(self, bundle: str, ostc_id: str) -> tuple[DeployedPlan, Orchestration]:
        """What is on the chain now."""
        address, recorded = bundle, self._known_bundles()
        if bundle in recorded:
            address, ostc_id = recorded[bundle].orchestration, ostc_id or recorded[bundle].ostc_id
        elif not is_address(bundle):
            problem = f"no bundle {bundle!r} is recorded for {self.network.target.name}"
            remedy = suggest(bundle, recorded) if recorded else "Run: xgr-suite deploy FILE"
            raise BadInputError(problem, remedy=remedy)
        [ids] = view(self.network, address, "getAllOSTC()(string[])") or [[]]
        ostc_id = ostc_id or (ids[0] if len(ids) == 1 else "")
        if not (stored := view(self.network, address, "getOSTC(string)(string)", ostc_id)):
            problem = f"{address} holds no orchestration {ostc_id!r}"
            raise BadInputError(problem, remedy=f"Pass --ostc-id. {suggest(ostc_id, ids)}")
        deployed = DeployedPlan(address, ostc_id, hex_of(text_hash(stored[0])), {}, {}, {})
        return deployed, parse_orchestration(stored[0])

    def _known_bundles(self) -> dict[str, DeployedBundle]:
        preloaded = self.network.request("xgrsuite_info")["bundles"] if self.network.is_ours else {}
        known = {name: DeployedBundle.model_validate(data) for name, data in preloaded.items()}
        return known | records_of(self.network, self._settings).record.bundles

    def start(
        self, plan: DeployedPlan, step_id: str, payload: Json, max_total_gas: int
    ) -> SessionKey:
        self.network.fund([self.account.address])
        self.network.begin_case(surroundings_of(self._settings))
        return sessions.start_session(
            self.network, self.account, plan, step_id, payload, max_total_gas
        )

    def sessions(self, last: int) -> list[tuple[str, Row, int]]:
        """For each session, its orchestration, its final or current row, and how many it has."""
        permit = sessions.permit(self.network, self.account, "xdalaPermit", {})
        by_session: dict[int, list[Json]] = defaultdict(list)
        for row in (
            self.network.xgr("listSessions", {"permit": permit, "last": last})["sessions"] or []
        ):
            by_session[int(row["sessionId"])].append(row)
        listed: list[tuple[str, Row, int]] = []
        for _, rows in sorted(by_session.items()):
            table: ProcessTable[RemoteRow] = ProcessTable()
            absorb(table, rows)
            if self.network.is_ours:  # its own rows also order the steps of one second
                table = self.network.processes(self.account, int(rows[0]["sessionId"]))
            if table.rows:
                listed.append((rows[0]["ostcId"], max(table.rows, key=finality), len(rows)))
        return listed

    def why_nobody_woke(self, key: SessionKey, step_id: str) -> str:
        problem = f"no process was waiting at {step_id}"
        if key.owner != self.account.address:  # only its owner may look at a session
            return problem
        if not (table := self.network.processes(self.account, key.session_id)).rows:
            return self._lacks(key.session_id)
        return f"{problem}; {state_of(table, self.network.now())}"

    def _lacks(self, session_id: int) -> str:
        return f"{self.account.alias} has no session {session_id}"

    def observe(self, session_id: int) -> CaseResult:
        key = SessionKey(self.account.address, session_id)
        book = AddressBook({references.actor(self.account.alias): key.owner}, {})
        result = blank_result(Listing(title=f"session {session_id}", file=Path()))
        session = StartedSession(self.network.target.name, self.account, key)
        result.sessions, result.addresses = (
            [record_session(session, self.network, book)[0]],
            book.entries,
        )
        if not result.sessions[0].steps:
            raise BadInputError(self._lacks(session_id), remedy="Name its owner with --by.")
        return without_own_secrets(result)
