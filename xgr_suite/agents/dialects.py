"""What the server of a judge, a simulated user or a writer accepts, learnt from its refusals."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace

from xgr_suite.agents.wire import RefusedError
from xgr_suite.records import Json

_LIMITS = ("max_tokens", "max_completion_tokens")
_FIRST_TOKENS, _MOST_TOKENS = 8192, 32768
_BAD_REQUEST = (400, 422)
_NAMED_BY = {
    "temperature": re.compile(rb"(?i)temperature"),
    "response_format": re.compile(rb"(?i)response.?format|json|schema|structured|grammar"),
    **dict.fromkeys(_LIMITS, re.compile(rb"(?i)max_?\w*tokens|context (length|window|size)")),
}
_NO_SYSTEM_ROLE = re.compile(
    rb"(?i)(system|developer)\W{1,4}(role|message|prompt|instruction)|role\b.{0,120}\bsystem"
    rb"|roles must alternate|only user and assistant"
)


@dataclass(frozen=True, slots=True)
class Dialect:
    limit_name: str = _LIMITS[0]
    tokens: int = _FIRST_TOKENS
    refused: frozenset[str] = frozenset()
    has_system_role: bool = True

    def request(self, messages: list[Json], wishes: Json, own: Set[str]) -> Json:
        """Our part of a request. `own` names the parameters that the user's profile decides."""
        limit = {self.limit_name: self.tokens} if own.isdisjoint(_LIMITS) else {}
        kept = {k: v for k, v in (wishes | limit).items() if k not in own and k not in self.refused}
        if not self.has_system_role:
            system, first, *rest = messages
            messages = [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]
        return {"messages": messages, **kept}

    def after(self, refusal: RefusedError, request: Json) -> "Dialect | None":
        """The dialect to try next. None if nothing in `request` can be the cause."""
        # A chat template that has no system role fails with a 500.
        if refusal.status not in (200, *_BAD_REQUEST, 500, 501):
            return None
        ours = [name for name in request if name != "messages"]
        if _LIMITS[0] in ours and _LIMITS[1].encode() in refusal.body:
            return replace(self, limit_name=_LIMITS[1])
        if self.has_system_role and _NO_SYSTEM_ROLE.search(refusal.body):
            return replace(self, has_system_role=False)
        named = [name for name in ours if _NAMED_BY[name].search(refusal.body)]
        suspects = named or (ours if refusal.status in _BAD_REQUEST else [])
        return replace(self, refused=self.refused.union(suspects)) if suspects else None

    def with_more_room(self, request: Json) -> "Dialect | None":
        """For a model that thought until our own limit cut it off."""
        can_grow = self.limit_name in request and self.tokens < _MOST_TOKENS
        return replace(self, tokens=self.tokens * 4) if can_grow else None
