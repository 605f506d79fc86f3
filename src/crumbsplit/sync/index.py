"""The methods of `SyncedIndex`. A binding adds what is particular to its framework."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, Unpack
from weakref import WeakKeyDictionary

from crumbsplit.adapting.functions import describe_splitter
from crumbsplit.adapting.inputs import URL_KEYS, Input
from crumbsplit.checks import check_int, check_type
from crumbsplit.errors import OptionError
from crumbsplit.sync.calls import Calls, Queue, on_thread
from crumbsplit.sync.database import open_database
from crumbsplit.sync.embedding import model_identity
from crumbsplit.sync.lazy import LazySource
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.planner import Splitting
from crumbsplit.sync.report import SyncReport, VerifyReport
from crumbsplit.sync.rows import Row, plain_metadata
from crumbsplit.sync.run import Run
from crumbsplit.sync.sources import SourceKey, required_source, source_of
from crumbsplit.sync.store import Store

Document = TypeVar("Document")
Target = TypeVar("Target")
Splitter = TypeVar("Splitter")
Name = str | PathLike[str]

# Kept beside the indexes, since one that held a lock could not be pickled or copied.
_QUEUES: WeakKeyDictionary[object, Queue] = WeakKeyDictionary()


class Flags(TypedDict, total=False):
    prune: bool
    dry_run: bool
    rewrite: bool
    reload: bool
    force: bool
    show_progress: bool


class Index(ABC, Generic[Document, Target, Splitter]):
    _document_type: type[Any]

    def __init__(
        self,
        ledger: Name,
        model: str,
        namespace: str,
        source_key: SourceKey,
        batch_size: int,
        concurrency: int,
    ) -> None:
        for option, name in (
            ("ledger", fspath(ledger)),
            ("model", model),
            ("namespace", namespace),
        ):
            check_type(option, name, str)
            if not name:
                raise OptionError(f"{option} must not be empty.")
        if ledger == ":memory:":
            raise OptionError("The ledger must outlast a run: give the path of a file.")
        if not (source_key is None or isinstance(source_key, str) or callable(source_key)):
            raise TypeError("source_key must be a metadata key, or a function of a document.")
        check_int("batch_size", batch_size, least=1)
        check_int("concurrency", concurrency, least=1)
        path = Path(ledger).expanduser().absolute()
        self._run = partial(Run, path, namespace, model, batch_size, concurrency=concurrency)
        self._model, self._source_key = model, source_key

    def sync(
        self,
        documents: Iterable[Document | LazySource],
        store: Target,
        splitter: Splitter | None = None,
        **flags: Unpack[Flags],
    ) -> SyncReport:
        """Make the store's rows for these documents' sources equal to a fresh split of them.

        Args:
            splitter: By default, ours with the retrieval preset.
            prune: Also remove the namespace's other sources.
            force: Prune even if under half as many sources would have rows, and empty a lazy
                source that gives no text.
            dry_run: Give the report, and change nothing.
            rewrite: Write every row of the namespace again, from the saved vectors.
            reload: Load every lazy source, as after a change of converter.
            show_progress: Draw progress bars on standard error.
        """
        return self._sync(documents, store, splitter, flags, Calls())

    async def async_sync(
        self,
        documents: Iterable[Document | LazySource] | AsyncIterable[Document | LazySource],
        store: Target,
        splitter: Splitter | None = None,
        **flags: Unpack[Flags],
    ) -> SyncReport:
        """`sync`, through the async methods of the model and the store."""
        return await on_thread(partial(self._sync, documents, store, splitter, flags))

    def remove(
        self, sources: Iterable[Name], store: Target, *, dry_run: bool = False
    ) -> SyncReport:
        """Delete these sources' rows. A source that has none is passed over."""
        return self._remove(sources, store, dry_run, Calls())

    async def async_remove(
        self, sources: Iterable[Name], store: Target, *, dry_run: bool = False
    ) -> SyncReport:
        """`remove`, through the async methods of the store."""
        return await on_thread(partial(self._remove, sources, store, dry_run))

    def verify(self, store: Target) -> VerifyReport:
        """Read every row back from the store, and change nothing."""
        return self._verify(store, Calls())

    async def async_verify(self, store: Target) -> VerifyReport:
        """`verify`, through the async methods of the store."""
        return await on_thread(partial(self._verify, store))

    def sources(self) -> list[str]:
        """The sources that have rows in this namespace, in order of their names."""
        path, namespace, model, _ = self._run.args
        with self._queue.turn(Calls()), open_database(path, save=False) as database:
            return Ledger(database, namespace, model).sources()

    def _sync(
        self,
        documents: Iterable[Any] | AsyncIterable[Any],
        store: Target,
        splitter: Splitter | None,
        flags: Flags,
        calls: Calls,
    ) -> SyncReport:
        for flag, value in flags.items():
            if flag not in Flags.__annotations__:
                known = ", ".join(Flags.__annotations__)
                raise TypeError(f"sync has no option {flag!r}. It takes {known}.")
            check_type(flag, value, bool)
        splitter = self._default_splitter() if splitter is None else splitter
        self._check_splitter(splitter)
        _refuse_corpus_wide(splitter)

        def split(source: str, documents: list[Document]) -> list[Row]:
            calls.stop_if_cancelled()
            return self._split(splitter, source, documents)

        with self._turn(store, calls) as run:
            settings = describe_splitter(splitter, self._settings_of(splitter))
            splitting = Splitting(settings, self._content, partial(self._load, calls), split)
            given = self._with_sources(calls.iterate(documents))
            return run(given, splitting, identity=model_identity(self._model_object), **flags)()

    def _remove(
        self, sources: Iterable[Name], store: Target, dry_run: bool, calls: Calls
    ) -> SyncReport:
        if isinstance(sources, str):
            raise TypeError("sources must be a list, not one string: put it in a list.")
        names = list(dict.fromkeys(map(str, sources)))
        with self._turn(store, calls) as run:
            return run(removed=names, dry_run=dry_run)()

    def _verify(self, store: Target, calls: Calls) -> VerifyReport:
        with self._turn(store, calls) as run:
            return run().verify()

    @property
    def _queue(self) -> Queue:
        return _QUEUES.setdefault(self, Queue())

    @contextmanager
    def _turn(self, store: Target, calls: Calls) -> Iterator[Callable[..., Run]]:
        with self._queue.turn(calls):
            yield partial(self._run, self._bind(store, calls), partial(self._embed, calls))

    def _with_sources(self, documents: Iterable[Any]) -> Iterator[tuple[str, Any]]:
        for number, document in enumerate(documents, start=1):
            source = required_source(document, self._source_key, number)
            if isinstance(document, LazySource):
                # Its rows must show their source under the key that the user's filters read.
                named = {self._source_key: source} if isinstance(self._source_key, str) else {}
                metadata = plain_metadata(source, {**named, **(document.metadata or {})})
                yield source, replace(document, metadata=metadata)
            else:
                yield source, _with_metadata(document, source, document.metadata)

    def _load(self, calls: Calls, lazy: LazySource) -> list[Document]:
        calls.stop_if_cancelled()
        loaded = calls.result(lazy.load(lazy.source))
        if isinstance(loaded, str):
            loaded = self._document(loaded)
        is_many = isinstance(loaded, Iterable | AsyncIterable) and not (
            hasattr(loaded, "metadata") or isinstance(loaded, bytes | dict)
        )
        documents = []
        for one in calls.iterate(loaded) if is_many else [loaded]:
            if not isinstance(one, self._document_type):
                raise TypeError(
                    f"Loading must give Markdown as a str, or Documents, and gave {one!r:.60}."
                )
            metadata = {**one.metadata, **_naming(one, lazy.source), **(lazy.metadata or {})}
            documents.append(_with_metadata(one, lazy.source, metadata))
            self._keep_from_model(documents[-1], list(lazy.metadata or ()))
        return documents

    def _keep_from_model(self, document: Document, keys: list[str]) -> None:
        """For a framework that embeds metadata with the text."""

    @property
    @abstractmethod
    def _model_object(self) -> object: ...

    @abstractmethod
    def _document(self, text: str) -> Document: ...

    @abstractmethod
    def _content(self, document: Document) -> object:
        """All that a document's rows are made from, as JSON. That is never its random id."""

    @abstractmethod
    def _check_splitter(self, splitter: object) -> None: ...

    @abstractmethod
    def _settings_of(self, splitter: Splitter) -> dict[str, Any] | None:
        """All that decides its chunks, if it is our own splitter and no subclass."""

    @abstractmethod
    def _default_splitter(self) -> Splitter: ...

    @abstractmethod
    def _split(self, splitter: Splitter, source: str, documents: list[Document]) -> list[Row]:
        """The rows of one source. The documents are copies."""

    @abstractmethod
    def _embed(self, calls: Calls, texts: list[str]) -> Sequence[Sequence[float]]: ...

    @abstractmethod
    def _bind(self, store: Target, calls: Calls) -> Store: ...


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


def _refuse_corpus_wide(splitter: object) -> None:
    for option, harmless in (("dedup_scope", "document"), ("drop_boilerplate", False)):
        if (value := getattr(splitter, option, None)) and value != harmless:
            raise OptionError(
                f"With {option}={value!r}, a source's chunks depend on other sources, and an edit "
                "there would lose text. Leave it out: sync embeds a repeated text only once."
            )
