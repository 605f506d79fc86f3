"""One namespace of the ledger: its rows, their states, and the saved vectors.

    planned -> sent -> live -> stale -> (gone)        live <-> lost

| State   | In the store | Belongs to its source | What any later run does |
| planned | no           | not yet               | keeps its vector        |
| sent    | unsure       | not yet               | deletes it: planned     |
| live    | yes          | yes                   |                         |
| lost    | unsure       | yes                   | writes it: live         |
| stale   | unsure       | no more               | deletes it: gone        |

An unfinished change is undone, not completed, so that a row which the model or the store rejects
cannot block the runs of other sources. A sent row goes live only after its batch is checked.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from crumbsplit.sync.ledger.connection import Database
from crumbsplit.sync.ledger.database import read_database
from crumbsplit.sync.places import RowPlace, Split
from crumbsplit.sync.rows import Entry, Row, Vector, pack, to_json, unpack, vector_key

ROWS_AT_ONCE = 256
DELETIONS_KEPT = 10_000

_ENTRY = "number, id, source, text, coalesce(embedded, text), fields, vector, store_id"
_HELD = "state IN ('live', 'lost', 'stale')"
_CURRENT_ROWS = """rows INDEXED BY rows_by_source
    WHERE namespace = :namespace AND state IN ('live', 'lost')"""

Batches = Iterator[list[Entry]]

_ROWS = "FROM rows WHERE namespace = :namespace"
_UNFINISHED = {
    "rows_to_write": f"{_ROWS} AND state IN ('planned', 'sent', 'lost')",
    "rows_to_delete": f"""FROM (SELECT id {_ROWS} AND state = 'stale'
        UNION SELECT id FROM deleted WHERE namespace = :namespace AND is_due)""",
    "rows_in_doubt": f"""FROM doubts WHERE EXISTS (SELECT 1 {_ROWS} AND id = doubts.id)
        OR EXISTS (SELECT 1 FROM deleted WHERE namespace = :namespace AND id = doubts.id)""",
}


class Ledger:
    def __init__(self, database: Database, namespace: str, model: str) -> None:
        self.database, self.namespace, self.model = database, namespace, model

    def query(self, sql: str, **values: object) -> list[Any]:
        return self.database.run(sql, {"namespace": self.namespace, "model": self.model, **values})

    def column(self, sql: str, **values: object) -> list[Any]:
        return [value for (value,) in self.query(sql, **values)]

    def bound_to(self) -> tuple[str, str] | None:
        """The model and the store's name, once the store has taken a source's rows."""
        found = self.query(
            f"""SELECT model, store FROM namespaces WHERE name = :namespace AND EXISTS (
                SELECT 1 FROM rows WHERE namespace = :namespace AND {_HELD})"""
        )
        return found[0] if found else None

    def bind(self, store: str) -> None:
        self.query(
            """INSERT INTO namespaces (name, model, store) VALUES (:namespace, :model, :store)
                ON CONFLICT (name) DO UPDATE SET model = :model, store = :store""",
            store=store,
        )

    def get(self, column: str) -> Any:
        """What is known of the namespace, or None."""
        found = self.column(f"SELECT {column} FROM namespaces WHERE name = :namespace")
        return found[0] if found else None

    def set(self, **values: object) -> None:
        columns = ", ".join(f"{column} = :{column}" for column in values)
        self.query(f"UPDATE namespaces SET {columns} WHERE name = :namespace", **values)

    def sources(self) -> list[str]:
        return self.column(f"SELECT DISTINCT source FROM {_CURRENT_ROWS} ORDER BY source")

    def count_sources(self) -> int:
        return int(self.column(f"SELECT count(DISTINCT source) FROM {_CURRENT_ROWS}")[0])

    def forget_digest(self, source: str) -> None:
        """This is safe at any time: it only costs the source a split, or a load."""
        for table in ("sources", "loads"):
            sql = f"DELETE FROM {table} WHERE namespace = :namespace AND source = :source"
            self.query(sql, source=source)

    def save_load(self, source: str, digest: bytes, split: Split) -> None:
        sql = "REPLACE INTO loads VALUES (:namespace, :source, :digest, :rows)"
        self.query(sql, source=source, digest=digest, rows=to_json(split))

    def saved_load(self, source: str, digest: bytes | None) -> Split | None:
        saved = self.column(
            """SELECT rows FROM loads
                WHERE namespace = :namespace AND source = :source AND digest = :digest""",
            source=source,
            digest=digest,
        )
        with self.database.decoding():
            for rows, places, text in map(json.loads, saved):
                return Split([Row(*row) for row in rows], [RowPlace(*one) for one in places], text)
        return None

    def states(self, source: str) -> dict[str, str]:
        sql = "SELECT id, state FROM rows WHERE namespace = :namespace AND source = :source"
        return dict(self.query(sql, source=source))

    def add_planned(self, source: str, rows: Iterable[tuple[str, Row]]) -> None:
        self.database.run_each(
            "INSERT INTO rows VALUES (NULL, ?, ?, ?, 'planned', ?, ?, ?, ?, NULL)",
            [
                (id, self.namespace, source, key, row.text, embedded, to_json(row.fields))
                for id, row in rows
                for key in [vector_key(self.model, row.embedded)]
                for embedded in [None if row.embedded == row.text else row.embedded]
            ],
        )

    def mark(self, ids: Iterable[str], state: str) -> None:
        self.database.run_each("UPDATE rows SET state = ? WHERE id = ?", [(state, i) for i in ids])

    def mark_sent(self, ids: list[str]) -> None:
        self.mark(ids, "sent")
        self.database.run_each("DELETE FROM deleted WHERE id = ?", [(id,) for id in ids])

    def distrust_store(self) -> None:
        """Every row is to be written again, and every remembered deletion made again."""
        self.query("UPDATE rows SET state = 'lost' WHERE namespace = :namespace AND state = 'live'")
        self.query("UPDATE deleted SET is_due = 1 WHERE namespace = :namespace")
        self.set(is_readable=False)

    def forget(self, ids: Iterable[str]) -> None:
        self.database.run_each("DELETE FROM rows WHERE id = ?", [(id,) for id in ids])

    def entries(self, *states: str) -> Batches:
        return self.entries_where(_is_in(states))

    def entries_where(self, condition: str) -> Batches:
        """Batches of whole rows with their vectors, in the order in which they were planned."""
        sql = f"""SELECT {_ENTRY} FROM rows INDEXED BY rows_by_state LEFT JOIN vectors USING (key)
            WHERE namespace = :namespace AND {condition} AND number > :last
            ORDER BY number LIMIT :count"""
        last = 0
        while found := self.query(sql, last=last, count=ROWS_AT_ONCE):
            last = found[-1][0]
            yield self._decoded(found)

    def end_of_embedded_batch(self, condition: str, after: int) -> int | None:
        """The number of the next batch's last row, if the batch is full and has its vectors."""
        sql = f"""SELECT max(number) FROM (
                SELECT number, key FROM rows INDEXED BY rows_by_state
                WHERE namespace = :namespace AND {condition} AND number > :after
                ORDER BY number LIMIT :count)
            CROSS JOIN vectors USING (key) GROUP BY NULL HAVING count(*) = :count"""
        return next(iter(self.column(sql, after=after, count=ROWS_AT_ONCE)), None)

    def select(self, numbers: str, **values: object) -> list[Entry]:
        """The rows whose numbers a query gives."""
        sql = f"""SELECT {_ENTRY} FROM rows LEFT JOIN vectors USING (key)
            WHERE number IN ({numbers}) ORDER BY number"""
        return self._decoded(self.query(sql, **values))

    def _decoded(self, found: list[Any]) -> list[Entry]:
        with self.database.decoding():
            return [
                Entry(id, source, Row(text, embedded, json.loads(fields)), unpack(vector), store_id)
                for _, id, source, text, embedded, fields, vector, store_id in found
            ]

    def next_to_check(self, runs: int) -> Batches:
        """The live rows after `checked_to`, in a ring of ids: as many as go round in `runs`."""
        live = "WHERE namespace = :namespace AND state = 'live'"
        left = -(-self.column(f"SELECT count(*) FROM rows {live}")[0] // runs)
        # The unary plus keeps SQLite on the index of ids, which needs no sorting.
        numbers = """SELECT number FROM rows WHERE +namespace = :namespace AND +state = 'live'
            AND id > :last ORDER BY id LIMIT :count"""
        last = self.get("checked_to") or ""
        while left:
            found = sorted(self.select(numbers, last=last, count=min(left, ROWS_AT_ONCE)))
            left, last = left - len(found), found[-1].id if found else ""
            if found:
                yield found

    def model_identity(self) -> str | None:
        return next(iter(self.column("SELECT identity FROM models WHERE name = :model")), None)

    def save_model_identity(self, identity: str) -> None:
        self.query("REPLACE INTO models VALUES (:model, :identity)", identity=identity)

    def any_embedded_row(self) -> list[Entry]:
        """One of the model's rows that has its vector, if there is one, in any namespace."""
        sql = "SELECT number FROM vectors JOIN rows USING (key) WHERE model = :model LIMIT 1"
        return self.select(sql)

    def twins(self, entry: Entry) -> list[Entry]:
        """Rows with the same embedded text that stay, in any namespace that may share the store."""
        return self.select(
            """SELECT number FROM rows INDEXED BY rows_by_key
                WHERE key = :key AND state IN ('live', 'lost') AND namespace IN (
                    SELECT name FROM namespaces WHERE store = :store)
                ORDER BY source != :source LIMIT 100""",
            key=vector_key(self.model, entry.row.embedded),
            store=self.get("store"),
            source=entry.source,
        )

    def save_store_ids(self, entries: list[Entry]) -> None:
        """The rows were added. A store may hand out an id again, which its last holder loses."""
        run_each = self.database.run_each
        reused = [(self.namespace, entry.store_id) for entry in entries if entry.store_id != ""]
        holder = "WHERE namespace = ? AND store_id = ? AND store_id != ''"
        run_each(f"UPDATE rows SET store_id = NULL {holder}", reused)
        run_each(f"DELETE FROM deleted {holder}", reused)
        run_each("UPDATE rows SET store_id = ? WHERE id = ?", [(e.store_id, e.id) for e in entries])

    def has_changed_ids(self) -> bool:
        sql = """SELECT 1 FROM rows INDEXED BY rows_by_store_id
            WHERE namespace = :namespace AND store_id != '' LIMIT 1"""
        return bool(self.query(sql))

    def remember_deleted(self, entries: list[Entry], *, is_due: bool = False) -> None:
        self.database.run_each(
            "REPLACE INTO deleted VALUES (NULL, ?, ?, ?, ?)",
            [(entry.id, self.namespace, entry.store_id, is_due) for entry in entries],
        )
        ids = [(entry.id,) for entry in entries]
        self.database.run_each("UPDATE rows SET store_id = NULL WHERE id = ?", ids)

    def deletions(self, *, is_due: bool | None = None, sample: bool = False) -> list[Entry]:
        """Rows that have only their ids. A sample has the doubted, the newest, and some others."""
        condition = "1" if is_due is None else f"is_due = {is_due}"
        sql = f"SELECT id, store_id FROM deleted WHERE namespace = :namespace AND {condition}"
        orders = ["number"]
        if sample:
            doubted = "id IN (SELECT id FROM doubts WHERE NOT present)"
            orders = [f"{doubted} DESC, number DESC LIMIT 50", "random() LIMIT 50"]
        found = dict(one for order in orders for one in self.query(f"{sql} ORDER BY {order}"))
        nothing = Row("", "", {"metadata": {}})
        return [Entry(id, "", nothing, [], store_id) for id, store_id in found.items()]

    @staticmethod
    def batches(entries: list[Entry]) -> Batches:
        return (entries[at : at + ROWS_AT_ONCE] for at in range(0, len(entries), ROWS_AT_ONCE))

    def doubt(self, faulty: Iterable[str], seen: Iterable[str], *, present: bool) -> None:
        """Of the rows that were looked at, only the faulty ones are in doubt now."""
        run_each = self.database.run_each
        if self.query("SELECT 1 FROM doubts LIMIT 1"):
            run_each(
                "DELETE FROM doubts WHERE id = ? AND present = ?", [(i, present) for i in seen]
            )
        run_each("INSERT OR IGNORE INTO doubts VALUES (?, ?)", [(id, present) for id in faulty])

    def doubts_among(self, entries: list[Entry], *, present: bool) -> frozenset[str]:
        marks = ", ".join("?" * len(entries))
        sql = f"SELECT id FROM doubts WHERE present = ? AND id IN ({marks})"
        return frozenset(
            id for (id,) in self.database.run(sql, [present, *(e.id for e in entries)])
        )

    def doubted(self, *states: str, present: bool) -> Batches:
        """Batches of the rows that are in doubt."""
        numbers = f"""SELECT number FROM doubts CROSS JOIN rows USING (id)
            WHERE present = :present AND doubts.id > :last AND namespace = :namespace
            AND {_is_in(states)} ORDER BY doubts.id LIMIT :count"""
        last = ""
        while found := self.select(numbers, present=present, last=last, count=ROWS_AT_ONCE):
            last = max(entry.id for entry in found)
            yield found

    def vector_of(self, id: str, text: str) -> Vector | None:
        """The saved vector of a row that a store gave back, if the row is ours."""
        saved = self.column(
            """SELECT vector FROM vectors WHERE key = coalesce(
                (SELECT key FROM rows WHERE id = :id), :key)""",
            id=id,
            key=vector_key(self.model, text.encode(errors="replace").decode()),
        )
        with self.database.decoding():
            return unpack(saved[0]) if saved else None

    def dimensions(self) -> int | None:
        saved = self.column("SELECT vector FROM vectors WHERE model = :model LIMIT 1")
        with self.database.decoding():
            return len(unpack(saved[0])) if saved else None

    def save_vectors(self, texts: Sequence[str], vectors: Sequence[Sequence[float]]) -> None:
        self.database.run_each(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)",
            [
                (vector_key(self.model, text), self.model, pack(vector))
                for text, vector in zip(texts, vectors, strict=True)
            ],
        )

    def tidy(self) -> None:
        """Drop the oldest deletions, doubts about rows that are gone, and unused vectors."""
        self.query(
            """DELETE FROM deleted WHERE namespace = :namespace AND NOT is_due AND number <= (
                SELECT number FROM deleted WHERE namespace = :namespace
                ORDER BY number DESC LIMIT 1 OFFSET :count)""",
            count=DELETIONS_KEPT,
        )
        self.query(
            """DELETE FROM doubts WHERE NOT EXISTS (SELECT 1 FROM rows WHERE id = doubts.id)
                AND NOT EXISTS (SELECT 1 FROM deleted WHERE id = doubts.id)"""
        )
        self.query(
            """DELETE FROM vectors WHERE key IN (SELECT key FROM released
                WHERE NOT EXISTS (SELECT 1 FROM rows WHERE rows.key = released.key))"""
        )
        self.query("DELETE FROM released")


def _is_in(states: Sequence[str]) -> str:
    return f"state IN ({', '.join(map(repr, states))})"


def namespaces(path: Path) -> list[dict[str, Any]]:
    with read_database(path, may_migrate=False) as database:
        found = database.run("SELECT name, model FROM namespaces ORDER BY name")
        with database.decoding():
            return [_status(Ledger(database, name, model)) for name, model in found]


def _status(ledger: Ledger) -> dict[str, Any]:
    def count(rest: str) -> int:
        return int(ledger.column(f"SELECT count(*) {rest}")[0])

    return {
        "namespace": ledger.namespace,
        "model": ledger.model,
        "store": ledger.get("store"),
        "sources": ledger.count_sources(),
        "rows": count(f"{_ROWS} AND state IN ('live', 'lost')"),
        "unfinished": {name: count(rest) for name, rest in _UNFINISHED.items()},
        "last_run": json.loads(ledger.get("last_run") or "null"),
    }
