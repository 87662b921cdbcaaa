"""Starts the lab on this machine."""

import hashlib
import json
import mimetypes
import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Any

import uvicorn

import daglens as dl
from daglens.errors import DaglensError
from daglens.kernels.engine import compile_in_background
from daglens.lab.app import make_app
from daglens.lab.checking_api import Workbench
from daglens.lab.drawing_api import opened
from daglens.views.plain.convert import plain

# A browser keeps the work by port, so the usual one brings it back.
USUAL_PORT = 8642


def serve(found: Any, data: Path | None, port: int | None, browser: bool) -> None:
    """`found` is a graph or a model to start from, or None."""
    start = {} if found is None else plain(opened(found))
    start["origin"] = hashlib.sha256(json.dumps(start).encode()).hexdigest() if start else None
    bench = Workbench(data, data.name if data else "")
    if data:
        bench.columns({})
    mimetypes.add_type("text/javascript", ".js")  # Windows may be set to another
    with _listening(port) as listener, tempfile.TemporaryDirectory(prefix="daglens-") as folder:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = make_app(int(port or 0), token, Path(folder), bench, start)
        address = f"http://127.0.0.1:{port}/?token={token}"
        print(address, flush=True)
        compile_in_background(_every_kind_of_question)
        if browser:
            _open_browser(address, Path(folder))
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=0
        )
        uvicorn.Server(config).run([listener])


def _every_kind_of_question() -> None:
    """So that no click has to wait for the compiler."""
    graph = dl.parse_graph("a -> b -> c <- d -> a; b -> e").representative
    dl.explain(graph, "a", "c", "e"), dl.implications(graph), dl.check_adjustment(graph, "a", "c")
    list(dl.separators(graph, "a", "c")), list(dl.adjustment_sets(graph, "a", "c"))
    model = dl.random_model(graph, "binary", seed=0)
    dl.marginals(dl.fit(graph, rows := dl.sample(model, 500, seed=0)))
    dl.repairs(graph.replace(edges=graph.edges[1:]), rows), dl.discover(rows)


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        cause = os.strerror(error.errno or 0)
        raise DaglensError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from None


def _open_browser(address: str, folder: Path) -> None:
    """Through a private file, since other users can read a browser's command line."""
    door = folder / "open.html"
    door.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
    threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
