"""The steps of one run: read the input, skip, split or load each source, embed, and write.

A source's digest covers all that its rows are made from. It is None where some of that cannot be
seen, and such a source is never skipped.
"""

import hashlib
import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import Any, TypedDict

from crumbsplit.adapters.digests import code_digest
from crumbsplit.progress import NewBar, progress
from crumbsplit.sync.calls import Calls
from crumbsplit.sync.checks import Checker
from crumbsplit.sync.embedding import (
    BatchEmbedder,
    Model,
    check_identity,
    check_model,
    model_identity,
)
from crumbsplit.sync.ledger.keywords import update_words
from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.ledger.plan import Plan
from crumbsplit.sync.ledger.splits import saved_split
from crumbsplit.sync.places import Split, split_source, with_metadata
from crumbsplit.sync.report import SyncError, SyncReport, noted
from crumbsplit.sync.rows import to_json
from crumbsplit.sync.sources import LazySource, Splitter, load
from crumbsplit.sync.store import Store
from crumbsplit.sync.writer import Writer

logger = logging.getLogger("crumbsplit")

_FIRST_TEXTS = 16  # about the least that is embedded before the store is tried


class Flags(TypedDict, total=False):
    prune: bool
    dry_run: bool
    rewrite: bool
    reload: bool
    force: bool
    show_progress: bool


class Run:
    def __init__(
        self,
        ledger: Ledger,
        model: Model | None,
        splitter: Splitter,
        store: Store | None,
        calls: Calls,
        flags: Flags,
    ) -> None:
        self._ledger, self._model, self._splitter, self._store = ledger, model, splitter, store
        self._calls, self._flags, self._plan = calls, flags, Plan(ledger)
        self._lazy: dict[str, LazySource] = {}
        self._to_load: dict[str, bytes | None] = {}  # each with its digest
        self._errors: dict[str, Exception] = {}

    def sync(
        self,
        documents: Iterable[tuple[str, Any]],
        removed: Sequence[str] | None,
        batch_size: int,
        concurrency: int,
    ) -> SyncReport:
        ledger, plan, store, model = self._ledger, self._plan, self._store, self._model
        embed = partial(model.embed, self._calls) if model else None
        check_model(ledger)
        if model and embed and removed is None and not self._flags.get("dry_run"):
            check_identity(ledger, model_identity(model.instance), embed)
        with progress(self._flags.get("show_progress", False)) as new_bar:
            self._read(documents, new_bar)
            checker = Checker(ledger, store) if store else None
            if checker and not self._flags.get("rewrite"):
                checker.before_run(plan.sample())
            if self._flags.get("dry_run"):
                return self._make_plan(removed, new_bar)
            writer = Writer(ledger, plan, store, checker) if store and checker else None
            with writer.writing() if writer else nullcontext():
                report = self._make_plan(removed, new_bar)
                embedder = None
                if embed:
                    advance = new_bar("Embed texts", report.texts_embedded)
                    embedder = BatchEmbedder(ledger, embed, concurrency, advance)
                self._carry_out(report, embedder, writer, batch_size, new_bar)
        if self._errors:
            error = SyncError(self._failure())
            error.report = report
            raise error from next(iter(self._errors.values()))
        return report

    def _read(self, items: Iterable[tuple[str, Any]], new_bar: NewBar) -> None:
        advance = new_bar("Read documents", None)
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
                self._plan.give(source, self._digest(self._splitter.content(item), *earlier))
                self._plan.hold(source, item)
            advance(1)
        if self._lazy and not self._splitter.description.is_whole:
            warnings.warn(
                "Every LazySource is loaded on each run, since sync cannot see all the settings of "
                "this splitter. Use crumbsplit's own, not a subclass, with a length function such "
                "as len, TiktokenLength or HuggingFaceLength.",
                stacklevel=2,
            )

    def _make_plan(self, removed: Sequence[str] | None, new_bar: NewBar) -> SyncReport:
        ledger, plan, flags = self._ledger, self._plan, self._flags
        before = ledger.count_sources() if flags.get("prune") else 0
        if flags.get("rewrite"):
            ledger.distrust_store()
        advance = new_bar("Split sources", plan.count_given())
        for source, digest in plan.given():
            if source in self._lazy:
                self._plan_lazy(source)
            elif not plan.skip(source, digest):
                note = f"This happened while splitting {source!r}. Nothing was changed."
                with _valid_unicode(source), noted(note):
                    plan.replace(source, self._split(source, plan.held(source), []), digest)
            advance(1)
        for source in removed or ():
            plan.remove(source)
        if flags.get("prune"):
            plan.remove_others()
            self._guard(plan.sources_with_rows + len(self._to_load), before)
        ledger.bind(self._store.name if self._store else "")
        if flags.get("dry_run"):
            for source in self._to_load:
                plan.leave_open(source)
        elif self._to_load:
            advance = new_bar("Load sources", len(self._to_load))
            for source, digest in self._to_load.items():
                self._load(source, digest)
                advance(1)
            self._guard(plan.sources_with_rows, before)  # new sources may have given no rows
        report = plan.close()
        is_same = ledger.get("settings") in (None, self._splitter.description.digest)
        return replace(report, settings_changed=report.sources > 0 and not is_same)

    def _plan_lazy(self, source: str) -> None:
        if self._flags.get("reload"):  # a run that dies leaves the rest to be loaded by the next
            self._ledger.forget_digest(source)
        try:
            digest = self._lazy_digest(source)
        except OSError as error:
            self._fail(source, error)
            return
        if not self._plan.skip(source, digest):
            if (split := self._ledger.saved_load(source, digest)) is None:
                self._to_load[source] = digest
            else:
                self._plan.replace(source, split, digest)

    def _load(self, source: str, digest: bytes | None) -> None:
        """Each load is saved as it returns, so that a run which dies later need not repeat it."""
        lazy, had_rows = self._lazy[source], self._plan.has_rows(source)
        self._calls.stop_if_cancelled()
        try:
            with _valid_unicode(source):
                documents = load(lazy, self._splitter, self._calls)
                split = self._split(source, documents, list(lazy.metadata or ()))
                for row in (rows := split.rows):
                    row.embedded.encode()
            if had_rows and not rows and not self._flags.get("force"):
                raise SyncError("It now gives no text. If that is right, give force=True.")
            if digest != self._lazy_digest(source):
                digest = None  # the file changed meanwhile, so either version may be loaded
        except Exception as error:
            self._fail(source, error)
            return
        self._plan.replace(source, split, digest)
        if not (rows or had_rows):
            logger.warning("%r gave no text. Once it changes, it is loaded again.", source)
        if digest and lazy._is_costly and (rows or not had_rows):  # each emptying needs `force`
            self._ledger.save_load(source, digest, split)
            self._ledger.database.commit()

    def _split(self, source: str, documents: list[Any], unembedded: list[str]) -> Split:
        self._calls.stop_if_cancelled()
        return split_source(self._splitter, source, documents, unembedded)

    def _guard(self, present: int, before: int) -> None:
        if 2 * present < before and not self._flags.get("force"):
            raise SyncError(
                f"prune=True would leave {present} sources where there were {before}, so "
                "nothing was changed. Check that the loader found every file, and gave its "
                "text. If it did, give force=True."
            )

    def _carry_out(
        self,
        report: SyncReport,
        embedder: BatchEmbedder | None,
        writer: Writer | None,
        batch_size: int,
        new_bar: NewBar,
    ) -> None:
        ledger, batches = self._ledger, self._plan.missing_texts(batch_size)
        is_new = not ledger.bound_to()
        if writer and report.rows_added and is_new:
            writer.refuse_if_it_cannot_delete()  # before the model is paid
        update_words(ledger.database)
        ledger.database.commit()
        if writer and embedder:
            written = new_bar("Write rows", report.rows_added)
            first = max(1, _FIRST_TEXTS // batch_size)
            embedder.embed(islice(batches, first))
            if is_new or report.texts_embedded > first * batch_size:
                writer.write_first(written)
            embedder.embed(batches, meanwhile=lambda: writer.write_ready(written))
            writer.write(written)
        else:
            if embedder:
                embedder.embed(batches)
            self._plan.switch_all()
        ledger.tidy()
        update_words(ledger.database)
        if report.sources > len(report.failed):  # or it says nothing of the splitter
            ledger.set(settings=self._splitter.description.digest)
        last_run = {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "rows_added": report.rows_added,
            "rows_deleted": report.rows_deleted,
            "texts_embedded": report.texts_embedded,
            "sources_failed": len(report.failed),
        }
        ledger.set(last_run=to_json(last_run))
        ledger.database.commit()

    def _fail(self, source: str, error: Exception) -> None:
        # Only the first is shown whole. A traceback holds its frames, and so the file's content.
        self._errors[source] = SyncError(_told(error)) if self._errors else error
        # The metadata may hold access rights, which must not wait for a load that works.
        _, old = saved_split(self._ledger.database, self._ledger.namespace, source)
        new = with_metadata(old, self._lazy[source].metadata or {})
        if new.rows == old.rows:
            self._plan.keep(source)
        else:
            self._plan.replace(source, new, None)
        self._plan.names["failed"].append(source)

    def _failure(self) -> str:
        return "\n".join(
            [
                "These sources failed to load, and keep the text that they had. The others are "
                "synced. Mend these or leave them out, and sync again.",
                *(f"{source!r}: {_told(error)}" for source, error in self._errors.items()),
            ]
        )

    def _lazy_digest(self, source: str) -> bytes | None:
        lazy = self._lazy[source]
        version = lazy._current_version()
        inputs = {"version": version, "metadata": lazy.metadata, "load": code_digest(lazy.load)}
        return self._digest(inputs) if version else None

    def _digest(self, content: object, earlier: bytes | None = None) -> bytes | None:
        """`earlier` is the digest of the source's documents before this one."""
        settings, is_whole, _ = self._splitter.description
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
