"""Hold a store to the ledger: when to look, how long to wait, and what to say.

A row that a look finds at fault becomes a doubt, since it may only be late. The run goes on, and
later waits for all its doubts at once. Those that remain stay in the ledger, and are the first
rows that any later run looks up.
"""

import random
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NoReturn

from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.read_back import Reader, agrees
from crumbsplit.sync.report import SyncError, VerifyReport, named
from crumbsplit.sync.rows import Entry
from crumbsplit.sync.store import OUTAGES, Store

PATIENCE = 60.0  # seconds after a write, for a store that has shown rows late
GRACE = 2.0  # for any other
SEARCHES = 10  # for a batch, in a store that cannot fetch
RUNS_PER_ROUND = 30  # in which every row is looked up once

_FAULTS = ("missing", "wrong", "undeleted")
_REWRITE = "sync(..., rewrite=True), which uses the saved vectors"
_BEFORE_WRITING = (
    "It was changed or restored from a backup, was not saved after a run, failed an earlier check, "
    f"or is another store. Mend it with {_REWRITE}, or give another store its own namespace=."
)
_AFTER_ADDING = (
    "It took them without an error. Look in its log for rejected rows, correct their metadata or "
    "the collection's schema and dimensions, and sync again. The vectors are saved."
)
_AFTER_LOSING_KEYS = (
    "A filter on it would fail. Take it out of the documents, or make a collection that holds it: "
    "in Milvus with enable_dynamic_field=True, elsewhere with a field for each key. Fill a new "
    f"one with {_REWRITE}."
)
_AFTER_WRITING = (
    "It had taken them before, so a later add or delete has harmed them. If the store overwrites "
    'its table on each add, as LanceDB does without mode="append", change that; or else use '
    f"another store. Then {_REWRITE}."
)
_AFTER_DELETING = (
    "It failed to delete them, without an error. If its log shows a passing fault, sync again. If "
    "it makes up its own ids and a run died while adding, empty the collection. If it deletes by "
    "another key than the id that its add returns, as OpenSearch Serverless does, use another "
    f"store. Fill an empty one with {_REWRITE}."
)


class Checker:
    def __init__(self, ledger: Ledger, store: Store) -> None:
        self._ledger, self._store = ledger, store
        self.reader = Reader(ledger, store)
        self._salt = random.SystemRandom().random()
        self._is_unsure = False
        self._copies: dict[str, int] = {}  # before a delete, of the rows that are still doubted

    def before_run(self, sample: list[Entry]) -> None:
        """Rows decide whether this is the right store, since a collection can be renamed."""
        ledger, reader = self._ledger, self.reader
        verdicts = self._look(sample, is_audit=True) if sample else {}
        _, name = ledger.bound_to() or ("", self._store.name)
        is_same = reader.fetches and set(verdicts.values()) == {"found"}
        if not name:  # it could not be read, so it proves nothing against one that can
            is_same = "found" in verdicts.values() or not ledger.get("is_readable")
        if name != self._store.name and not is_same:
            raise SyncError(
                f"The namespace {ledger.namespace!r} belongs to the collection {name!r}, not to "
                f"{self._store.name!r}. Give each collection its own namespace=, or move to this "
                f"one with {_REWRITE}."
            )
        looked_up = verdicts.keys() | self._go_round()
        self._confirm_present("live", _BEFORE_WRITING, len(looked_up), is_audit=True)
        if deleted := ledger.deletions(is_due=False, sample=True):
            self._confirm([deleted], self._fetch_deleted, _BEFORE_WRITING)

    def _go_round(self) -> set[str]:
        """Look up the next share of all rows. Searches are costly, so they cover what they can."""
        looked_up: set[str] = set()
        for entries in self._ledger.next_to_check(RUNS_PER_ROUND):
            verdicts = self._look(entries, is_audit=True, keeps_order=True)
            looked_up.update(verdicts)
            if reached := list(takewhile(verdicts.__contains__, (entry.id for entry in entries))):
                self._ledger.set(checked_to=reached[-1])
            if not self.reader.fetches:
                break
        return looked_up

    def after_add(self, entries: list[Entry]) -> None:
        self._ledger.doubt([], (entry.id for entry in entries), present=False)
        verdicts = self._look(entries)
        if not verdicts:  # doubts about an earlier write say nothing of this one
            self._ledger.doubt([], (entry.id for entry in entries), present=True)
        self._note_lateness(Counter(verdicts.values())["found"] < len(entries))

    def confirm_added(self, earlier: list[Entry] | None = None) -> None:
        """Wait for the rows that were late. `earlier` rows must have outlasted the later adds."""
        self._confirm_present("sent", _AFTER_ADDING)
        if earlier:
            self._confirm([earlier], self._faults, _AFTER_WRITING)

    def after_writing(self, sample: list[Entry]) -> None:
        self._confirm_present("live", _AFTER_WRITING, len(self._look(sample)) if sample else 0)

    def before_delete(self, entries: list[Entry]) -> None:
        """Without ids, only a count tells a row from an equal one that someone else wrote."""
        if not self.reader.fetches:
            self._copies |= self._count(entries) or {}

    def after_delete(self, entries: list[Entry]) -> None:
        faults = self._undeleted(entries, SEARCHES)
        is_sampled = not self.reader.fetches and len(entries) > SEARCHES
        self._note_lateness(bool(faults) or is_sampled)

    def confirm_deleted(self) -> None:
        self._confirm(
            self._ledger.doubted("sent", "stale", present=False),
            lambda entries: self._undeleted(entries, len(entries)),
            _AFTER_DELETING,
        )

    def confirm_deleted_again(self, deleted: list[Entry]) -> None:
        advice = f"It failed to delete them again. Empty the collection, then {_REWRITE}."
        self._confirm([deleted], self._fetch_deleted, advice)

    def wait_for_any(self, entries: list[Entry]) -> None:
        """A collection that an add has just made may not take a delete until its rows show."""
        for _ in self._polls(PATIENCE):
            if set((self.reader.look(entries, 1) or {}).values()) != {"missing"}:
                return

    def warn_if_unsure(self) -> None:
        if self._is_unsure:
            cause = f" Reading failed with {self.reader.error!r}." if self.reader.error else ""
            warnings.warn(
                "Sync could not check this store, and takes its word for the rows: it cannot "
                f"fetch by id, and a search by vector proved nothing.{cause}",
                stacklevel=2,
            )

    def verify(self) -> VerifyReport:
        ledger, reader = self._ledger, self.reader
        rows = 0
        found: dict[str, dict[str, str]] = {"missing": {}, "wrong": {}, "unsure": {}}
        for entries in ledger.entries("live", "lost"):
            rows += len(entries)
            for _ in self._polls(self._patience()):
                verdicts = reader.look(entries, len(entries), is_audit=True) or {}
                if found["missing"] or "missing" not in verdicts.values():
                    break
            if not verdicts and isinstance(reader.error, OUTAGES):
                raise reader.error
            if not verdicts:
                self._raise_if_it_could_read()
            fetched = reader.fetch(entries) or {}
            for entry in entries:
                is_same = all(agrees(entry, hit) for hit in fetched.get(entry.id, []))
                verdict = verdicts.get(entry.id, "unsure") if is_same else "wrong"
                found.get(verdict, {})[entry.id] = entry.source
        for deleted in ledger.batches(ledger.deletions()):
            reader.undeleted.update(reader.fetch(deleted) or ())
        for entries in ledger.entries("stale"):
            copies = reader.copies(entries, len(entries)) or {}
            reader.undeleted.update(id for id, count in copies.items() if count)
        undeleted = sorted(reader.undeleted)
        return VerifyReport(rows, found["missing"], found["wrong"], undeleted, found["unsure"])

    def _in_order(self, entries: list[Entry], *, present: bool) -> tuple[list[Entry], int]:
        """The rows in the order to check them, and how many of them are in doubt.

        A store that cannot fetch by id is searched for only the first few rows. So those in doubt
        come first, then the newest, and then the rest at random.
        """
        doubted = self._ledger.doubts_among(entries, present=present)
        ordered = sorted(
            entries,
            key=lambda e: (e.id not in doubted, e is not entries[-1], hash((self._salt, e.id))),
        )
        return ordered, len(doubted)

    def _raise_if_it_could_read(self) -> None:
        """Clients have their own classes for an outage, so any error counts if reads worked."""
        error = self.reader.error
        if error and self._ledger.get("is_readable"):
            if isinstance(error, OUTAGES):
                raise error
            raise SyncError(
                f"The store gave rows back earlier, and now fails to ({error!r}). If it is down, "
                f"try again later. If it is new or empty, fill it with {_REWRITE}."
            ) from error

    def _look(
        self, entries: list[Entry], *, is_audit: bool = False, keeps_order: bool = False
    ) -> Mapping[str, str]:
        """The verdicts, with the ledger's doubts brought up to date. Empty if reading fails."""
        ordered, doubts = (entries, 0) if keeps_order else self._in_order(entries, present=True)
        verdicts = self.reader.look(ordered, doubts + SEARCHES, is_audit=is_audit) or {}
        if not verdicts:
            self._raise_if_it_could_read()
        self._is_unsure |= not verdicts or "unsure" in verdicts.values()
        if "found" in verdicts.values() and not self._ledger.get("is_readable"):
            self._ledger.set(is_readable=True)
        faulty = [id for id, verdict in verdicts.items() if verdict in _FAULTS]
        self._ledger.doubt(faulty, verdicts, present=True)
        return verdicts

    def _faults(self, entries: list[Entry], *, is_audit: bool = False) -> dict[str, str]:
        verdicts = self._look(entries, is_audit=is_audit)
        doubted = self._ledger.doubts_among(entries, present=True)
        return {id: verdicts.get(id, "missing") for id in doubted}

    def _count(self, entries: list[Entry], searches: int = SEARCHES) -> dict[str, int] | None:
        ordered, doubts = self._in_order(entries, present=False)
        return self.reader.copies(ordered, max(searches, doubts))

    def _undeleted(self, entries: list[Entry], searches: int) -> dict[str, str]:
        copies = self._count(entries, searches)
        if copies is None:
            self._raise_if_it_could_read()
            self._is_unsure = True
        before = {entry.id: self._copies.pop(entry.id, 0) for entry in entries}
        left = [id for id, count in (copies or {}).items() if count >= max(before[id], 1)]
        self._copies |= {id: before[id] for id in left}
        self._ledger.doubt(left, before, present=False)
        return dict.fromkeys(left, "undeleted")

    def _fetch_deleted(self, deleted: list[Entry]) -> dict[str, str]:
        left = self.reader.fetch(deleted) or {}
        self._ledger.doubt(left, (entry.id for entry in deleted), present=False)
        return dict.fromkeys(left, "undeleted")

    def _confirm_present(
        self, state: str, advice: str, looked_up: int = 0, *, is_audit: bool = False
    ) -> None:
        batches = self._ledger.doubted(state, present=True)
        self._confirm(batches, lambda e: self._faults(e, is_audit=is_audit), advice, looked_up)

    def _confirm(
        self,
        batches: Iterable[list[Entry]],
        find_faults: Callable[[list[Entry]], dict[str, str]],
        advice: str,
        looked_up: int = 0,
    ) -> None:
        """Look again until no fault is left. All batches share one wait."""
        polls = self._polls(self._patience())
        next(polls)
        for entries in batches:
            total = max(looked_up, len(entries))
            while faults := find_faults(entries):
                entries = [entry for entry in entries if entry.id in faults]
                if not next(polls, False):
                    self._refuse(entries, Counter(faults.values()), total, advice)

    def _refuse(self, rows: list[Entry], faults: Counter[str], total: int, advice: str) -> NoReturn:
        self._ledger.database.commit()
        problems = {
            "missing": f"lacks {faults['missing']} of {total} rows that were looked up",
            "wrong": f"gives another text, shortened metadata or two rows for {faults['wrong']} "
            f"of {total} ids",
            "undeleted": "still holds rows that were deleted",
        }
        problem = ", and ".join(problems[fault] for fault in _FAULTS if faults[fault])
        sources = [row.source for row in rows if row.source and not faults["undeleted"]]
        where = f" (of {named(sources)})" if sources else ""
        if faults["wrong"] and self.reader.lost_keys:
            problem = f"drops the metadata {', '.join(map(repr, sorted(self.reader.lost_keys)))}"
            advice = _AFTER_LOSING_KEYS
        raise SyncError(f"The store {problem}{where}. {advice}") from self.reader.error

    def _note_lateness(self, may_be_late: bool) -> None:
        if may_be_late or self._ledger.get("late_until"):
            self._ledger.set(late_until=time.time() + PATIENCE)

    def _patience(self) -> float:
        return min(PATIENCE, max(GRACE, (self._ledger.get("late_until") or 0) - time.time()))

    def _polls(self, seconds: float) -> Iterator[bool]:
        """Yields at once, and then after ever longer pauses, which add up to `seconds`."""
        pause = 0.05
        yield True
        while seconds > 0:
            self._store.calls.sleep(min(pause, seconds))
            seconds -= pause
            pause = min(2 * pause, 4.0)
            yield True
