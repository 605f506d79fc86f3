"""Carry out a plan. The ledger is written ahead of the store, so a run may die at any point."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from crumbsplit.chunk import store_key
from crumbsplit.progress import Advance
from crumbsplit.sync.checks import Checker
from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.ledger.plan import Plan
from crumbsplit.sync.report import SyncError, named, noted
from crumbsplit.sync.rows import Entry
from crumbsplit.sync.store import OUTAGES, Store

_NO_ROW = store_key("no row has this id")


class Writer:
    def __init__(self, ledger: Ledger, plan: Plan, store: Store, checker: Checker) -> None:
        self._ledger, self._plan, self._store, self._checker = ledger, plan, store, checker
        self._commit = ledger.database.commit
        self._unswitched: set[str] = set()  # sources whose new rows may all be in the store
        self._has_written = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around all that a run does to the store."""
        try:
            self.settle()
            yield
        except SyncError:
            if self._checker.reader.lost_keys:  # without their keys, rows would pass a filter
                self.settle()
            raise
        finally:
            self._store.finish()
        self._checker.warn_if_unsure()

    def refuse_if_it_cannot_delete(self) -> None:
        with _tolerated():  # the first add may have to make the collection
            try:
                self._store.delete([_NO_ROW])
            except NotImplementedError as error:
                raise _cannot_delete(error) from error

    def settle(self) -> None:
        """Take out of the store what belongs to no source."""
        ledger, checker = self._ledger, self._checker
        for state in ("sent", "stale"):
            for entries in ledger.entries(state):
                checker.before_delete(entries)
                try:
                    checker.after_delete(self._erase(entries, is_add_unfinished=state == "sent"))
                except Exception as error:
                    has_taken_rows = ledger.bound_to() or any(
                        entry.store_id is not None for entry in entries
                    )
                    if has_taken_rows or isinstance(error, (*OUTAGES, SyncError)):
                        raise
                    # The add that was to make the collection was rejected, and is again.
                    ledger.remember_deleted(entries, is_due=True)
                    ledger.mark((entry.id for entry in entries), "planned")
        checker.confirm_deleted()
        for state in ("sent", "stale"):
            for entries in ledger.entries(state):
                ledger.remember_deleted(entries)
                ids = [entry.id for entry in entries]
                ledger.mark(ids, "planned") if state == "sent" else ledger.forget(ids)
                self._commit()

    def write_first(self, advance: Advance) -> None:
        """Try the store on the first rows, in two adds, since the second may undo the first."""
        entries = self._plan.first_incoming()
        half = (len(entries) + 1) // 2
        earlier = self._send(entries[:half], advance) if entries else []
        if entries[half:]:
            self._send(entries[half:], advance)
        self._checker.confirm_added(earlier)
        self._switch()

    def write_ready(self, advance: Advance) -> None:
        """Write a batch while the model works on later ones."""
        if entries := self._plan.ready():
            self._send(entries, advance)

    def write(self, advance: Advance) -> None:
        """Add before deleting, so that a search finds a source at all times."""
        ledger, checker = self._ledger, self._checker
        for entries in self._plan.incoming():
            self._send(entries, advance)
        checker.confirm_added()
        self._switch()
        self._plan.retire()
        self._commit()
        for entries in ledger.entries("lost"):
            checker.after_add(self._put(entries))
            ledger.mark((entry.id for entry in entries), "live")
            self._commit()
            advance(len(entries))
        self.settle()
        self._delete_again()
        if self._has_written:
            checker.after_writing(self._plan.sample())

    def _send(self, entries: list[Entry], advance: Advance) -> list[Entry]:
        self._ledger.mark_sent([entry.id for entry in entries])
        self._commit()
        entries = self._put(entries)
        self._commit()
        self._checker.after_add(entries)
        self._unswitched.update(entry.source for entry in entries)
        self._switch()
        advance(len(entries))
        return entries

    def _switch(self) -> None:
        """While a new row is in doubt, no source gives up its old rows."""
        if self._unswitched and not next(self._ledger.doubted("sent", present=True), []):
            while self._unswitched:
                self._plan.switch_if_complete(self._unswitched.pop())
        self._commit()

    def _put(self, entries: list[Entry]) -> list[Entry]:
        with noted(
            f"This happened while writing rows of {named([entry.source for entry in entries])}. "
            "Their vectors are saved. If the store rejects their metadata, correct it; then sync "
            "again."
        ):
            # Given an id twice, some stores keep the old row and others keep both.
            self._delete(entries)
            return self._add(entries)

    def _add(self, entries: list[Entry]) -> list[Entry]:
        """Returns the rows with the ids under which the store holds them."""
        self._has_written = True
        given = [self._store.given_id(entry.id) for entry in entries]
        returned = self._store.add(entries)
        added = [entry._replace(store_id="") for entry in entries]
        if isinstance(returned, list | tuple) and len(returned) == len(given):
            ids = [id if isinstance(id, int) else str(id or "") for id in returned]
            # Some stores return a key of their own making, and still go by the given id.
            if set(given).isdisjoint(ids) and not self._checker.reader.fetch(added):
                # An id that holds a given one, as `source#id` does, is that row's in any order.
                added = [
                    entry._replace(store_id=next((id for id in ids if ours in str(id)), in_place))
                    for entry, ours, in_place in zip(entries, given, ids, strict=True)
                ]
        self._ledger.save_store_ids(added)
        return added

    def _erase(self, entries: list[Entry], *, is_add_unfinished: bool) -> list[Entry]:
        """Delete rows from the store, even those whose id in the store is unknown.

        A store tells its id for a row only when the row is added. The ledger lacks that id if a run
        died during the add, or if format 1 wrote it. Such a row is added again to learn its id.
        """
        unknown = [entry for entry in entries if entry.store_id is None]
        if unknown and (is_add_unfinished or self._ledger.has_changed_ids()):
            with _tolerated():  # a row that the store rejects must not block other runs
                entries = [e for e in entries if e.store_id is not None] + self._put(unknown)
                self._commit()
        self._delete(entries)
        # A store that makes up its ids gave the second add new ones, and may keep the first rows.
        added_twice = {entry.id for entry in unknown}
        made_up = {
            entry.id: entry._replace(store_id=None)
            for entry in entries
            if entry.id in added_twice and entry.store_id and entry.id not in str(entry.store_id)
        }
        self._ledger.save_store_ids(list(made_up.values()))
        self._checker.reader.without_ids.update(made_up)
        return [made_up.get(entry.id, entry) for entry in entries]

    def _delete(self, entries: list[Entry]) -> None:
        """What a store returns from a delete says little, so the caller looks at the rows."""
        try:
            self._delete_those_held(entries)
        except OUTAGES:
            raise
        except Exception:
            if not any((self._checker.reader.copies(entries, 1) or {}).values()):
                # Some stores fail to delete until an add has made their collection.
                entries = self._add(entries)
                self._checker.wait_for_any(entries)
            try:
                self._delete_those_held(entries)
            except Exception as error:
                if isinstance(error, OUTAGES) or self._ledger.bound_to():
                    raise
                raise _cannot_delete(error) from error

    def _delete_those_held(self, entries: list[Entry]) -> None:
        self._has_written = True
        try:
            self._store.delete(list(map(self._store.id_of, entries)))
        except OUTAGES:
            raise
        except Exception:  # FAISS, for one, deletes nothing unless it holds every id
            if (held := self._checker.reader.fetch(entries)) is None:
                raise
            if held:
                self._store.delete([self._store.id_of(e) for e in entries if e.id in held])

    def _delete_again(self) -> None:
        """Rows that were deleted before, and that a store which fell behind may hold."""
        for deleted in self._ledger.batches(self._ledger.deletions(is_due=True)):
            try:
                self._delete_those_held(deleted)
            except OUTAGES:
                raise
            except Exception as error:  # it may hold none of them, and we cannot tell
                message = f"The store failed to delete old rows: {error!r}. The next run tries too."
                warnings.warn(message, stacklevel=2)
                return
            self._checker.confirm_deleted_again(deleted)
            self._ledger.remember_deleted(deleted)
            self._commit()


def _cannot_delete(error: Exception) -> SyncError:
    return SyncError(
        f"This store cannot delete by id ({error!r}), so an edit would leave old rows in it. "
        "Unless that error passes, use one that can, such as Chroma, Qdrant or Postgres."
    )


@contextmanager
def _tolerated() -> Iterator[None]:
    """Passes over a store's refusal of a call."""
    try:
        yield
    except (*OUTAGES, SyncError):
        raise
    except Exception:
        return
