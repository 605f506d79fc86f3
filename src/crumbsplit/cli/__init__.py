"""The `crumbsplit` command."""

import gc
import os
import signal
import sys
from importlib import import_module

import typer

from crumbsplit import __version__
from crumbsplit.cli.flags import expand_paths, with_verbose_flag
from crumbsplit.cli.output import report_error, show_warnings
from crumbsplit.errors import CrumbsplitError, OptionError

# Each command's module and function.
_COMMANDS = {
    "search": ("search", "search"),
    "read": ("search", "read"),
    "mcp": ("search", "mcp"),
    "split": ("split", "split"),
    "dedup": ("dedup", "dedup"),
    "view": ("split", "view"),
    "eval": ("evaluate", "evaluate"),
    "status": ("status", "status"),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"crumbsplit {__version__}")
        raise typer.Exit


def _about(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Cut Markdown into chunks for retrieval, and search it."""


def _app(arguments: list[str]) -> typer.Typer:
    """Only the command that is asked for is imported, which keeps the start quick."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_about)
    for name in [name for name in _COMMANDS if [name] == arguments[:1]] or _COMMANDS:
        module, function = _COMMANDS[name]
        command = getattr(import_module(f"{__name__}.{module}"), function)
        app.command(name)(with_verbose_flag(command))
    return app


def main() -> None:
    gc.set_threshold(50_000)  # imports and splitting make many objects, and few cycles
    show_warnings()
    # As an exception, so that temporary files are removed and workers stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        arguments = expand_paths(sys.argv[1:]) if os.name == "nt" else sys.argv[1:]
        _app(arguments)(arguments, windows_expand_args=False)
    except (CrumbsplitError, ImportError) as error:
        report_error(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        report_error(f"{error.filename or 'output'}: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python retries the flush on its way out
        sys.exit(1)
    except Exception as error:
        report_error(f"failed with {type(error).__name__}: {error} (-v prints the traceback)")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python's last collection walks all that was imported
