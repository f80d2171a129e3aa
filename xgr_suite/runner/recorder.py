"""`run --record`: saving real API replies as a route file that `--mocks` replays."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jiter

from xgr_suite.devnet.gateway import host_of, request_digest
from xgr_suite.errors import BadInputError
from xgr_suite.files import write_text
from xgr_suite.formats.actions import StartSession
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.mocks import Reply, Route
from xgr_suite.results.masking import CREDENTIAL_NAME, MASK, Masker
from xgr_suite.results.wording import plural
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.runner.redaction import secrets_in_headers, secrets_in_payload, secrets_in_url
from xgr_suite.xdala.world import HttpReply, HttpRequest


@contextmanager
def recording(runner: ChainRunner, cases: Iterable[ChainCase], path: Path) -> Iterator[None]:
    if not runner.surroundings.allow_hosts or runner.reuse:
        remedy = (
            "Name the hosts to record with --allow-host, and leave out --network and --rpc-url."
        )
        raise BadInputError("--record saves the real calls of a local run", remedy=remedy)
    starts = [(case, a) for case in cases for a in case.actions if isinstance(a, StartSession)]
    recorder = _Recorder(
        runner.address_book(case).resolve(secret)
        for case, start in starts
        for secret in secrets_in_payload(start.payload)
    )
    runner.surroundings = replace(runner.surroundings, on_real_reply=recorder)
    try:
        yield
    finally:
        print(f"Recorded {plural(recorder.save(path), 'route')} in {path}", file=sys.stderr)


class _Recorder:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)
        self._replies: dict[tuple[str, str, str, str], list[Reply]] = {}

    def __call__(self, request: HttpRequest, reply: HttpReply, earlier_calls: int) -> None:
        """A replay counts calls from 0 in each case, so the first case to get this far speaks."""
        self._secrets.update(secrets_in_url(request.url), secrets_in_headers(request.headers))
        path = urlsplit(request.url).path or "/"
        key = (request.method, host_of(request.url), path, request_digest(request))
        if earlier_calls == len(replies := self._replies.setdefault(key, [])):
            replies.append(_stored(reply))

    def save(self, path: Path) -> int:
        """Says how many routes there are. With none, the file is left alone."""
        routes = [
            Route(
                method=method,
                host=host,
                path=at,
                digest=digest,
                mode="sequential",
                responses=replies,
            )
            for (method, host, at, digest), replies in self._replies.items()
        ]
        if routes:
            data = {"routes": [route.model_dump(exclude_defaults=True) for route in routes]}
            write_text(path, json.dumps(Masker(self._secrets).value(data), indent=2) + "\n")
        return len(routes)


def _stored(reply: HttpReply) -> Reply:
    if reply.error:
        return Reply(fault="connection")
    headers = {"Location": reply.location} if reply.location else {}
    try:
        body = _without_tokens(jiter.from_json(reply.body, allow_inf_nan=False))
    except ValueError:
        return Reply(status=reply.status, headers=headers, text=reply.body.decode(errors="replace"))
    return Reply(status=reply.status, headers=headers, body=body)


def _without_tokens(value: Any) -> Any:
    """A mock checks no credentials, so a token that an API hands out can be masked."""
    if isinstance(value, list):
        return [_without_tokens(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: MASK if _is_token(key, item) else _without_tokens(item) for key, item in value.items()
    }


def _is_token(key: str, value: Any) -> bool:
    is_opaque = isinstance(value, str) and len(value) >= 8 and " " not in value
    return is_opaque and bool(CREDENTIAL_NAME.search(key))
