"""The methods of `SyncedIndex`. A binding adds what is particular to its framework."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, Unpack
from weakref import WeakKeyDictionary

from crumbsplit.checks import check_int, check_type
from crumbsplit.errors import OptionError
from crumbsplit.sync.calls import Calls, Queue, on_thread
from crumbsplit.sync.report import SyncReport, VerifyReport
from crumbsplit.sync.rows import Row, plain_metadata
from crumbsplit.sync.run import Run
from crumbsplit.sync.sources import SourceKey, required_source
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
    force: bool
    show_progress: bool


class Index(ABC, Generic[Document, Target, Splitter]):
    def __init__(
        self, ledger: Name, model: str, namespace: str, source_key: SourceKey, batch_size: int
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
        self._run = partial(Run, Path(ledger).expanduser().absolute(), namespace, model, batch_size)
        self._model, self._source_key = model, source_key

    def sync(
        self,
        documents: Iterable[Document],
        store: Target,
        splitter: Splitter | None = None,
        **flags: Unpack[Flags],
    ) -> SyncReport:
        """Make the store's rows for these documents' sources equal to a fresh split of them.

        Args:
            splitter: By default, ours with the retrieval preset.
            prune: Also remove the namespace's other sources.
            force: Prune even if under half as many sources would have rows.
            dry_run: Give the report, and change nothing.
            rewrite: Write every row of the namespace again, from the saved vectors.
            show_progress: Draw progress bars on standard error.
        """
        return self._sync(documents, store, splitter, flags, Calls())

    async def async_sync(
        self,
        documents: Iterable[Document] | AsyncIterable[Document],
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

    def _sync(
        self,
        documents: Iterable[Document] | AsyncIterable[Document],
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
        _refuse_corpus_wide(splitter)

        def split(source: str, documents: list[Document]) -> list[Row]:
            calls.stop_if_cancelled()
            return self._split(splitter, source, documents)

        with self._turn(store, calls) as run:
            return run(self._with_sources(calls.iterate(documents)), split, **flags)()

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

    @contextmanager
    def _turn(self, store: Target, calls: Calls) -> Iterator[Callable[..., Run]]:
        with _QUEUES.setdefault(self, Queue()).turn(calls):
            yield partial(self._run, self._bind(store, calls), partial(self._embed, calls))

    def _with_sources(self, documents: Iterable[Any]) -> Iterator[tuple[str, Any]]:
        for number, document in enumerate(documents, start=1):
            source = required_source(document, self._source_key, number)
            plain = copy(document)
            plain.metadata = plain_metadata(source, document.metadata)
            yield source, plain

    @abstractmethod
    def _default_splitter(self) -> Splitter: ...

    @abstractmethod
    def _split(self, splitter: Splitter, source: str, documents: list[Document]) -> list[Row]:
        """The rows of one source. The documents are copies."""

    @abstractmethod
    def _embed(self, calls: Calls, texts: list[str]) -> Sequence[Sequence[float]]: ...

    @abstractmethod
    def _bind(self, store: Target, calls: Calls) -> Store: ...


def _refuse_corpus_wide(splitter: object) -> None:
    for option, harmless in (("dedup_scope", "document"), ("drop_boilerplate", False)):
        if (value := getattr(splitter, option, None)) and value != harmless:
            raise OptionError(
                f"With {option}={value!r}, a source's chunks depend on other sources, and an edit "
                "there would lose text. Leave it out: sync embeds a repeated text only once."
            )
