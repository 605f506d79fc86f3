"""The steps of one run, in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from crumbsplit.adapting.functions import Description
from crumbsplit.sync.checks import Checker, check_model
from crumbsplit.sync.database import open_database, require_ledger
from crumbsplit.sync.embedding import Embed, Embedder, check_identity
from crumbsplit.sync.errors import SyncError
from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.plan import Plan
from crumbsplit.sync.planner import Planner, Splitting
from crumbsplit.sync.progress import NewBar, progress
from crumbsplit.sync.report import SyncReport, VerifyReport
from crumbsplit.sync.rows import to_json
from crumbsplit.sync.store import Store
from crumbsplit.sync.writer import Writer

_FIRST_TEXTS = 16  # about the least that is embedded before the store is tried
_NO_SPLITTER = Splitting(Description("", False), repr, lambda _: [], lambda *_: [])


@dataclass(frozen=True, slots=True)
class Run:
    """A pickled index holds the first four fields by position."""

    path: Path
    namespace: str
    model: str
    batch_size: int
    store: Store
    embed: Embed
    documents: Iterable[tuple[str, Any]] = ()  # each with its source
    splitting: Splitting = _NO_SPLITTER
    removed: Sequence[str] = ()
    concurrency: int = 1
    identity: str = ""  # of the model object, in a run that may call it
    prune: bool = False
    dry_run: bool = False
    rewrite: bool = False
    reload: bool = False
    force: bool = False
    show_progress: bool = False

    def __call__(self) -> SyncReport:
        with (
            open_database(self.path, save=not self.dry_run) as database,
            progress(self.show_progress) as new_bar,
        ):
            ledger = Ledger(database, self.namespace, self.model)
            check_model(ledger)
            if self.identity and not self.dry_run:
                check_identity(ledger, self.identity, self.embed)
            plan, checker = Plan(ledger), Checker(ledger, self.store)
            planner = Planner(ledger, plan, self.splitting)
            planner.read(self.documents, new_bar("Read documents", None))
            if not self.rewrite:
                checker.before_run(plan.sample())
            if self.dry_run:
                return self._plan(ledger, plan, planner, new_bar)
            writer = Writer(ledger, plan, self.store, checker)
            try:
                writer.settle()
                report = self._plan(ledger, plan, planner, new_bar)
                self._carry_out(ledger, plan, writer, report, new_bar)
            except SyncError:
                if checker.reader.lost_keys:  # without their keys, rows would pass a filter
                    writer.settle()
                raise
            finally:
                self.store.finish()
        checker.warn_if_unsure()
        if planner.errors:
            error = SyncError(planner.failure())
            error.report = report
            raise error from next(iter(planner.errors.values()))
        return report

    def verify(self) -> VerifyReport:
        require_ledger(self.path)
        with open_database(self.path, save=False) as database:
            ledger = Ledger(database, self.namespace, self.model)
            check_model(ledger)
            return Checker(ledger, self.store).verify()

    def _plan(self, ledger: Ledger, plan: Plan, planner: Planner, new_bar: NewBar) -> SyncReport:
        before = ledger.count_sources() if self.prune else 0
        if self.rewrite:
            ledger.distrust_store()
        planner.split(new_bar, reload=self.reload)
        for source in self.removed:
            plan.remove(source)
        if self.prune:
            plan.remove_others()
            self._guard(plan.sources_with_rows + len(planner.to_load), before)
        ledger.bind(self.store.name)
        if self.dry_run:
            for source in planner.to_load:
                plan.leave_open(source)
        else:
            planner.load(new_bar, force=self.force)
            self._guard(plan.sources_with_rows, before)  # new sources may have given no rows
        report = plan.close()
        is_same = not report.sources or ledger.get("settings") in (
            None,
            self.splitting.settings.digest,
        )
        return replace(report, settings_changed=not is_same)

    def _guard(self, present: int, before: int) -> None:
        if 2 * present < before and not self.force:
            raise SyncError(
                f"prune=True would leave {present} sources where there were {before}, so "
                "nothing was changed. Check that the loader found every file, and gave its "
                "text. If it did, give force=True."
            )

    def _carry_out(
        self, ledger: Ledger, plan: Plan, writer: Writer, report: SyncReport, new_bar: NewBar
    ) -> None:
        is_new = not ledger.bound_to()
        if report.rows_added and is_new:
            writer.refuse_if_it_cannot_delete()  # before the model is paid
        ledger.database.commit()
        batches = plan.missing_texts(self.batch_size)
        embedded = new_bar("Embed texts", report.texts_embedded)
        written = new_bar("Write rows", report.rows_added)
        embedder = Embedder(ledger, self.embed, self.concurrency, embedded)
        first = max(1, _FIRST_TEXTS // self.batch_size)
        embedder.embed(islice(batches, first))
        if is_new or report.texts_embedded > first * self.batch_size:
            writer.write_first(written)
        embedder.embed(batches, meanwhile=lambda: writer.write_ready(written))
        writer.write(written)
        self._record(ledger, report)

    def _record(self, ledger: Ledger, report: SyncReport) -> None:
        if report.sources > len(report.failed):  # or it says nothing of the splitter
            ledger.set(settings=self.splitting.settings.digest)
        last_run = {
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "rows_added": report.rows_added,
            "rows_deleted": report.rows_deleted,
            "texts_embedded": report.texts_embedded,
            "sources_failed": len(report.failed),
        }
        ledger.set(last_run=to_json(last_run))
        ledger.database.commit()
