"""What one run has to do. It lies in temporary tables, so memory does not grow with the input."""

import pickle
import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from crumbsplit.sync.ledger.namespace import Ledger
from crumbsplit.sync.ledger.splits import place_records
from crumbsplit.sync.places import Split
from crumbsplit.sync.report import SyncReport
from crumbsplit.sync.rows import Entry, with_ids

_TABLES = (
    "CREATE TEMP TABLE input (source TEXT PRIMARY KEY, digest BLOB)",
    "CREATE TEMP VIEW given AS SELECT source FROM input",
    "CREATE TEMP TABLE replaced (source TEXT PRIMARY KEY, digest BLOB)",
    "CREATE TEMP TABLE documents (source TEXT, document BLOB)",
    "CREATE INDEX documents_by_source ON documents (source)",
    "CREATE TEMP TABLE outgoing (source TEXT, id TEXT, PRIMARY KEY (source, id)) WITHOUT ROWID",
    # These two replace a source's text and places in the commit that switches its rows.
    "CREATE TEMP TABLE new_texts (source TEXT PRIMARY KEY, text TEXT)",
    "CREATE TEMP TABLE new_places (source TEXT, id TEXT, place TEXT)",
    "CREATE INDEX new_places_by_source ON new_places (source)",
    "CREATE TEMP TABLE missing (key BLOB PRIMARY KEY, source TEXT, text TEXT)",
)
_BATCH_BYTES = 300_000  # OpenAI takes that many tokens in a call, and a token has a byte or more
_CURRENT = ("live", "lost")
_INCOMING = "state = 'planned' AND source IN given"
_REPLACES_NONE = "NOT EXISTS (SELECT 1 FROM outgoing WHERE source = rows.source)"
_REFILLED = """state = 'lost' AND NOT EXISTS (
    SELECT 1 FROM outgoing WHERE source = rows.source AND id = rows.id)"""


class Plan:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.sources_with_rows = self._unchanged = 0
        self.names: dict[str, list[str]] = defaultdict(list)  # by the report's field
        self._last_ready = 0  # the number of the last row that `ready` has passed
        for statement in _TABLES:
            ledger.query(statement)

    def give(self, source: str, digest: bytes | None) -> None:
        sql = """INSERT INTO input VALUES (:source, :digest)
            ON CONFLICT (source) DO UPDATE SET digest = :digest"""
        self._ledger.query(sql, source=source, digest=digest)

    def given_digest(self, source: str) -> list[bytes | None]:
        """The list is empty if the source has not been given."""
        return self._ledger.column("SELECT digest FROM input WHERE source = :source", source=source)

    def count_given(self) -> int:
        return int(self._ledger.column("SELECT count(*) FROM given")[0])

    def given(self) -> Iterator[tuple[str, bytes | None]]:
        sql = "SELECT source, digest FROM input WHERE rowid > :done ORDER BY rowid LIMIT 1000"
        done = 0
        while found := self._ledger.query(sql, done=done):
            done += len(found)
            yield from found

    def hold(self, source: str, document: object) -> None:
        """A source's last document may be the run's last, so none is split before all are read."""
        sql = "INSERT INTO documents VALUES (:source, :document)"
        self._ledger.query(sql, source=source, document=pickle.dumps(document))

    def held(self, source: str) -> list[Any]:
        sql = "SELECT document FROM documents WHERE source = :source ORDER BY rowid"
        return list(map(pickle.loads, self._ledger.column(sql, source=source)))

    def sample(self) -> list[Entry]:
        """Rows that the store must hold: the newest, some of the given sources', and any."""
        live = "SELECT number FROM rows {} WHERE namespace = :namespace AND state = 'live' {}"
        newest = live.format("", "ORDER BY number DESC LIMIT 20")
        parts = (
            newest,
            live.format(
                "INDEXED BY rows_by_source", "AND source IN given ORDER BY random() LIMIT 80"
            ),
            live.format("", "AND number >= :around ORDER BY number LIMIT 20"),
            live.format("", "AND number < :around ORDER BY number DESC LIMIT 20"),
        )
        first = self._ledger.column(live.format("", "ORDER BY number LIMIT 1"))
        if not first:
            return []
        around = random.SystemRandom().randint(first[0], self._ledger.column(newest)[0])
        union = " UNION ".join(f"SELECT * FROM ({part})" for part in parts)
        return self._ledger.select(union, around=around)

    def skip(self, source: str, digest: bytes | None) -> bool:
        """Keep a source's rows if they were made from the same input."""
        sql = """SELECT 1 FROM sources
            WHERE namespace = :namespace AND source = :source AND digest = :digest"""
        if is_same := bool(self._ledger.query(sql, source=source, digest=digest)):
            self.keep(source)
        return is_same

    def keep(self, source: str) -> None:
        states = list(self._current_rows(source).values())
        self._unchanged += states.count("live")
        self.sources_with_rows += bool(states)

    def leave_open(self, source: str) -> None:
        """A dry run cannot know the rows of a source that it does not load."""
        self._current_rows(source)
        self.names["to_load"].append(source)

    def has_rows(self, source: str) -> bool:
        return bool(self._current_rows(source))

    def replace(self, source: str, split: Split, digest: bytes | None) -> None:
        """Plan that a source has these rows, and no others."""
        rows, current, incoming = split.rows, self._current_rows(source), []
        change = "added" if not current else "changed" if rows else "emptied"
        identified = dict(with_ids(self._ledger.namespace, source, rows))
        places = [(source, *one) for one in place_records(list(identified), split.places)]
        for id, row in identified.items():
            state = current.pop(id, None)
            self._unchanged += state == "live"
            if state is None:
                incoming.append((id, row))
        if incoming:
            self._ledger.add_planned(source, incoming)
        self._let_go(source, current, split.text if rows else None)
        self._ledger.database.run_each("INSERT INTO new_places VALUES (?, ?, ?)", places)
        sql = "INSERT INTO replaced VALUES (:source, :digest)"
        self._ledger.query(sql, source=source, digest=digest)
        self.sources_with_rows += bool(rows)
        if incoming or current:
            self.names[change].append(source)

    def remove(self, source: str) -> None:
        self._ledger.forget_digest(source)
        if current := self._current_rows(source):
            self._let_go(source, current, None)
            self.names["removed"].append(source)

    def remove_others(self) -> None:
        for table in ("sources", "loads"):  # also the digests of sources that have no rows
            sql = f"DELETE FROM {table} WHERE namespace = :namespace AND source NOT IN given"
            self._ledger.query(sql)
        sql = """SELECT source FROM rows WHERE namespace = :namespace AND source > :last
            AND source NOT IN given ORDER BY source LIMIT 1"""
        found = [""]
        while found := self._ledger.column(sql, last=found[0]):
            self.remove(found[0])

    def _current_rows(self, source: str) -> dict[str, str]:
        """This run takes the place of any unfinished change to the source."""
        states = self._ledger.states(source)
        if unfinished := [id for id, state in states.items() if state not in _CURRENT]:
            self._ledger.forget(unfinished)
        return {id: state for id, state in states.items() if state in _CURRENT}

    def _let_go(self, source: str, ids: Iterable[str], text: str | None) -> None:
        self._ledger.query(
            "INSERT INTO new_texts VALUES (:source, :text)", source=source, text=text
        )
        if values := [(source, id) for id in ids]:
            self._ledger.database.run_each("INSERT INTO outgoing VALUES (?, ?)", values)

    def close(self) -> SyncReport:
        """Find the texts that have no vector, and say what carrying out the plan will do."""
        query = self._ledger.query
        added = " UNION ALL ".join(
            f"""SELECT key, source, coalesce(embedded, text) AS text
                FROM rows INDEXED BY rows_by_state WHERE namespace = :namespace AND {condition}"""
            for condition in (_INCOMING, _REFILLED)
        )
        query(
            f"""INSERT OR IGNORE INTO missing SELECT * FROM ({added}) AS added
                WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE key = added.key)"""
        )
        totals = "SELECT count(*), coalesce(sum(length(text)), 0) FROM ({})"
        ((rows, characters),) = query(totals.format(added))
        ((texts, embedded),) = query(totals.format("missing"))
        names: dict[str, Any] = {field: tuple(names) for field, names in self.names.items()}
        return SyncReport(
            sources=self.count_given(),
            sources_removed=len(self.names["removed"]),
            rows_added=rows,
            rows_deleted=query("SELECT count(*) FROM outgoing")[0][0],
            rows_unchanged=self._unchanged,
            texts_embedded=texts,
            characters_embedded=embedded,
            texts_reused=rows - texts,
            characters_reused=characters - embedded,
            **names,
        )

    def missing_texts(self, count: int) -> Iterator[list[tuple[str, str]]]:
        """Batches of texts, each after the first source that has it."""
        sql = "SELECT source, text FROM missing WHERE rowid > :done ORDER BY rowid LIMIT :count"
        done = 0
        while texts := self._ledger.query(sql, done=done, count=count):
            sizes = list(accumulate(len(text.encode()) for _, text in texts))
            texts = texts[: max(bisect_right(sizes, _BATCH_BYTES), 1)]
            done += len(texts)
            yield texts

    def incoming(self) -> Iterator[list[Entry]]:
        return self._ledger.entries_where(_INCOMING)

    def first_incoming(self) -> list[Entry]:
        """Rows that have their vectors. They replace none, in case the model fails after them."""
        condition = f"{_INCOMING} AND vector IS NOT NULL AND {_REPLACES_NONE}"
        return next(self._ledger.entries_where(condition), [])

    def ready(self) -> list[Entry]:
        """The next batch's rows that replace none. It is empty until the batch is embedded."""
        after = self._last_ready
        self._last_ready = self._ledger.end_of_embedded_batch(_INCOMING, after) or after
        numbers = f"""SELECT number FROM rows INDEXED BY rows_by_state WHERE namespace = :namespace
            AND {_INCOMING} AND {_REPLACES_NONE} AND number > :after AND number <= :last"""
        return self._ledger.select(numbers, after=after, last=self._last_ready)

    def switch_if_complete(self, source: str) -> None:
        """Once all of a source's new rows are in the store, they take the old rows' place."""
        query = self._ledger.query
        rows = "rows INDEXED BY rows_by_source"
        of_source = "WHERE namespace = :namespace AND source = :source"
        if not query(
            f"SELECT 1 FROM {rows} {of_source} AND state = 'planned' LIMIT 1", source=source
        ):
            query(f"UPDATE {rows} SET state = 'live' {of_source} AND state = 'sent'", source=source)
            self.retire(source)

    def switch_all(self) -> None:
        """Where there is no store, the new rows take the old rows' place at once."""
        own = "WHERE namespace = :namespace"
        self._ledger.query(f"UPDATE rows SET state = 'live' {own} AND {_INCOMING}")
        self.retire()
        self._ledger.query(f"DELETE FROM rows {own} AND state = 'stale'")

    def retire(self, source: str | None = None) -> None:
        """Let the old rows go. In the same commit, the digests come to stand for the new ones."""
        condition = "" if source is None else "WHERE source = :source"
        for sql in (
            f"UPDATE rows SET state = 'stale' WHERE id IN (SELECT id FROM outgoing {condition})",
            f"REPLACE INTO sources SELECT :namespace, source, digest FROM replaced {condition}",
            f"""DELETE FROM loads WHERE namespace = :namespace
                AND source IN (SELECT source FROM given {condition})""",
            f"REPLACE INTO texts SELECT :namespace, source, text FROM new_texts {condition}",
            f"""DELETE FROM texts WHERE namespace = :namespace AND text IS NULL
                AND source IN (SELECT source FROM new_texts {condition})""",
            f"""REPLACE INTO places SELECT number, place
                FROM (SELECT id, place FROM new_places {condition}) CROSS JOIN rows USING (id)""",
            f"DELETE FROM new_texts {condition}",
            f"DELETE FROM new_places {condition}",
        ):
            self._ledger.query(sql, source=source)
