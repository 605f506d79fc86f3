"""Messages on standard error. File names and document text are never markup or escapes."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

import typer

_CONTROL = re.compile(
    "[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def report(message: str) -> None:
    typer.echo(message, err=True)


def report_error(message: str) -> None:
    report(typer.style("error: ", "red", bold=True) + printable(message))


def report_skipped(files: Collection[str]) -> None:
    if files:
        suffixes = Counter(file.rpartition(".")[2].lower() for file in sorted(files))
        kinds = ", ".join(f"{count:,} .{suffix}" for suffix, count in suffixes.most_common())
        report(
            f"Skipped {len(files):,} file(s) that are not Markdown: {kinds}. "
            "To convert them, see crumbsplit's guide, docs/guide.md."
        )


@contextmanager
def progress_bar(total: int, is_wanted: bool) -> Iterator[Callable[[], None]]:
    """Gives the function that advances it. Rich is slow to import, so only a terminal pays."""
    if not (is_wanted and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task("Splitting", total=total))


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = typer.style(f"{record.levelname.lower()}: ", "yellow")
        report(label + printable(record.getMessage()))


def show_warnings() -> None:
    logging.getLogger("crumbsplit").addHandler(_Handler())
