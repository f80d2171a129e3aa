"""`run --record`: adding real API replies to a route file that `--mocks` replays."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import jiter

from xgr_suite.devnet.gateway import host_of, request_digests
from xgr_suite.errors import BadInputError
from xgr_suite.file_kinds import FileKind
from xgr_suite.files import is_stream, require_replaceable, write_text
from xgr_suite.formats.cases import ChainCase
from xgr_suite.formats.documents import read_document
from xgr_suite.formats.mocks import Reply, Route, parse_routes
from xgr_suite.formats.secrecy import secrets_of_routes
from xgr_suite.records import Json
from xgr_suite.results.wording import plural
from xgr_suite.runner.chain_runner import ChainRunner
from xgr_suite.secrets import Masker, secrets_in_request
from xgr_suite.xdala.world import HttpReply, HttpRequest

_Key = tuple[str, str, str, str]
# Besides 5xx, these say that the service could not answer just now, or not to this key.
_TURNED_AWAY = (401, 403, 408, 429)


@contextmanager
def recording(runner: ChainRunner, cases: Iterable[ChainCase], path: Path) -> Iterator[None]:
    if not runner.surroundings.allow_hosts or runner.reuse:
        remedy = (
            "Name the hosts to record with --allow-host, and leave out --network and --rpc-url."
        )
        raise BadInputError("--record saves the real calls of a local run", remedy=remedy)
    require_replaceable(path, FileKind.RECORDING)
    _recorded(path)  # a damaged file is found now, not after the run
    recorder = _Recorder(secret for case in cases for secret in runner.secrets(case))
    runner.surroundings = replace(runner.surroundings, on_real_reply=recorder)
    try:
        yield
    finally:
        print(recorder.save(path), file=sys.stderr)


def _recorded(path: Path) -> tuple[Json, list[Route]]:
    """The file's data as it stands, and its routes in the same order."""
    if is_stream(path) or not path.is_file() or path.stat().st_size <= len("{}\n"):
        return {"routes": []}, []
    document = read_document(path)
    return document.data, parse_routes(document)


class _Recorder:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)
        self._replies: dict[_Key, list[Reply]] = {}
        self._older_keys: dict[_Key, _Key] = {}

    def __call__(self, request: HttpRequest, reply: HttpReply, earlier_calls: int) -> None:
        """A replay counts calls from 0 in each case, so the first good reply at a count stands."""
        self._secrets.update(secrets_in_request(request.url, request.headers, request.body))
        path = urlsplit(request.url).path or "/"
        key, older = (
            (request.method, host_of(request.url), path, d) for d in request_digests(request)
        )
        self._older_keys[key] = older
        replies = self._replies.setdefault(key, [])
        if earlier_calls == len(replies):
            replies.append(_stored(reply))
        elif earlier_calls < len(replies) and _is_outage(replies[earlier_calls]):
            replies[earlier_calls] = _stored(reply)

    def save(self, path: Path) -> str:
        """Says what it did. With nothing new, the file is left alone."""
        data, earlier = _recorded(path)
        positions = {route.key: n for n, route in enumerate(earlier)}
        routes = [
            Route(method=method, host=host, path=at, digest=digest, mode="sequential", responses=rs)
            for (method, host, at, digest), rs in self._replies.items()
        ]
        # A mock checks no credentials, so a token that an API hands out can be masked too.
        masker, kept = Masker([*self._secrets, *secrets_of_routes(routes)]), 0
        written: dict[_Key, Route] = {}
        for route in routes:
            older = positions.get(self._older_keys[route.key])
            route.path = masker.text(route.path)
            position = positions.get(route.key, len(data["routes"]))
            if written.setdefault(route.key, route) is not route:
                continue  # it differs from another only in a secret
            known = position if position < len(earlier) else older
            old = [] if known is None else earlier[known].responses
            if any(
                _is_outage(new) and not _is_outage(old[min(turn, len(old) - 1)])
                for turn, new in enumerate(route.responses if old else ())
            ):
                kept += 1
                continue
            # Another test may call it more often than these did.
            route.responses = [*masker.value(route.responses), *old[len(route.responses) :]]
            data["routes"][position : position + 1] = [route.model_dump(exclude_defaults=True)]
        if len(written) > kept:
            write_text(path, json.dumps(data, indent=2) + "\n", FileKind.RECORDING)
        spared = f"; kept the earlier replies of {plural(kept, 'route')} that failed now" * (
            kept > 0
        )
        return f"Recorded {plural(len(written) - kept, 'route')} in {path}{spared}"


def _is_outage(reply: Reply) -> bool:
    return bool(reply.fault) or reply.status >= 500 or reply.status in _TURNED_AWAY


def _stored(reply: HttpReply) -> Reply:
    if reply.error:
        return Reply(fault="connection")
    headers = {"Location": reply.location} if reply.location else {}
    try:
        body = jiter.from_json(reply.body, allow_inf_nan=False)
    except ValueError:
        return Reply(status=reply.status, headers=headers, text=reply.body.decode(errors="replace"))
    return Reply(status=reply.status, headers=headers, body=body)
