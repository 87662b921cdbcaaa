"""Failures as replies that the page can show."""

import logging
import os
from pathlib import Path
from typing import Any

from daglens.errors import DaglensError


def failure(error: Exception, path: Path | None = None, name: str = "") -> dict[str, Any]:
    """`path` is where an upload is kept, and `name` what its owner calls it."""
    if not isinstance(error, DaglensError):
        logging.getLogger("daglens").error("The lab could not answer a request.", exc_info=error)
        return {"error": "This is a fault in daglens, not in your input. The terminal has details."}
    message = str(error).replace(os.fspath(path), name) if path else str(error)
    return {"error": message, "cycle": getattr(error, "cycle", None)}
