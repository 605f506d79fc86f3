"""A source's rows, places and text as the ledger holds them, for changing them without a split."""

import json

from crumbsplit.sync.ledger.connection import Database
from crumbsplit.sync.places import RowPlace, Split, migrated
from crumbsplit.sync.rows import Row, to_json

_OF_SOURCE = "WHERE namespace = ? AND source = ?"


def saved_split(database: Database, namespace: str, source: str) -> tuple[list[str], Split]:
    """The current rows' ids, and the rows in the order of the text."""
    found = database.run(
        f"""SELECT id, text, coalesce(embedded, text), fields, coalesce(place, '[[], null, null]')
            FROM rows LEFT JOIN places USING (number) {_OF_SOURCE} AND +state IN ('live', 'lost')
            ORDER BY json_extract(place, '$[0][0][0]') NULLS LAST, number""",
        [namespace, source],
    )
    ids, rows, places = list[str](), [], []
    with database.decoding():
        for id, text, embedded, fields, place in found:
            spans, follows, pages = json.loads(place)
            seam = follows[1:] if follows and follows[:1] == ids[-1:] else None
            ids.append(id)
            rows.append(Row(text, embedded, json.loads(fields)))
            places.append(RowPlace(spans, seam, pages))
    texts = database.run(f"SELECT text FROM texts {_OF_SOURCE}", [namespace, source])
    return ids, Split(rows, places, texts[0][0] if texts else None)


def place_records(ids: list[str], places: list[RowPlace]) -> list[tuple[str, str]]:
    return [
        (ids[at], to_json([spans, seam and [ids[at - 1], *seam], pages]))
        for at, (spans, seam, pages) in enumerate(places)
    ]


def migrate_splits(database: Database) -> None:
    """From format 3 to 4. Only a splitter that was exactly ours gave a source a digest."""
    for *key, is_ours in database.run(
        """SELECT namespace, source, digest IS NOT NULL
            FROM texts LEFT JOIN sources USING (namespace, source)"""
    ):
        ids, split = saved_split(database, *key)
        with database.decoding():
            split, is_unsure = migrated(key[1], split, is_ours=is_ours)
        if is_unsure:
            database.run(f"DELETE FROM sources {_OF_SOURCE}", key)
        database.run(f"UPDATE texts SET text = ? {_OF_SOURCE}", [split.text, *key])
        database.run_each(
            "REPLACE INTO places SELECT number, :place FROM rows WHERE id = :id",
            [{"id": id, "place": place} for id, place in place_records(ids, split.places)],
        )
