"""A source that is loaded only when it has changed."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

from crumbsplit.checks import check_type
from crumbsplit.errors import OptionError

Version = str | bytes | int | float | date | None
File = TypeVar("File", bound=str | PathLike[str])


@dataclass(frozen=True, slots=True)
class LazySource:
    """Stands among the documents of a sync for a file or a page that is costly to load.

    Args:
        source: Its name, such as a URL.
        version: What changes whenever its content does, such as an ETag. `None` always loads.
        load: A function from the name to Markdown, or to the framework's documents.
        metadata: Goes on each of its rows.
    """

    source: str
    version: Version
    load: Callable[[str], Any]
    _: KW_ONLY
    metadata: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        check_type("source", self.source, str)
        if not self.source:
            raise OptionError("source must not be empty.")
        if not isinstance(self.version, Version):
            kind = type(self.version).__name__
            raise TypeError(f"version must be a string, a number, a date or None, not {kind}.")
        _check_function("load", self.load)
        if not isinstance(self.metadata, Mapping | None):
            raise TypeError(f"metadata must be a dict, not {type(self.metadata).__name__}.")

    @staticmethod
    def file(
        path: File, convert: Callable[[File], Any], *, metadata: Mapping[str, Any] | None = None
    ) -> "LazySource":
        """`convert(path)` loads it. Its version is a hash of its bytes, which each sync takes."""
        _check_function("convert", convert)
        name: str | PathLike[str] = path
        return _File(fspath(name), None, lambda _: convert(path), metadata=metadata)

    def _current_version(self) -> str | None:
        """An empty version, as from a missing header, says nothing."""
        is_nan = self.version != self.version
        return None if is_nan or self.version in (None, "", b"") else repr(self.version)


class _File(LazySource):
    def _current_version(self) -> str:
        with Path(self.source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _check_function(name: str, value: object) -> None:
    if not callable(value):
        raise TypeError(
            f"{name} must be a function, which sync calls when needed, not {type(value).__name__}."
        )
