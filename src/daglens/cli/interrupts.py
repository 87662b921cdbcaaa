"""Ends a command promptly on a signal, even inside compiled code, and leaves no file behind."""

import os
import signal
import socket
import sys
import threading
import time
from typing import Any, NoReturn

from daglens._util.files import remove_drafts

_GRACE = 0.4  # seconds in which the command may still stop in the ordinary way
_FATAL = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGXCPU")


def fatal_signals() -> list[signal.Signals]:
    """Beside Ctrl-C. One that is ignored, as under nohup, stays so."""
    known = (getattr(signal, name) for name in _FATAL if hasattr(signal, name))
    return [each for each in known if signal.getsignal(each) == signal.SIG_DFL]


def stop_promptly_on_signals() -> None:
    """Python's own handler waits for the main thread, but the wake-up socket is written at once."""
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach())
    fatal = fatal_signals()

    def stop(number: int, _frame: Any = None) -> NoReturn:
        remove_drafts()
        os._exit(128 + number)

    def watch() -> None:
        while (number := heard.recv(1)[0]) not in (signal.SIGINT, *fatal):
            pass
        time.sleep(_GRACE)
        stop(number)

    def ignore_interrupts(unraisable: Any) -> None:
        if unraisable.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(unraisable)

    for each in fatal:
        signal.signal(each, stop)
    sys.unraisablehook = ignore_interrupts
    threading.Thread(target=watch, daemon=True).start()


def keep_ctrl_c_from_polars() -> None:
    """Polars takes the signal when it is imported, and its threads then print a panic."""
    import polars  # noqa: F401

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
