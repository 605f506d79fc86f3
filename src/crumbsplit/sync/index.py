"""The index that sync keeps. It needs no framework: theirs only convert what they are given."""

from collections.abc import AsyncIterable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Generic, TypeVar, Unpack, cast
from weakref import WeakKeyDictionary

from crumbsplit.adapters.inputs import SourceKey
from crumbsplit.adapters.settings import resolve
from crumbsplit.errors import OptionError, check_int, check_type
from crumbsplit.sync.calls import Calls, Queue, on_thread
from crumbsplit.sync.checks import Checker
from crumbsplit.sync.embedding import Model, check_model
from crumbsplit.sync.ledger.database import open_database, require_ledger
from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.report import SyncReport, VerifyReport
from crumbsplit.sync.run import Flags, Run
from crumbsplit.sync.sources import LazySource, Splitter, with_sources
from crumbsplit.sync.store import Store

TheirDocument = TypeVar("TheirDocument")
Target = TypeVar("Target")
TheirSplitter = TypeVar("TheirSplitter")
Name = str | PathLike[str]

# Kept beside the indexes, since one that held a lock could not be pickled or copied.
_QUEUES: WeakKeyDictionary[object, Queue] = WeakKeyDictionary()


class Index(Generic[TheirDocument, Target, TheirSplitter]):
    """With no store, rows are kept in the ledger alone. With no model, they have no vectors."""

    def __init__(
        self,
        ledger: Name,
        embedder: Model | None,
        model: str,
        namespace: str = "default",
        source_key: SourceKey = None,
        batch_size: int = 64,
        concurrency: int = 1,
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
        self._path, self._namespace = Path(ledger).expanduser().absolute(), namespace
        self._embedder, self._model, self._source_key = embedder, model, source_key
        self._batch_size, self._concurrency = batch_size, concurrency

    def sync(
        self,
        documents: Iterable[TheirDocument | LazySource],
        store: Target,
        splitter: TheirSplitter | None = None,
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
        documents: Iterable[TheirDocument | LazySource] | AsyncIterable[TheirDocument | LazySource],
        store: Target,
        splitter: TheirSplitter | None = None,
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
        with self._ledger(Calls(), save=False) as ledger:
            return ledger.sources()

    def _convert_splitter(self, splitter: Any) -> Splitter:
        return splitter or Splitter(resolve({"preset": "retrieval"}))

    def _convert_store(self, store: Any, calls: Calls) -> Store | None:
        return cast(Store | None, store)

    def _sync(
        self,
        documents: Iterable[Any] | AsyncIterable[Any],
        store: Target,
        splitter: TheirSplitter | None,
        flags: Flags,
        calls: Calls,
        removed: Sequence[str] | None = None,
    ) -> SyncReport:
        for flag, value in flags.items():
            if flag not in Flags.__annotations__:
                known = ", ".join(Flags.__annotations__)
                raise TypeError(f"sync has no option {flag!r}. It takes {known}.")
            check_type(flag, value, bool)
        _refuse_corpus_wide(splitter)
        converted = self._convert_splitter(splitter), self._convert_store(store, calls)
        given = with_sources(calls.iterate(documents), self._source_key)
        with self._ledger(calls, save=not flags.get("dry_run")) as ledger:
            run = Run(ledger, self._embedder, *converted, calls, flags)
            return run.sync(given, removed, self._batch_size, self._concurrency)

    def _remove(
        self, sources: Iterable[Name], store: Target, dry_run: bool, calls: Calls
    ) -> SyncReport:
        if isinstance(sources, str):
            raise TypeError("sources must be a list, not one string: put it in a list.")
        names = list(dict.fromkeys(map(str, sources)))
        return self._sync([], store, None, {"dry_run": dry_run}, calls, names)

    def _verify(self, store: Target, calls: Calls) -> VerifyReport:
        if (converted := self._convert_store(store, calls)) is None:
            raise TypeError("verify needs a store.")
        require_ledger(self._path)
        with self._ledger(calls, save=False) as ledger:
            check_model(ledger)
            return Checker(ledger, converted).verify()

    @contextmanager
    def _ledger(self, calls: Calls, *, save: bool) -> Iterator[Ledger]:
        """Waits for this index's earlier runs."""
        queue = _QUEUES.setdefault(self, Queue())
        with queue.turn(calls), open_database(self._path, save=save) as database:
            yield Ledger(database, self._namespace, self._model)


def _refuse_corpus_wide(splitter: object) -> None:
    for option, harmless in (("dedup_scope", "document"), ("drop_boilerplate", False)):
        if (value := getattr(splitter, option, None)) and value != harmless:
            raise OptionError(
                f"With {option}={value!r}, a source's chunks depend on other sources, and an edit "
                "there would lose text. Leave it out: sync embeds a repeated text only once."
            )
