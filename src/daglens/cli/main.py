"""The `daglens` command. Exit status: 0 answered, 1 contradicted, 2 bad input."""

import io
import logging
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from daglens.cli.interrupts import stop_promptly_on_interrupt
from daglens.errors import DaglensError

BAD_INPUT, INTERNAL_FAULT = 2, 3

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for group in ("data", "discover", "graphs", "models", "independence", "files", "lab"):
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
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uploads are removed
        return
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `daglens ... | head` ends quietly
    stop_promptly_on_interrupt()


def main() -> None:
    _handle_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("daglens")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="daglens")
    except DaglensError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        # Python's own status for a crash is 1, which a script would read as "contradicted".
        log.exception("This is a fault in daglens, not in your input. Please report it.")
        sys.exit(INTERNAL_FAULT)
