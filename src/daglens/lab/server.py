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
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvicorn

from daglens import warm_up
from daglens._util.files import open_binary
from daglens.errors import DaglensError
from daglens.lab.app import make_app
from daglens.lab.shelf import Shelf
from daglens.views.plain.convert import plain

# A browser keeps the work by port, so the usual one brings it back.
USUAL_PORT = 8642


def serve(start: dict[str, Any], data: Path | None, port: int | None, browser: bool) -> None:
    """`start` is the diagram to open, as `drawing_api.open_file` gives it, or is empty."""
    start = plain(start)
    named = json.dumps([start, data and str(data.absolute())])
    start["origin"] = hashlib.sha256(named.encode()).hexdigest() if start else None
    if data:
        with open_binary(data):  # anything else that is wrong with it, the page can mend
            pass
    mimetypes.add_type("text/javascript", ".js")  # Windows may be set to another
    with _listening(port) as listener, ExitStack() as folders:
        uploads = _private_folder(folders, None)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = make_app(int(port or 0), token, Shelf(uploads, data), start)
        address = f"http://127.0.0.1:{port}/?token={token}"
        print(address, flush=True)
        threading.Thread(target=warm_up.load, daemon=True).start()  # so that no click waits
        if browser:
            _open_browser(
                address, _private_folder(folders, Path.home()) if _has_snaps() else uploads
            )
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=0
        )
        uvicorn.Server(config).run([listener])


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


def _private_folder(folders: ExitStack, inside: Path | None) -> Path:
    return Path(folders.enter_context(tempfile.TemporaryDirectory(prefix="daglens-", dir=inside)))


def _has_snaps() -> bool:
    """A browser that is installed as a snap has a /tmp of its own, but sees the home folder."""
    return any(
        Path("/snap/bin", name).exists() for name in ("firefox", "chromium", "brave", "opera")
    )


def _open_browser(address: str, folder: Path) -> None:
    """Through a private file, since other users can read a browser's command line."""
    door = folder / "open.html"
    door.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
    threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
