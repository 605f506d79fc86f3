"""What one run has to do. It lies in temporary tables, so memory does not grow with the input."""

import pickle
import random
from collections.abc import Iterable, Iterator
from typing import Any

from crumbsplit.sync.ledger import Ledger
from crumbsplit.sync.report import SyncReport
from crumbsplit.sync.rows import Entry, Row, with_ids

_TABLES = (
    "CREATE TEMP TABLE given (source TEXT PRIMARY KEY)",
    "CREATE TEMP TABLE documents (source TEXT, document BLOB)",
    "CREATE INDEX documents_by_source ON documents (source)",
    "CREATE TEMP TABLE outgoing (source TEXT, id TEXT, PRIMARY KEY (source, id)) WITHOUT ROWID",
    "CREATE TEMP TABLE missing (key BLOB PRIMARY KEY, source TEXT, text TEXT)",
)
_CURRENT = ("live", "lost")
_INCOMING = "state = 'planned' AND source IN given"
_REFILLED = """state = 'lost' AND NOT EXISTS (
    SELECT 1 FROM outgoing WHERE source = rows.source AND id = rows.id)"""


class Plan:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.sources = self.sources_with_rows = self.sources_removed = self._unchanged = 0
        for statement in _TABLES:
            ledger.query(statement)

    def hold(self, source: str, document: object) -> None:
        """A source's last document may be the run's last, so none is split before all are read."""
        query = self._ledger.query
        query("INSERT OR IGNORE INTO given VALUES (:source)", source=source)
        query("INSERT INTO documents VALUES (:source, :d)", source=source, d=pickle.dumps(document))

    def count_given(self) -> int:
        return int(self._ledger.column("SELECT count(*) FROM given")[0])

    def given(self) -> Iterator[tuple[str, list[Any]]]:
        column = self._ledger.column
        for number in range(1, self.count_given() + 1):
            (source,) = column("SELECT source FROM given WHERE rowid = :number", number=number)
            sql = "SELECT document FROM documents WHERE source = :source ORDER BY rowid"
            yield source, list(map(pickle.loads, column(sql, source=source)))

    def known_sources(self) -> int:
        sql = f"""SELECT count(DISTINCT source) FROM rows
            WHERE namespace = :namespace AND state IN {_CURRENT}"""
        return int(self._ledger.column(sql)[0])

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

    def replace(self, source: str, rows: list[Row]) -> None:
        """Plan that a source has these rows, and no others."""
        current, incoming = self._current_rows(source), []
        for id, row in with_ids(self._ledger.namespace, source, rows):
            state = current.pop(id, None)
            self._unchanged += state == "live"
            if state is None:
                incoming.append((id, row))
        if incoming:
            self._ledger.add_planned(source, incoming)
        self._let_go(source, current)
        self.sources += 1
        self.sources_with_rows += bool(rows)

    def remove(self, source: str) -> None:
        current = self._current_rows(source)
        self._let_go(source, current)
        self.sources_removed += bool(current)

    def remove_others(self) -> None:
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

    def _let_go(self, source: str, ids: Iterable[str]) -> None:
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
        return SyncReport(
            sources=self.sources,
            sources_removed=self.sources_removed,
            rows_added=rows,
            rows_deleted=query("SELECT count(*) FROM outgoing")[0][0],
            rows_unchanged=self._unchanged,
            texts_embedded=texts,
            characters_embedded=embedded,
            texts_reused=rows - texts,
            characters_reused=characters - embedded,
        )

    def missing_texts(self, count: int) -> Iterator[list[tuple[str, str]]]:
        """Batches of texts, each after the first source that has it."""
        sql = "SELECT source, text FROM missing WHERE rowid > :done ORDER BY rowid LIMIT :count"
        done = 0
        while texts := self._ledger.query(sql, done=done, count=count):
            done += len(texts)
            yield texts

    def incoming(self) -> Iterator[list[Entry]]:
        return self._ledger.entries(_INCOMING)

    def first_incoming(self) -> list[Entry]:
        """Rows that have their vectors. They replace none, in case the model fails after them."""
        condition = f"""{_INCOMING} AND vector IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM outgoing WHERE source = rows.source)"""
        return next(self._ledger.entries(condition), [])

    def switch_if_complete(self, source: str) -> None:
        """Once all of a source's new rows are in the store, they take the old rows' place."""
        query = self._ledger.query
        rows = "rows INDEXED BY rows_by_source"
        of_source = "WHERE namespace = :namespace AND source = :source"
        if not query(
            f"SELECT 1 FROM {rows} {of_source} AND state = 'planned' LIMIT 1", source=source
        ):
            query(f"UPDATE {rows} SET state = 'live' {of_source} AND state = 'sent'", source=source)
            self.retire("WHERE source = :source", source=source)

    def retire(self, condition: str = "", **values: object) -> None:
        self._ledger.query(
            f"UPDATE rows SET state = 'stale' WHERE id IN (SELECT id FROM outgoing {condition})",
            **values,
        )
