"""The `daglens` command. Exit status: 0 answered, 1 contradicted, 2 bad input."""

import io
import logging
import os
import signal
import sys
from contextlib import nullcontext, suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from daglens._util import lifetime
from daglens.cli.interrupts import fatal_signals, stop_promptly_on_signals
from daglens.cli.progress import watching
from daglens.errors import DaglensError

BAD_INPUT, INTERNAL_FAULT = 2, 3

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for group in ("data", "effects", "discover", "graphs", "models", "independence", "files", "lab"):
    for command in import_module(f"daglens.cli.commands.{group}").COMMANDS:
        app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"daglens {version('daglens')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """What a causal diagram implies, and whether your data contradicts it.

    GRAPH is a file, or the text itself in quotes: "smoking -> tar -> cancer".
    """


def _handle_signals() -> None:
    if sys.argv[1:2] == ["lab"]:  # a server outlives closed connections, and stops in its own way
        for each in fatal_signals():  # so that uploads are removed
            signal.signal(each, lambda *_: signal.raise_signal(signal.SIGINT))
        return
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `daglens ... | head` ends quietly
    stop_promptly_on_signals()


def main() -> None:
    _handle_signals()
    lifetime.is_one_question = sys.argv[1:2] != ["lab"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("daglens")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        sys.exit(_run())
    except DaglensError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"Cannot finish: {error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory for this.")
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException:  # a library's panic is no Exception
        # Python's own status for a crash is 1, which a script would read as "contradicted".
        log.exception("This is a fault in daglens, not in your input. Please report it.")
        sys.exit(INTERNAL_FAULT)


def _run() -> str | int | None:
    """The exit status, once the output has been written."""
    if sys.stdout is None:
        raise OSError("the standard output is closed")
    try:
        with nullcontext() if sys.argv[1:2] == ["lab"] else watching():
            app(prog_name="daglens")
    except SystemExit as ending:
        cause = ending.__context__
        if ending.code == 1 and isinstance(cause, typer.Abort | OSError):  # Typer's own 1
            raise (cause.__cause__ or cause) from None
        sys.stdout.flush()
        return ending.code
    return 0


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        print(f"Error: {message}", file=sys.stderr, flush=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and change the status
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(BAD_INPUT)
