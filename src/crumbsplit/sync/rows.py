"""A row of a store, its JSON and its id. Stores hold the ids, so they must never change."""

import json
from collections.abc import Iterable, Iterator
from datetime import date, time
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

from crumbsplit.chunk import store_key
from crumbsplit.sync.errors import SyncError
from crumbsplit.sync.vectors import Vector

StoreId = str | int


class Row(NamedTuple):
    text: str
    embedded: str  # the exact string that the model reads
    fields: dict[str, Any]  # "metadata", and what else the framework needs to build the row again


class Entry(NamedTuple):
    """A row that is ready for a store."""

    id: str
    source: str
    row: Row
    vector: Vector
    store_id: StoreId | None = None  # what `add` returned: "" for the given id, None if unknown


def _plain(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, PurePath | UUID):
        return str(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


to_json = json.JSONEncoder(default=_plain).encode
_to_sorted_json = json.JSONEncoder(default=_plain, sort_keys=True).encode


def plain_metadata(source: str, metadata: dict[str, Any]) -> Any:
    """The metadata as a store will get it."""
    try:
        return json.loads(to_json(metadata))
    except (TypeError, ValueError) as error:
        raise SyncError(
            f"The metadata of {source!r} cannot be saved as JSON: {error}. "
            "Convert that value, or delete it."
        ) from error


def with_ids(namespace: str, source: str, rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    """An id covers all that a row holds, so a changed row is a new row."""
    occurrences: dict[str, int] = {}
    for row in rows:
        embedded = "" if row.embedded == row.text else row.embedded
        parts = (namespace, source, row.text, embedded, _to_sorted_json(row.fields))
        first = store_key(*parts, 0)
        occurrence = occurrences[first] = occurrences.get(first, -1) + 1
        yield store_key(*parts, occurrence) if occurrence else first, row
