"""Who may talk to the workbench: this machine, from our own page, with the token."""

from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 128 * 2**20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str, remedy: str = "", place: str = "") -> JSONResponse:
    return JSONResponse({"message": message, "place": place, "remedy": remedy}, status)


class Guard:
    """The token is no cookie, since a browser would send that to every port of this machine."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._token = token
        self._hosts = {f"{host}:{port}" for host in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._turn_away(Request(scope)) or self._app)(scope, receive, send_guarded)

    def _turn_away(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(403, "the workbench answers only its own page on this machine")
        # Scripts and styles are the same for everyone, and an import cannot carry a token.
        if not path.startswith("/assets/") and not self._has_token(request):
            remedy = "Open the address that `xgr-suite ui` printed last."
            if path == "/":
                return PlainTextResponse(f"This page needs its token. {remedy}", 401)
            return refusal(401, "the token is missing, or is of an earlier launch", remedy)
        if int(headers.get("content-length") or 0) > MAX_REQUEST_BYTES:
            return refusal(413, "the request is larger than 128 MB", "Split the file.")
        return None

    def _has_token(self, request: Request) -> bool:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = bearer or request.query_params.get("token", "")
        return compare_digest(given.encode(), self._token.encode())
