"""Call the model, one batch or several at a time, and save every batch that it returns."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from contextvars import copy_context
from itertools import islice
from typing import NamedTuple, cast

from crumbsplit.progress import Advance
from crumbsplit.sync.calls import Calls
from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.report import SyncError, named, noted
from crumbsplit.sync.rows import check_vectors

Vectors = Sequence[Sequence[float]]
Embed = Callable[[list[str]], Vectors]
Batch = list[tuple[str, str]]  # texts, each after its source
Embedded = tuple[Sequence[str], Vectors]

_MODEL_NAMES = ("model", "model_name", "model_id", "model_path", "deployment", "azure_deployment")
_TOLERANCE = 0.15  # of a vector's length: a cosine of 0.99, which allows for another machine


class Model(NamedTuple):
    """A user's model object, with the names of its methods that embed a list of texts."""

    instance: object
    method: str
    async_method: str

    def embed(self, calls: Calls, texts: list[str]) -> Vectors:
        pair = getattr(self.instance, self.method), getattr(self.instance, self.async_method)
        return cast(Vectors, calls.read(pair, texts))


def check_model(ledger: Ledger) -> None:
    model, _ = ledger.bound_to() or (ledger.model, "")
    if model != ledger.model:
        raise SyncError(
            f"The namespace {ledger.namespace!r} holds vectors of {model!r}, which cannot be "
            f"mixed with those of {ledger.model!r}. Give the new model its own namespace= and "
            "its own collection."
        )


def model_identity(model: object) -> str:
    """Its class and its own names for its model, and those of one that it wraps in a cache."""
    names = [getattr(model, attribute, None) for attribute in _MODEL_NAMES]
    inner = getattr(model, "underlying_embeddings", None)
    kind = f"{type(model).__module__}.{type(model).__qualname__}"
    own = [name for name in names if isinstance(name, str)]
    return " ".join([kind, *own, *([model_identity(inner)] if inner else [])])


def check_identity(ledger: Ledger, identity: str, embed: Embed) -> None:
    """Another object under the same `model=` name must give the vectors that are saved."""
    known = ledger.model_identity()
    if known == identity:
        return
    for entry in ledger.any_embedded_row() if known else ():
        vectors = embed([entry.row.embedded])
        check_vectors(vectors, 1, len(entry.vector))
        if math.dist(vectors[0], entry.vector) > _TOLERANCE * math.hypot(*entry.vector):
            raise SyncError(
                f"model={ledger.model!r} stood for {known}, and {identity} gives other vectors. "
                "Give the new model its own name in model=, its own namespace= and its own "
                "collection."
            )
    ledger.save_model_identity(identity)


class BatchEmbedder:
    """Embeds batches on worker threads, which never touch the ledger or the store."""

    def __init__(self, ledger: Ledger, embed: Embed, concurrency: int, advance: Advance) -> None:
        self._ledger, self._embed, self._advance = ledger, embed, advance
        self._concurrency = concurrency
        self._dimensions: int | None = None
        self._stopped = threading.Event()

    def embed(self, batches: Iterator[Batch], meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called whenever vectors have been saved."""
        if self._concurrency == 1:
            for batch in batches:
                self._save(self._call(batch))
                meanwhile()
            return
        threads = ThreadPoolExecutor(self._concurrency)
        unsaved: set[Future[Embedded]] = set()
        try:
            while True:
                # Each thread has a batch in waiting, so that none is idle during `meanwhile`.
                for batch in islice(batches, 2 * self._concurrency - len(unsaved)):
                    call: Future[Embedded] = Future()
                    unsaved.add(call)  # first, since Ctrl-C may come before `submit` returns
                    threads.submit(copy_context().run, self._call_on_thread, batch, call)
                if not unsaved:
                    return
                for call in wait(unsaved, return_when=FIRST_COMPLETED).done:
                    self._save(call.result())
                    unsaved.remove(call)
                meanwhile()
        except BaseException:
            self._stopped.set()
            self._save_the_rest(unsaved)
            raise
        finally:
            threads.shutdown(wait=False)

    def _call(self, batch: Batch) -> Embedded:
        sources, texts = zip(*batch, strict=True)
        with noted(
            f"This happened while embedding texts of {named(sources)}. "
            "The finished batches are saved: sync again to go on from here."
        ):
            return texts, self._embed(list(texts))

    def _call_on_thread(self, batch: Batch, call: Future[Embedded]) -> None:
        if not self._stopped.is_set() and call.set_running_or_notify_cancel():
            try:
                call.set_result(self._call(batch))
            except BaseException as error:
                self._stopped.set()
                call.set_exception(error)

    def _save(self, embedded: Embedded) -> None:
        ledger, (texts, vectors) = self._ledger, embedded
        dimensions = self._dimensions or ledger.dimensions()
        self._dimensions = check_vectors(vectors, len(texts), dimensions)
        ledger.save_vectors(texts, vectors)
        ledger.database.commit()
        self._advance(len(texts))

    def _save_the_rest(self, calls: set[Future[Embedded]]) -> None:
        """The calls under way are paid for, so they are awaited. Another Ctrl-C gives them up."""
        started = [call for call in calls if not call.cancel()]
        self._ledger.database.rollback()  # or half of a failed step would be committed with them
        for call in as_completed(started):
            if not call.exception():
                with suppress(SyncError):
                    self._save(call.result())
