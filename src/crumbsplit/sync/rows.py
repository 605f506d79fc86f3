"""A store's row, its id and its vector. Stores hold the ids, so they must never change."""

import hashlib
import json
import math
import struct
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from itertools import accumulate
from pathlib import PurePath
from typing import Any, NamedTuple
from uuid import UUID

from crumbsplit.chunk import Span, store_key
from crumbsplit.sync.report import SyncError

StoreId = str | int

Vector = list[float]


class Row(NamedTuple):
    text: str
    embedded: str  # the exact string that the model reads
    fields: dict[str, Any]  # "metadata", and what else the framework needs to build the row again


class Entry(NamedTuple):
    """A row as the ledger holds it, ready for a store."""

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


def starts_of(lengths: Iterable[int]) -> list[int]:
    """Where each of a source's documents starts, when they are joined by one character each."""
    return list(accumulate((length + 1 for length in lengths), initial=0))


def documents_of(spans: Sequence[Span], starts: list[int]) -> tuple[int, int]:
    """The range of a source's documents that a row's text is from, given where each starts."""
    return bisect_right(starts, spans[0][0]) - 1, bisect_left(starts, spans[-1][1])


def vector_key(model: str, embedded: str) -> bytes:
    return hashlib.sha256(f"{model}\0{embedded}".encode()).digest()


def check_vectors(vectors: Sequence[Sequence[float]], texts: int, dimensions: int | None) -> int:
    """A bad vector that was saved would be served for good. Returns their dimensions."""
    if len(vectors) != texts:
        raise SyncError(
            f"The model returned {len(vectors)} vectors for {texts} texts: it must return one for "
            "each. If it has a limit on a batch, lower batch_size."
        )
    for vector in vectors:
        if vector is None or not len(vector) or not math.isfinite(sum(vector)):
            raise SyncError("The model returned an empty vector, or one with NaN: check the model.")
        dimensions = dimensions or len(vector)
        if len(vector) != dimensions:
            raise SyncError(
                f"The model returned {len(vector)} dimensions, and its other vectors have "
                f"{dimensions}. Another model needs its own name in model=, and its own namespace."
            )
    return dimensions or 0


def pack(vector: Sequence[float]) -> bytes:
    """A CRC-32, a `struct` code, and the numbers: in 32 bits where that loses nothing."""
    short = struct.pack(f"<{len(vector)}f", *vector)
    is_exact = struct.unpack(f"<{len(vector)}f", short) == tuple(vector)
    body = b"f" + short if is_exact else b"d" + struct.pack(f"<{len(vector)}d", *vector)
    return zlib.crc32(body).to_bytes(4) + body


def unpack(packed: bytes) -> Vector:
    if len(packed) < 5 or zlib.crc32(packed[4:]) != int.from_bytes(packed[:4]):
        raise ValueError("a vector fails its checksum")
    code, numbers = chr(packed[4]), packed[5:]
    return list(struct.unpack(f"<{len(numbers) // struct.calcsize(code)}{code}", numbers))
