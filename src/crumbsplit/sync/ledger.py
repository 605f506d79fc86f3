"""One namespace of the ledger: its rows, their states, and the saved vectors.

    planned -> sent -> live -> stale -> (gone)        live <-> lost

| State   | In the store | Belongs to its source | What any later run does |
| planned | no           | not yet               | keeps its vector        |
| sent    | unsure       | not yet               | deletes it: planned     |
| live    | yes          | yes                   |                         |
| lost    | unsure       | yes                   | writes it: live         |
| stale   | unsure       | no more               | deletes it: gone        |

An unfinished change is undone, not completed, so that a row which the model or the store rejects
cannot block the runs of other sources.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from crumbsplit.sync.database import Database
from crumbsplit.sync.rows import Entry, Row, to_json
from crumbsplit.sync.vectors import pack, unpack, vector_key

ROWS_AT_ONCE = 256


class Ledger:
    def __init__(self, database: Database, namespace: str, model: str) -> None:
        self.database, self.namespace, self.model = database, namespace, model

    def query(self, sql: str, **values: object) -> list[Any]:
        return self.database.run(sql, {"namespace": self.namespace, "model": self.model, **values})

    def column(self, sql: str, **values: object) -> list[Any]:
        return [value for (value,) in self.query(sql, **values)]

    def bound_to(self) -> tuple[str, str] | None:
        """The model and the store's name, once the store may hold a row."""
        found = self.query(
            """SELECT model, store FROM namespaces WHERE name = :namespace AND EXISTS (
                SELECT 1 FROM rows WHERE namespace = :namespace AND state != 'planned')"""
        )
        return found[0] if found else None

    def bind(self, store: str) -> None:
        self.query("REPLACE INTO namespaces VALUES (:namespace, :model, :store)", store=store)

    def states(self, source: str) -> dict[str, str]:
        sql = "SELECT id, state FROM rows WHERE namespace = :namespace AND source = :source"
        return dict(self.query(sql, source=source))

    def add_planned(self, source: str, rows: Iterable[tuple[str, Row]]) -> None:
        self.database.run_each(
            "INSERT INTO rows VALUES (NULL, ?1, ?2, ?3, 'planned', ?4, ?5, nullif(?6, ?5), ?7)",
            [
                (id, self.namespace, source, key, row.text, row.embedded, to_json(row.fields))
                for id, row in rows
                for key in [vector_key(self.model, row.embedded)]
            ],
        )

    def mark(self, ids: Iterable[str], state: str) -> None:
        self.database.run_each("UPDATE rows SET state = ? WHERE id = ?", [(state, i) for i in ids])

    def mark_all_lost(self) -> None:
        self.query("UPDATE rows SET state = 'lost' WHERE namespace = :namespace AND state = 'live'")

    def forget(self, ids: Iterable[str]) -> None:
        self.database.run_each("DELETE FROM rows WHERE id = ?", [(id,) for id in ids])

    def drain(self, state: str) -> Iterator[list[str]]:
        """Batches of ids, which the caller must move to another state."""
        sql = "SELECT id FROM rows WHERE namespace = :namespace AND state = :state LIMIT :count"
        return iter(lambda: self.column(sql, state=state, count=ROWS_AT_ONCE), [])

    def entries(self, condition: str) -> Iterator[list[Entry]]:
        """Batches of whole rows with their vectors, in the order in which they were planned."""
        sql = f"""SELECT number, id, source, text, coalesce(embedded, text), fields, vector
            FROM rows INDEXED BY rows_by_state LEFT JOIN vectors USING (key)
            WHERE namespace = :namespace AND {condition} AND number > :last
            ORDER BY number LIMIT :count"""
        last = 0
        while found := self.query(sql, last=last, count=ROWS_AT_ONCE):
            last = found[-1][0]
            with self.database.decoding():
                entries = [
                    Entry(id, source, Row(text, embedded, json.loads(fields)), unpack(vector))
                    for _, id, source, text, embedded, fields, vector in found
                ]
            yield entries

    def dimensions(self) -> int | None:
        saved = self.column("SELECT vector FROM vectors WHERE model = :model LIMIT 1")
        with self.database.decoding():
            return len(unpack(saved[0])) if saved else None

    def save_vectors(self, texts: Sequence[str], vectors: Sequence[Sequence[float]]) -> None:
        self.database.run_each(
            "INSERT INTO vectors VALUES (?, ?, ?)",
            [
                (vector_key(self.model, text), self.model, pack(vector))
                for text, vector in zip(texts, vectors, strict=True)
            ],
        )

    def evict(self) -> None:
        """Drop the vectors that no row of any namespace uses."""
        self.query(
            """DELETE FROM vectors WHERE key IN (SELECT key FROM released
                WHERE NOT EXISTS (SELECT 1 FROM rows WHERE rows.key = released.key))"""
        )
        self.query("DELETE FROM released")
