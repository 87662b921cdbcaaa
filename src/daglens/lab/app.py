"""The lab's routes, and the guard in front of them.

Bad input is answered with status 200 and an `error`, since typing is full of it. A request that the
page would never send gets a 4xx.
"""

import inspect
import json
import re
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from daglens.errors import LimitError
from daglens.formats.graphs.files import FORMATS
from daglens.lab import asking_api, drawing_api
from daglens.lab.checking_api import Workbench
from daglens.lab.replies import failure
from daglens.lab.simulator import api as simulating_api
from daglens.lab.simulator.presets import PRESETS
from daglens.views.plain.convert import plain

MAX_UPLOAD_BYTES = 1 << 30
MAX_REQUEST_BYTES = 16 << 20
_PAGE = Path(__file__).parent / "page"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Lets in only this machine's own page. The page's static files hold nothing private."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app, self.token = app, token.encode()
        self.hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            refusal = self._refusal(Request(scope))
            answer = PlainTextResponse(refusal, 403) if refusal else self.app
            await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host")
        if (
            host not in self.hosts
            or request.headers.get("origin", f"http://{host}") != f"http://{host}"
        ):
            return "The lab answers only its own page, at 127.0.0.1."
        offered = request.headers.get("x-token") or request.query_params.get("token", "")
        if request.scope["path"].startswith("/page/") or secrets.compare_digest(
            offered.encode(), self.token
        ):
            return None
        return "Open the whole address that `daglens lab` printed, with its token."


def make_app(
    port: int, token: str, folder: Path, bench: Workbench, start: dict[str, Any]
) -> Starlette:
    """Uploads are kept in `folder`. `start` is the diagram that the command was given, if any."""
    calls: dict[str, Callable[..., dict[str, Any]]] = {
        "start": lambda: {
            **start,
            "table": bench.name,
            "formats": list(FORMATS),
            "presets": PRESETS,
            "limit": MAX_UPLOAD_BYTES,
        },
        "describe": drawing_api.describe,
        "parse": drawing_api.parse,
        "tidy": drawing_api.tidy,
        "export": drawing_api.export,
        "paths": asking_api.paths,
        "panel": asking_api.panel,
        "simulate": simulating_api.simulate,
        "model": simulating_api.model_for,
        "witness": simulating_api.witness_for,
        "columns": bench.columns,
        "check": bench.check,
        "discover": bench.discover,
        "progress": bench.progress,
        "cancel": bench.cancel,
        "report": bench.report,
    }

    async def call(request: Request) -> Response:
        body = bytearray()
        try:
            await _receive(request, body.extend, MAX_REQUEST_BYTES)
            function, arguments = calls[request.path_params["name"]], json.loads(body)
            inspect.signature(function).bind(**arguments)
        except LimitError as error:
            return JSONResponse(failure(error), 413)
        except (KeyError, TypeError, ValueError, RecursionError, ClientDisconnect):
            return JSONResponse({"error": "The lab has no such request."}, 400)
        return await _answer(lambda: function(**arguments), bench.path, bench.name)

    async def upload(request: Request) -> Response:
        """The name is only shown, and tells the format by its ending."""
        name = request.query_params.get("name", "upload")[-200:]
        ending = re.search(r"(\.[A-Za-z0-9]{1,8})?(\.gz)?\Z", name)
        with tempfile.NamedTemporaryFile(
            suffix=ending[0] if ending else "", dir=folder, delete=False
        ) as file:
            path = Path(file.name)
            try:
                await _receive(request, file.write, MAX_UPLOAD_BYTES)
            except (LimitError, ClientDisconnect) as error:
                path.unlink()
                return JSONResponse({"error": str(error)}, 413)

        def take() -> dict[str, Any]:
            obsolete: Path | None = path
            try:
                if request.path_params["kind"] != "table":
                    return drawing_api.open_file(path)
                found = Workbench(path, name).columns({})
                obsolete, bench.path, bench.name = bench.path, path, name
                return found
            finally:
                if obsolete and obsolete.parent == folder:
                    obsolete.unlink(missing_ok=True)

        return await _answer(take, path, name)

    routes = [
        Route("/", lambda _: FileResponse(_PAGE / "index.html")),
        Route("/api/{name}", call, methods=["POST"]),
        Route("/upload/{kind}", upload, methods=["POST"]),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, port, token)])


async def _receive(request: Request, keep: Callable[[bytes], object], limit: int) -> None:
    too_large = LimitError(f"This is larger than the limit of {limit >> 20:,} MB for the page.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limit:
            raise too_large
        keep(chunk)


async def _answer(work: Callable[[], dict[str, Any]], path: Path | None, name: str) -> Response:
    def reply() -> Response:
        try:
            return JSONResponse(plain(work()))
        except Exception as error:
            return JSONResponse(failure(error, path, name))

    return await run_in_threadpool(reply)
