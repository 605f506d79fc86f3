"""Output that is either complete or not there."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import typer

from crumbsplit.errors import CrumbsplitError, OptionError


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a temporary file that replaces `path` once it is whole."""
    if path is None or str(path) == "-":
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit from None
        return
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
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


def refuse_to_overwrite(output: Path | None, inputs: Iterable[str]) -> None:
    if output and output.is_file():
        for source in map(Path, inputs):
            if source.is_file() and source.samefile(output):
                raise OptionError(f"{output} is also an input: write to another file.")
