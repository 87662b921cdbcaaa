"""Makes Ctrl-C prompt, even while a library is busy in compiled code."""

import os
import signal
import socket
import sys
import threading
import time
from typing import Any

from daglens._util.files import remove_drafts

INTERRUPTED = 130
_GRACE = 0.4  # seconds in which the command may still stop in the ordinary way


def stop_promptly_on_interrupt() -> None:
    """Python's own handler waits for the main thread, but the wake-up socket is written at once."""
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach())

    def watch() -> None:
        while heard.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_GRACE)
        remove_drafts()
        os._exit(INTERRUPTED)

    def ignore_interrupts(unraisable: Any) -> None:
        if unraisable.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(unraisable)

    sys.unraisablehook = ignore_interrupts
    threading.Thread(target=watch, daemon=True).start()
