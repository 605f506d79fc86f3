"""What a sync is given: documents, sources that are loaded on demand, and a splitter for both."""

import hashlib
import re
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from crumbsplit.adapters.digests import all_settings, describe_splitter
from crumbsplit.adapters.inputs import SYNC_SOURCE_KEYS, URL_KEYS, Input, SourceKey, source_of
from crumbsplit.adapters.settings import Settings
from crumbsplit.adapters.splitting import PlacedChunks, split_inputs
from crumbsplit.errors import OptionError, check_type
from crumbsplit.sync.calls import Calls
from crumbsplit.sync.report import SyncError
from crumbsplit.sync.rows import Row, plain_metadata

Version = str | bytes | int | float | date | None
File = TypeVar("File", bound=str | PathLike[str])
RowsAndChunks = tuple[list[Row], list[PlacedChunks]]  # only our own splitters give the chunks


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

    _is_costly: ClassVar[bool] = True  # so that each load is saved at once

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


def _required_source(document: Any, key: SourceKey, number: int) -> str:
    if not hasattr(document, "metadata"):
        raise TypeError(
            f"documents must be an iterable of Documents, and gave a {type(document).__name__}."
        )
    source = document.source if isinstance(document, LazySource) else source_of(document, key)
    if source is None:
        fix = (
            f"put one of {', '.join(SYNC_SOURCE_KEYS)} in its metadata, or give source_key"
            if key is None
            else f"source_key={key!r} must give one for every document"
        )
        raise SyncError(
            f"Document {number} has no source: {fix}. Its metadata has {list(document.metadata)}."
        )
    try:
        source.encode()
    except UnicodeEncodeError as error:
        raise SyncError(f"The source {source!r} is not valid Unicode: rename it.") from error
    return source


@dataclass
class PlainDocument:
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)


class Splitter:
    """Makes rows of plain `PlainDocument`s. Each framework has a subclass for its own documents."""

    first_page = 1  # what loaders put in `page` for the first page of a file
    settings: Settings | None = None  # None unless our own code cuts the text

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.description = describe_splitter(self, all_settings(settings))

    def document(self, loaded: object) -> Any:
        """What a load function gave, as a document. None if it is not one."""
        return PlainDocument(loaded) if isinstance(loaded, str) else None

    def text(self, document: Any) -> str:
        return str(document.text)

    def content(self, document: Any) -> object:
        """All that a document's rows are made from, as JSON. That is never its random id."""
        return document.text, document.metadata

    def split(self, source: str, documents: list[Any], unembedded: list[str]) -> RowsAndChunks:
        """The documents are copies. The metadata keys in `unembedded` must not reach the model."""
        assert self.settings
        inputs = [Input(document.text, document.metadata) for document in documents]
        placed: list[PlacedChunks] = []
        outputs_by_input = split_inputs(inputs, self.settings, self.first_page, placed)
        rows = [
            Row(output.text, output.text, {"metadata": {**item.metadata, **output.metadata}})
            for item, outputs in zip(inputs, outputs_by_input, strict=True)
            for output in outputs
        ]
        return rows, placed


def with_sources(documents: Iterable[Any], key: SourceKey) -> Iterator[tuple[str, Any]]:
    """Each document's source, and a copy of it whose metadata is as a store will get it."""
    for number, document in enumerate(documents, start=1):
        source = _required_source(document, key, number)
        if isinstance(document, LazySource):
            # Its rows must show their source under the key that the user's filters read.
            named = {key: source} if isinstance(key, str) else {}
            metadata = plain_metadata(source, {**named, **(document.metadata or {})})
            yield source, replace(document, metadata=metadata)
        else:
            yield source, _with_metadata(document, source, document.metadata)


def load(lazy: LazySource, splitter: Splitter, calls: Calls) -> list[Any]:
    loaded = calls.result(lazy.load(lazy.source))
    is_many = isinstance(loaded, Iterable | AsyncIterable) and not (
        hasattr(loaded, "metadata") or isinstance(loaded, str | bytes | dict)
    )
    documents = []
    for given in calls.iterate(loaded) if is_many else [loaded]:
        one = None if is_many and isinstance(given, str) else splitter.document(given)
        if one is None:
            raise TypeError(
                f"Loading must give Markdown as a str, or Documents, and gave {given!r:.60}."
            )
        metadata = {**one.metadata, **_naming(one, lazy.source), **(lazy.metadata or {})}
        documents.append(_with_metadata(one, lazy.source, metadata))
    return documents


def _naming(document: Any, source: str) -> dict[str, str]:
    """The keys that must name a lazy source, where its loader named its own copy of the file."""
    metadata, path = document.metadata, source.partition("?")[0] if "://" in source else source
    names = {"file_path": source, "file_name": re.split(r"[/\\]", path)[-1]}
    names = {key: name for key, name in names.items() if key in metadata}
    names |= {key: source for key in URL_KEYS if str(metadata.get(key)).startswith("file:")}
    is_path = re.search(r"[/\\]", str(metadata.get("source")))  # or it is a label or a page
    if is_path or source_of(document, None) != source:
        names["source"] = source
        page = Input("", metadata).page
        if page is not None and page == metadata.get("source"):
            names["page_label"] = str(page)  # PyMuPDFReader keeps the page under "source"
    return names


def _with_metadata(document: Any, source: str, metadata: dict[str, Any]) -> Any:
    plain = copy(document)
    plain.metadata = plain_metadata(source, metadata)
    return plain
