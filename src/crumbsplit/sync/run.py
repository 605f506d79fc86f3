"""The steps of one run, in order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crumbsplit.sync import writer
from crumbsplit.sync.database import open_database
from crumbsplit.sync.errors import SyncError, noted
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.plan import Plan
from crumbsplit.sync.progress import NewBar, progress
from crumbsplit.sync.report import SyncReport
from crumbsplit.sync.rows import Row
from crumbsplit.sync.store import Store, check_model, check_store


@dataclass(frozen=True, slots=True)
class Run:
    path: Path
    namespace: str
    model: str
    batch_size: int
    store: Store
    embed: writer.Embed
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
            open_database(self.path, create=not self.dry_run) as database,
            progress(self.show_progress) as new_bar,
        ):
            ledger = Ledger(database, self.namespace, self.model)
            check_model(ledger)
            plan = Plan(ledger)
            advance = new_bar("Read documents", None)
            for source, document in self.documents:
                plan.hold(source, document)
                advance(1)
            if not self.rewrite:
                check_store(ledger, self.store, plan.sample())
            if not self.dry_run:
                writer.settle(ledger, self.store)
            report = self._plan(ledger, plan, new_bar)
            if not self.dry_run:  # a dry run has committed nothing
                self._carry_out(ledger, plan, report, new_bar)
            return report

    def _plan(self, ledger: Ledger, plan: Plan, new_bar: NewBar) -> SyncReport:
        before = plan.known_sources() if self.prune else 0
        if self.rewrite:
            ledger.mark_all_lost()
        advance = new_bar("Split sources", plan.count_given())
        for source, documents in plan.given():
            with noted(f"This happened while splitting {source!r}. Nothing was changed."):
                plan.replace(source, self.split(source, documents))
            advance(1)
        for source in self.removed:
            plan.remove(source)
        if self.prune:
            plan.remove_others()
            if plan.sources_removed and 2 * plan.sources_with_rows < before and not self.force:
                raise SyncError(
                    f"prune=True would leave {plan.sources_with_rows} sources where there were "
                    f"{before}, so nothing was changed. Check that the loader found every file. "
                    "If it did, give force=True."
                )
        return plan.close()

    def _carry_out(self, ledger: Ledger, plan: Plan, report: SyncReport, new_bar: NewBar) -> None:
        if report.rows_added and not ledger.bound_to():
            writer.check_deleting(self.store)  # before anything is paid for
        ledger.bind(self.store.name)
        ledger.database.commit()
        batches = plan.missing_texts(self.batch_size)
        advance = new_bar("Embed texts", report.texts_embedded)
        writer.embed_missing(ledger, batches, self.embed, advance)
        writer.write(ledger, plan, self.store, new_bar("Write rows", report.rows_added))
