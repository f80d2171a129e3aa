"""The `xgr_*` methods for encrypted rules, encrypted logs and the grants that open them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xgr_suite.devnet.ledger import AnvilLedger
from xgr_suite.devnet.params import Gatekeeper, Params, invalid
from xgr_suite.records import Json
from xgr_suite.xdala import envelopes
from xgr_suite.xdala.abi import hex_of, text_hash
from xgr_suite.xdala.envelopes import LOG_SCOPE, RULE_SCOPE, EnvelopeError
from xgr_suite.xdala.faults import HardError, RefusedError
from xgr_suite.xdala.process import SessionKey
from xgr_suite.xdala.receipts import decode_receipt
from xgr_suite.xdala.registry import Registry
from xgr_suite.xdala.rule import parse_rule
from xgr_suite.xdala.vault import ALL_RIGHTS, MANAGE, READ, Grant, Reader

_PAGE, _LARGEST_PAGE = 100, 10_000


@dataclass(frozen=True)
class GrantApi:
    registry: Registry
    ledger: AnvilLedger
    gatekeeper: Gatekeeper

    def methods(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "encryptXRC137": self._encrypt_rule,
            "getXRC137Meta": self._rule_meta,
            "getEncryptedLogInfo": self._log_info,
            "manageGrants": self._manage,
            "listGrants": self._list,
        }

    def _encrypt_rule(self, given: Any) -> Json:
        params, vault = Params(given), self.registry.vault
        text = params.text("json")
        try:
            parse_rule(text)
        except HardError as error:
            raise RefusedError(str(error)) from None
        owner = Reader(params.address("owner"), ALL_RIGHTS, params.number("grantExpireAt", 0))
        sealed, grants, problems = vault.seal(text, RULE_SCOPE, [owner], self.registry.read_key)
        if problems:
            raise RefusedError(problems[0], remedy="Call registerReadKey on the grants contract.")
        grants[0].ref_address = params.address("address", "")
        vault.add(grants)
        answer = {"rid": sealed.rid, "suite": envelopes.SUITE, "blob": sealed.envelope}
        return answer | {"ownerEncDEK": grants[0].wrapped_key}

    def _rule_meta(self, given: Any) -> Json:
        params = Params(given)
        try:
            blob = self.registry.stored_text(params.address("address"))
            rid = envelopes.rid_of(blob) if blob.startswith(envelopes.ENVELOPE_PREFIX) else ""
        except (HardError, EnvelopeError) as error:
            raise RefusedError(str(error)) from None
        holders = self.registry.vault.grants.get((rid, params.number("scope", RULE_SCOPE)), {})
        grant = holders.get(params.address("owner"))
        if grant is None or not grant.allows(READ, self.ledger.clock()):
            return {"rid": rid, "blob": blob, "encDEK": "", "exp": 0}
        return {"rid": rid, "blob": blob, "encDEK": grant.wrapped_key, "exp": grant.expires_at}

    def _log_info(self, given: Any) -> Json:
        self.ledger.flush()
        tx_hash = Params(given, ("txHash",)).word("txHash")
        raw = self.ledger.rpc.call("eth_getTransactionReceipt", tx_hash)
        receipt = decode_receipt(raw) if raw else None
        if receipt is None or not receipt.envelope:
            return {"found": False, "ruleContract": "", "suite": "", "rid": "", "hkdfSeedHash": ""}
        rid = envelopes.rid_of(receipt.envelope)
        seed = hex_of(text_hash(f"XGR|v=2|scope={LOG_SCOPE}|rid={rid[2:]}"))
        answer = {"found": True, "ruleContract": receipt.rule_address, "suite": envelopes.SUITE}
        return answer | {"rid": rid, "hkdfSeedHash": seed}

    def _manage(self, given: Any) -> Json:
        params, vault, now = Params(given), self.registry.vault, self.ledger.clock()
        signer = self.gatekeeper.permit(params, "xdalaPermit").signer
        if params.address("owner", signer) != signer:
            raise RefusedError("the permit must be signed by the grant's owner")
        if (scope := params.number("scope")) not in (RULE_SCOPE, LOG_SCOPE):
            raise invalid("scope must be 1 for a rule or 2 for a log")
        holders = vault.grants.get((params.word("rid"), scope), {})
        owner = next((grant.owner for grant in holders.values()), signer)
        if signer != owner and not (signer in holders and holders[signer].allows(MANAGE, now)):
            raise RefusedError(f"{signer} may not manage the grants of this rid")
        grants = [_entry(Params(entry), params, owner) for entry in params.listing("entries")]
        if signer != owner and any(grant.grantee == owner for grant in grants):
            raise RefusedError("only the owner may change the owner's own grant")

        def added_seconds(grant: Grant) -> int:
            paid_until = holders[grant.grantee].expires_at if grant.grantee in holders else 0
            return max(grant.expires_at - max(paid_until, now), 0)

        self.ledger.bill_grants(signer, sum(map(added_seconds, grants)))
        vault.add(grants)
        return {"upserted": len(grants)}

    def _list(self, given: Any) -> Json:
        params = Params(given)
        signer = self.gatekeeper.permit(params, "xdalaPermit").signer
        rid, reference = params.word("rid", ""), params.address("refAddr", "")
        scope, valid_at = params.number("scope", 0), params.number("validAt", 0)
        window = range(params.number("expireFrom", 0), params.number("expireTo", 2**256 - 2) + 1)
        store = self.registry.vault.grants
        keys = [(rid, RULE_SCOPE), (rid, LOG_SCOPE)] if rid else store
        fitting = [
            grant
            for key in keys
            for grant in store.get(key, {}).values()
            if signer in (grant.grantee, grant.owner)
            and scope in (0, grant.scope)
            and reference in ("", grant.ref_address)
            and grant.allows(ALL_RIGHTS, valid_at)
            and grant.expires_at in window
        ]
        start = params.number("cursor", 0)
        end = start + min(params.number("limit", 0) or _PAGE, _LARGEST_PAGE)
        items = [self._item(grant) for grant in fitting[start:end]]
        return {"items": items, "nextCursor": str(end) if end < len(fitting) else ""}

    def _item(self, grant: Grant) -> Json:
        receipts = self.ledger.receipts(SessionKey(grant.owner, grant.session_id))
        receipt = receipts.get(grant.iteration)
        return {
            "id": int.from_bytes(text_hash(f"{grant.rid}{grant.grantee}{grant.scope}")[:6]),
            "rid": grant.rid,
            "scope": grant.scope,
            "grantee": grant.grantee,
            "owner": grant.owner,
            "rights": grant.rights,
            # An expired grant is still listed, but no longer opens anything.
            "encDEK": grant.wrapped_key if grant.allows(READ, self.ledger.clock()) else "",
            "expiresAt": grant.expires_at,
            "isOwner": grant.grantee == grant.owner,
            "txHash": receipt["transactionHash"] if receipt else "",
            "refAddr": grant.ref_address,
            "sessionId": str(grant.session_id or ""),
        }


def _entry(entry: Params, params: Params, owner: str) -> Grant:
    rights, expires_at = entry.number("rights"), entry.number("expireAt", 0)
    if rights > ALL_RIGHTS or expires_at >= 2**40:
        raise invalid("rights must be from 0 to 7, and expireAt in unix seconds")
    try:
        if rights:
            envelopes.wrapped_bytes(entry.text("encDEK"))
    except EnvelopeError as error:
        raise invalid(f"encDEK: {error}") from None
    return Grant(
        rid=params.word("rid"),
        scope=params.number("scope"),
        grantee=entry.address("grantee"),
        owner=owner,
        rights=rights,
        wrapped_key=entry.text("encDEK", ""),
        expires_at=expires_at,
        ref_address=params.address("refAddr", ""),
        session_id=params.number("sessionId", 0),
    )
