"""The steps of one run, in order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from crumbsplit.sync.checks import Checker, check_model
from crumbsplit.sync.database import open_database
from crumbsplit.sync.errors import SyncError, noted
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.plan import Plan
from crumbsplit.sync.progress import NewBar, progress
from crumbsplit.sync.report import SyncReport, VerifyReport
from crumbsplit.sync.rows import Row
from crumbsplit.sync.store import Store
from crumbsplit.sync.writer import Embed, Writer, embed_missing

_FIRST_TEXTS = 16  # about the least that is embedded before the store is tried


@dataclass(frozen=True, slots=True)
class Run:
    path: Path
    namespace: str
    model: str
    batch_size: int
    store: Store
    embed: Embed
    documents: Iterable[tuple[str, Any]] = ()  # each with its source
    split: Callable[[str, list[Any]], list[Row]] = lambda source, documents: []
    removed: Sequence[str] = ()
    prune: bool = False
    dry_run: bool = False
    rewrite: bool = False
    force: bool = False
    show_progress: bool = False

    def __call__(self) -> SyncReport:
        with (
            open_database(self.path, save=not self.dry_run) as database,
            progress(self.show_progress) as new_bar,
        ):
            ledger = Ledger(database, self.namespace, self.model)
            check_model(ledger)
            plan, checker = Plan(ledger), Checker(ledger, self.store)
            advance = new_bar("Read documents", None)
            for source, document in self.documents:
                plan.hold(source, document)
                advance(1)
            if not self.rewrite:
                checker.before_run(plan.sample())
            if self.dry_run:
                return self._plan(ledger, plan, new_bar)
            writer = Writer(ledger, plan, self.store, checker)
            try:
                writer.settle()
                report = self._plan(ledger, plan, new_bar)
                self._carry_out(ledger, plan, writer, report, new_bar)
            finally:
                self.store.finish()
        checker.warn_if_unsure()
        return report

    def verify(self) -> VerifyReport:
        if not self.path.exists():
            raise SyncError(f"There is no ledger at {self.path}: check the path, or sync first.")
        with open_database(self.path, save=False) as database:
            ledger = Ledger(database, self.namespace, self.model)
            check_model(ledger)
            return Checker(ledger, self.store).verify()

    def _plan(self, ledger: Ledger, plan: Plan, new_bar: NewBar) -> SyncReport:
        before = plan.known_sources() if self.prune else 0
        if self.rewrite:
            ledger.distrust_store()
        advance = new_bar("Split sources", plan.count_given())
        for source, documents in plan.given():
            try:
                with noted(f"This happened while splitting {source!r}. Nothing was changed."):
                    plan.replace(source, self.split(source, documents))
            except UnicodeEncodeError as error:
                raise SyncError(
                    f"The text or metadata of {source!r} is not valid Unicode: it holds "
                    f"{error.object[error.start]!a}. Nothing was changed. Read the file in its own "
                    "encoding, or clean it with text.encode(errors='replace').decode()."
                ) from error
            advance(1)
        for source in self.removed:
            plan.remove(source)
        if self.prune:
            plan.remove_others()
            if 2 * plan.sources_with_rows < before and not self.force:
                raise SyncError(
                    f"prune=True would leave {plan.sources_with_rows} sources where there were "
                    f"{before}, so nothing was changed. Check that the loader found every file, "
                    "and gave its text. If it did, give force=True."
                )
        return plan.close()

    def _carry_out(
        self, ledger: Ledger, plan: Plan, writer: Writer, report: SyncReport, new_bar: NewBar
    ) -> None:
        is_new = not ledger.bound_to()
        if report.rows_added and is_new:
            writer.refuse_if_it_cannot_delete()  # before anything is paid for
        ledger.bind(self.store.name)
        ledger.database.commit()
        batches = plan.missing_texts(self.batch_size)
        embedded = new_bar("Embed texts", report.texts_embedded)
        written = new_bar("Write rows", report.rows_added)
        first = max(1, _FIRST_TEXTS // self.batch_size)
        embed_missing(ledger, islice(batches, first), self.embed, embedded)
        if is_new or report.texts_embedded > first * self.batch_size:
            writer.write_first(written)
        embed_missing(ledger, batches, self.embed, embedded)
        writer.write(written)
