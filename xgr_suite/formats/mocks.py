"""API mocks: XGR's route file, plus a `host` for routes and a `fault` for replies."""

from http import HTTPMethod
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from xgr_suite.formats.documents import Place, read_document
from xgr_suite.records import LenientRecord, StrictRecord
from xgr_suite.xdala.values import compact_json


def require_one_content(body: Any, text: str) -> None:
    if body is not None and text:
        raise ValueError("a reply has `body` or `text`, not both")


class Reply(StrictRecord):
    status: int = Field(200, ge=100, le=599)
    headers: dict[str, str] = {}
    content_type: str = ""
    body: Any = None
    text: str = ""
    delay_ms: int = Field(0, ge=0)
    fault: Literal["timeout", "connection"] | None = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        require_one_content(self.body, self.text)
        return self

    @property
    def content(self) -> bytes:
        return (self.text if self.body is None else compact_json(self.body)).encode()


class Route(StrictRecord):
    method: Annotated[str, AfterValidator(lambda text: text.strip().upper())] = "GET"
    host: Annotated[str, AfterValidator(str.lower)] = ""
    path: str = Field(min_length=1)
    digest: str = ""
    """Set by `--record`: the route then answers only that query and body."""
    mode: Literal["first", "round-robin", "sequential"] = "first"
    responses: list[Reply] = Field(min_length=1)

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self.method, self.host, self.path, self.digest

    def reply(self, earlier_calls: int) -> Reply:
        last = len(self.responses) - 1
        turn = {"first": 0, "round-robin": earlier_calls % (last + 1)}
        return self.responses[turn.get(self.mode, min(earlier_calls, last))]


class RouteFile(LenientRecord):
    default_headers: dict[str, str] = {}
    routes: list[Route] = Field(min_length=1)


def is_route_file(data: object) -> bool:
    return isinstance(data, dict) and "routes" in data and "kind" not in data


def read_routes(path: Path) -> list[Route]:
    return parse_routes(read_document(path))


def parse_routes(document: Place) -> list[Route]:
    file = document.parse(RouteFile)
    seen = set()
    for index, route in enumerate(file.routes):
        # A misspelt method would make its route silently match nothing.
        if route.method not in HTTPMethod.__members__:
            place = document.at("routes", index, "method")
            raise place.unknown("method", route.method, HTTPMethod.__members__)
        if route.key in seen:
            raise document.at("routes", index).error(
                f"{route.method} {route.host}{route.path} has two routes",
                "List its replies under one route, with mode sequential or round-robin.",
            )
        seen.add(route.key)
        for reply in route.responses:
            reply.headers = file.default_headers | reply.headers
    return file.routes
