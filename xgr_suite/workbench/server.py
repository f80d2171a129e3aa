"""The workbench's server. Its project is the current folder."""

import secrets
import socket
import warnings
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.params import Depends
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic.warnings import UnsupportedFieldAttributeWarning

from xgr_suite import __version__
from xgr_suite.errors import BadInputError, XgrSuiteError
from xgr_suite.records import dotted
from xgr_suite.results.html.page import case_script, style_sheet
from xgr_suite.workbench.context import Context
from xgr_suite.workbench.folder import ChangedOnDiskError, OutsideError, confine
from xgr_suite.workbench.guard import Guard, refusal
from xgr_suite.workbench.routes import (
    agents,
    drafts,
    explorations,
    files,
    playground,
    processes,
    results,
    runs,
    sheets,
)

_ASSETS = Path(__file__).with_name("assets")
_STATUSES: dict[type[Exception], int] = {OutsideError: 403, ChangedOnDiskError: 409}


class Server:
    """Listens as soon as it is made, so `link` can be handed out before `serve` blocks."""

    def __init__(self, port: int = 0, password_file: Path | None = None) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError:
            remedy = "Choose another with --port, or leave that out to take a free one."
            raise BadInputError(f"cannot listen on port {port}", remedy=remedy) from None
        # Without this, each small answer waits 40 ms for the last one to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://127.0.0.1:{port}"
        self.link = f"{self.url}/?token={self.token}"
        confine(password_file)
        self._context = Context(password_file)
        config = uvicorn.Config(
            Guard(_application(self._context), port, self.token),
            ws="none",
            lifespan="off",
            log_level="warning",
            access_log=False,  # it would hold the token
            timeout_graceful_shutdown=2,
        )
        self._uvicorn = uvicorn.Server(config)

    def serve(self) -> None:
        # uvicorn raises the signal again when it is done, so SIGTERM would skip a `finally`.
        shut_down = self._uvicorn.shutdown

        async def shutdown(sockets: list[socket.socket] | None = None) -> None:
            await shut_down(sockets)
            self._context.close()

        self._uvicorn.shutdown = shutdown  # type: ignore[method-assign]
        self._uvicorn.run([self._socket])


def _application(context: Context) -> FastAPI:
    # FastAPI causes and hides this as it builds a model, but ours are built on first use.
    warnings.simplefilter("ignore", UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="xgr-suite workbench",
        version=__version__,
        # Swagger's page loads its scripts from the internet, so ours draws the reference.
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the schema; `Guard` checks it
        exception_handlers={
            XgrSuiteError: _user_error,
            OSError: _file_error,
            RequestValidationError: _bad_request,
        },
    )
    app.state.context = context
    for subject in (
        files,
        runs,
        results,
        explorations,
        processes,
        agents,
        sheets,
        drafts,
        playground,
    ):
        app.include_router(subject.router, prefix="/api")

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_ASSETS / "index.html")

    @app.get("/assets/report.css", include_in_schema=False)
    def report_style() -> Response:
        return Response(style_sheet(), media_type="text/css")

    @app.get("/assets/report.js", include_in_schema=False)
    def report_script() -> Response:
        return Response(case_script(), media_type="text/javascript")

    app.mount("/assets", StaticFiles(directory=_ASSETS))
    return app


async def _user_error(_: Request, error: XgrSuiteError) -> Response:
    return refusal(_STATUSES.get(type(error), 400), error.message, error.remedy, error.place)


async def _file_error(_: Request, error: OSError) -> Response:
    return refusal(400, f"cannot use the file ({error.strerror})", "Check the path.")


async def _bad_request(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which may be a password."""
    problem = error.errors()[0]
    return refusal(422, problem["msg"], "See /openapi.json.", dotted(tuple(problem["loc"])))
