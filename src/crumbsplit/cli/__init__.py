"""The `crumbsplit` command."""

import os
import signal
import sys

import typer

from crumbsplit import __version__
from crumbsplit.cli.dedup import dedup
from crumbsplit.cli.evaluate import evaluate
from crumbsplit.cli.flags import expand_paths
from crumbsplit.cli.split import split
from crumbsplit.cli.terminal import report_error, show_warnings
from crumbsplit.cli.view import view
from crumbsplit.errors import CrumbsplitError, OptionError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(split)
app.command()(dedup)
app.command()(view)
app.command("eval")(evaluate)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"crumbsplit {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Cut Markdown into chunks for retrieval."""


def main() -> None:
    show_warnings()
    # As an exception, so that temporary files are removed and workers stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        arguments = expand_paths(sys.argv[1:]) if os.name == "nt" else None
        app(arguments, windows_expand_args=False)
    except (CrumbsplitError, ImportError) as error:
        report_error(str(error))
        sys.exit(2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        report_error(f"{error.filename or 'output'}: {error.strerror or error}")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python retries the flush on its way out
        sys.exit(1)
    except Exception as error:
        report_error(f"failed with {type(error).__name__}: {error}")
        sys.exit(1)
