"""What the command writes.

Names and document text never act on the terminal. An output file is either whole or not there.
"""

import logging
import os
import re
import shutil
import signal
import sys
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import typer

from crumbsplit.errors import CrumbsplitError, OptionError

_NAMED = 5
_CONTROL = re.compile(
    "[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def report(message: str) -> None:
    typer.echo(message, err=True)


def report_error(message: str) -> None:
    report(typer.style("error: ", "red", bold=True) + printable(message))


def report_skipped(
    files: Collection[str], fix: str = "To convert them, see docs/guide.md."
) -> None:
    if files:
        suffixes = Counter(file.rpartition(".")[2].lower() for file in sorted(files))
        kinds = ", ".join(f"{count:,} .{suffix}" for suffix, count in suffixes.most_common())
        names = ", ".join(printable(Path(file).name) for file in sorted(files)[:_NAMED])
        names += " and others" * (len(files) > _NAMED)
        report(f"Skipped {len(files):,} file(s) that are not Markdown: {kinds} ({names}). {fix}")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = typer.style(f"{record.levelname.lower()}: ", "yellow")
        report(label + printable(record.getMessage()))


def show_warnings() -> None:
    logging.getLogger("crumbsplit").addHandler(_Handler())


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """A stream as it is, or a temporary file that replaces `path` once it is whole."""
    descriptor = _descriptor(path)
    if path is None or descriptor == 1:
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit from None
        return
    if descriptor is not None or (path.exists() and not path.is_file()):
        with path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
            yield file
        return
    _clean_up_on_hangup()
    target = path.resolve()
    temporary = target.with_name(f".crumbsplit-{uuid.uuid4().hex}.tmp")
    try:
        temporary.touch()
    except OSError as error:
        raise CrumbsplitError(f"{path}: cannot be written: {error.strerror}") from error
    try:
        with temporary.open("wb", buffering=1 << 20) as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _clean_up_on_hangup() -> None:
    """A closed terminal ends the run as SIGTERM does, unless `nohup` said to ignore it."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))


def refuse_to_overwrite(output: Path | None, inputs: Iterable[str]) -> None:
    if overwrites(output, inputs):
        raise OptionError(f"{output} is also an input: write to another file.")


def overwrites(output: Path | None, inputs: Iterable[str]) -> bool:
    if output is None or str(output) == "-" or not output.is_file():
        return False
    return _identity(str(output)) in (_identity(0 if name == "-" else name) for name in inputs)


def refuse_one_file_for_both(output: Path | None, stats: Path | None) -> None:
    """Streams and devices can be shared, but a file that is replaced would lose one of the two."""
    files = [path for path in (output, stats) if path and _descriptor(path) is None]
    if stats and any(path.is_file() or not path.exists() for path in files):
        one, other = (_identity(_descriptor(path) or str(path)) for path in (output, stats))
        if one == other:
            raise OptionError(f"{stats} is also the output: give --stats another file.")


def _descriptor(path: Path | None) -> int | None:
    """The open file that a path such as /dev/stdout names. The shell may be appending to it."""
    if path is None or str(path) == "-":
        return 1
    with suppress(FileNotFoundError):
        path.stat()  # raises on a loop of links
        while path.is_symlink() and path.parent.resolve() != Path("/dev/fd").resolve():
            path = path.parent / path.readlink()
        if path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
    return None


def _identity(file: str | int) -> object:
    """A file that does not exist has no inode number, nor has any on some file systems."""
    with suppress(OSError):
        status = os.stat(file)  # noqa: PTH116 - it may be a descriptor
        if status.st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(file)) if isinstance(file, str) else file
