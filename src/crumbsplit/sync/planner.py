"""From a run's input to its plan: which sources are skipped, split or loaded.

A source's digest covers all that its rows are made from. It is None where some of that cannot be
seen, and such a source is never skipped.
"""

import hashlib
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from crumbsplit.adapting.functions import Description, code_digest
from crumbsplit.sync.errors import SyncError, noted
from crumbsplit.sync.lazy import LazySource
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.plan import Plan
from crumbsplit.sync.progress import Advance, NewBar
from crumbsplit.sync.rows import Row, to_json

logger = logging.getLogger("crumbsplit")


class Splitting(NamedTuple):
    """How one framework and one splitter make rows."""

    settings: Description
    content: Callable[[Any], object]  # all that the splitter reads of a document, as JSON
    load: Callable[[LazySource], list[Any]]
    split: Callable[[str, list[Any]], list[Row]]


class Planner:
    def __init__(self, ledger: Ledger, plan: Plan, splitting: Splitting) -> None:
        self._ledger, self._plan, self._splitting = ledger, plan, splitting
        self._lazy: dict[str, LazySource] = {}
        self.to_load: dict[str, bytes | None] = {}  # each with its digest
        self.errors: dict[str, Exception] = {}

    def read(self, items: Iterable[tuple[str, Any]], advance: Advance) -> None:
        for source, item in items:
            earlier = self._plan.given_digest(source)
            if earlier and (source in self._lazy or isinstance(item, LazySource)):
                raise SyncError(
                    f"{source!r} is given twice. A LazySource stands for all of its source: give "
                    "it once, and no documents of the same name."
                )
            if isinstance(item, LazySource):
                self._lazy[source] = item
                self._plan.give(source, None)
            else:
                content = self._splitting.content(item)
                self._plan.give(source, self._digest(content, *earlier))
                self._plan.hold(source, item)
            advance(1)
        if self._lazy and not self._splitting.settings.is_whole:
            warnings.warn(
                "Every LazySource is loaded on each run, since sync cannot see all the settings of "
                "this splitter. Use crumbsplit's own, not a subclass, with a length function such "
                "as len, TiktokenLength or HuggingFaceLength.",
                stacklevel=2,
            )

    def split(self, new_bar: NewBar, *, reload: bool) -> None:
        """Plan every source that needs no load."""
        plan = self._plan
        advance = new_bar("Split sources", plan.count_given())
        for source, digest in plan.given():
            if source in self._lazy:
                self._plan_lazy(source, reload)
            elif not plan.skip(source, digest):
                note = f"This happened while splitting {source!r}. Nothing was changed."
                with _valid_unicode(source), noted(note):
                    plan.replace(source, self._splitting.split(source, plan.held(source)), digest)
            advance(1)

    def load(self, new_bar: NewBar, *, force: bool) -> None:
        """Each load is saved as it returns, so that a run which dies later need not repeat it."""
        advance = new_bar("Load sources", len(self.to_load)) if self.to_load else lambda _: None
        for source, digest in self.to_load.items():
            had_rows = self._plan.has_rows(source)
            try:
                with _valid_unicode(source):
                    rows = self._splitting.split(source, self._splitting.load(self._lazy[source]))
                    for row in rows:
                        row.embedded.encode()
                if had_rows and not rows and not force:
                    raise SyncError("It now gives no text. If that is right, give force=True.")
                if digest != self._lazy_digest(source):
                    digest = None  # the file changed meanwhile, so either version may be loaded
            except Exception as error:
                self._fail(source, error)
            else:
                self._plan.replace(source, rows, digest)
                if not (rows or had_rows):
                    logger.warning("%r gave no text. Once it changes, it is loaded again.", source)
                if digest and (rows or not had_rows):  # each emptying needs its own `force`
                    self._ledger.save_load(source, digest, rows)
                    self._ledger.database.commit()
            advance(1)

    def _plan_lazy(self, source: str, reload: bool) -> None:
        if reload:  # a run that dies leaves the rest to be loaded by the next
            self._ledger.forget_digests("source = :source", source=source)
        try:
            digest = self._lazy_digest(source)
        except OSError as error:
            self._fail(source, error)
            return
        if not self._plan.skip(source, digest):
            if (rows := self._ledger.saved_load(source, digest)) is None:
                self.to_load[source] = digest
            else:
                self._plan.replace(source, rows, digest)

    def _fail(self, source: str, error: Exception) -> None:
        # Only the first is shown whole. A traceback holds its frames, and so the file's content.
        self.errors[source] = SyncError(_told(error)) if self.errors else error
        self._plan.keep(source)
        self._plan.names["failed"].append(source)

    def failure(self) -> str:
        return "\n".join(
            [
                "These sources failed to load, and keep the rows that they had. The others are "
                "synced. Mend these or leave them out, and sync again.",
                *(f"{source!r}: {_told(error)}" for source, error in self.errors.items()),
            ]
        )

    def _lazy_digest(self, source: str) -> bytes | None:
        lazy = self._lazy[source]
        version = lazy._current_version()
        inputs = {"version": version, "metadata": lazy.metadata, "load": code_digest(lazy.load)}
        return self._digest(inputs) if version else None

    def _digest(self, content: object, earlier: bytes | None = None) -> bytes | None:
        """`earlier` is the digest of the source's documents before this one."""
        settings, is_whole = self._splitting.settings
        if not is_whole:
            return None
        return hashlib.sha256((earlier or settings.encode()) + to_json(content).encode()).digest()


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, SyncError) else f"{type(error).__name__}: {error}"


@contextmanager
def _valid_unicode(source: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise SyncError(
            f"The text or metadata of {source!r} is not valid Unicode: it holds "
            f"{error.object[error.start]!a}. Its rows were not changed. Read the file in its own "
            "encoding, or clean it with text.encode(errors='replace').decode()."
        ) from error
