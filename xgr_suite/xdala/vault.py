"""The engine's off-chain store of grants: who may read which encrypted rule or log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from xgr_suite.xdala import envelopes
from xgr_suite.xdala.envelopes import RULE_SCOPE, Entropy, EnvelopeError, Sealed
from xgr_suite.xdala.faults import HardError

READ_KEYS_ADDRESS = "0x0000000000000000000000000000000000000563"  # on our devnet
GRANT_FEE_PER_YEAR = 10**18
READ, MANAGE, ALL_RIGHTS = 1, 4, 7


@dataclass(slots=True, kw_only=True)
class Grant:
    rid: str
    scope: int
    grantee: str
    owner: str
    rights: int
    wrapped_key: str
    expires_at: int
    """Unix seconds; 0 is never."""
    ref_address: str = ""
    session_id: int = 0
    iteration: int = 0

    def allows(self, right: int, now: int) -> bool:
        return bool(self.rights & right) and not 0 < self.expires_at <= now


@dataclass(frozen=True, slots=True)
class Reader:
    address: str
    rights: int
    expires_at: int


@dataclass
class Vault:
    entropy: Entropy
    rule_keys: dict[str, bytes] = field(default_factory=dict)
    grants: dict[tuple[str, int], dict[str, Grant]] = field(default_factory=dict)
    """By rid and scope, then by grantee."""

    def add(self, grants: Iterable[Grant]) -> None:
        for grant in grants:
            self.grants.setdefault((grant.rid, grant.scope), {})[grant.grantee] = grant

    def seal(
        self, text: str, scope: int, readers: list[Reader], key_of: Callable[[str], bytes]
    ) -> tuple[Sealed, list[Grant], list[str]]:
        """The envelope, its grants, and why some readers got none. The first reader owns it."""
        sealed = envelopes.seal(text, self.entropy)
        grants, problems = [], []
        for reader in readers:
            try:
                if not (public_key := key_of(reader.address)):
                    raise EnvelopeError("it has registered no read key")
                wrapped = envelopes.wrap(sealed, scope, public_key, self.entropy)
            except EnvelopeError as error:
                problems.append(f"{reader.address} gets no grant: {error}")
                continue
            grants.append(
                Grant(
                    rid=sealed.rid,
                    scope=scope,
                    grantee=reader.address,
                    owner=readers[0].address,
                    rights=reader.rights,
                    wrapped_key=wrapped,
                    expires_at=reader.expires_at,
                )
            )
        if scope == RULE_SCOPE:
            self.rule_keys[sealed.rid] = sealed.key
        return sealed, grants, problems

    def open_rule(self, envelope: str) -> str:
        try:
            if (key := self.rule_keys.get(envelopes.rid_of(envelope))) is None:
                raise EnvelopeError("this engine did not encrypt it; use xgr_encryptXRC137")
            return envelopes.unseal(envelope, key)
        except EnvelopeError as error:
            raise HardError(f"the rule cannot be decrypted: {error}") from None
