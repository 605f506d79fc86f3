"""Dedup across documents: the first copy by source and position stays, and lists the others."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from crumbsplit.corpus.records import id_of, join_metadata, split_metadata
from crumbsplit.stats import Stats, duplicate_kind

MOST_LISTED_COPIES = 20

Metadata = dict[str, Any]


def add_copies(survivor: Metadata, first_copies: Iterable[Metadata], total: int) -> None:
    """Record copies in the survivor. Its text and uuid stay, since they must not need them."""
    places = [
        place
        for copy in first_copies
        for place in (
            {key: copy[key] for key in ("source", "breadcrumbs", "spans")},
            *copy["duplicates"],
        )
    ]
    survivor["duplicates"] = [*survivor["duplicates"], *places[:MOST_LISTED_COPIES]]
    survivor["duplicates_total"] += total


def places_of(copy: Metadata) -> int:
    """A dropped chunk stands for itself and for the copies in its own document."""
    return 1 + int(copy["duplicates_total"])


class Survivors:
    """Holds records on disk until every copy is known. Only ids and offsets stay in memory."""

    def __init__(self) -> None:
        self._kept = tempfile.TemporaryFile(buffering=1 << 20)  # noqa: SIM115 - see close()
        self._dropped = tempfile.TemporaryFile(buffering=1024)  # noqa: SIM115
        self._dropped_size = 0
        self._copies: dict[bytes, list[int] | None] = {}  # the total, then offsets in `_dropped`
        self._counts: Counter[tuple[str, str]] = Counter()
        self._chars = 0

    def add(self, lines: Iterable[bytes]) -> None:
        """Take a document's records. Documents must come in order of source."""
        copies = self._copies
        for line in lines:
            key = id_of(line)
            if key not in copies:
                copies[key] = None
                self._kept.write(line)
                continue
            encoded = split_metadata(line)[1]
            metadata = json.loads(encoded.decode())
            listed = copies[key] = copies[key] or [0]
            listed[0] += places_of(metadata)
            if len(listed) <= MOST_LISTED_COPIES:
                listed.append(self._dropped_size)
                self._dropped_size += self._dropped.write(encoded + b"\n")
            self._counts[metadata["type"], metadata["flush_reason"]] += 1
            self._chars += metadata["char_count"]

    def __iter__(self) -> Iterator[bytes]:
        self._kept.seek(0)
        for line in self._kept:
            if listed := self._copies[id_of(line)]:
                head, encoded = split_metadata(line)
                metadata = json.loads(encoded.decode())
                add_copies(metadata, map(self._read_copy, listed[1:]), listed[0])
                line = join_metadata(head, metadata)
            yield line

    def _read_copy(self, offset: int) -> Metadata:
        self._dropped.seek(offset)
        return dict(json.loads(self._dropped.readline().decode()))

    def correction(self) -> Stats:
        """What to add to the documents' own statistics."""
        total = Stats(duplicate_chars=self._chars)
        for (chunk_type, reason), count in self._counts.items():
            total += Stats(
                total_chunks_added=-count,
                duplicates_prevented=count,
                duplicates_by_kind={duplicate_kind(chunk_type): count},
                chunks_by_type={chunk_type: -count},
                chunks_by_flush_reason={reason: -count},
            )
        return total

    def close(self) -> None:
        self._kept.close()
        self._dropped.close()
