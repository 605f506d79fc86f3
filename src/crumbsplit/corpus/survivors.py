"""Dedup across documents: the first copy by source and position stays, and lists the others.

Its text and uuid stay as they are, since they must not depend on other files.
"""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from crumbsplit.corpus.records import id_of, metadata_of, to_line, with_duplicates
from crumbsplit.stats import Stats, duplicate_kind

MOST_LISTED_COPIES = 20

Metadata = dict[str, Any]


def places_of(copy: Metadata) -> list[Metadata]:
    """A dropped chunk stands for itself and for the copies in its own document."""
    return [{key: copy[key] for key in ("source", "breadcrumbs", "spans")}, *copy["duplicates"]]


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
            metadata = metadata_of(line)
            places = places_of(metadata)
            listed = copies[key] = copies[key] or [0]
            listed[0] += len(places)
            for place in places[: MOST_LISTED_COPIES + 1 - len(listed)]:
                listed.append(self._dropped_size)
                self._dropped_size += self._dropped.write(to_line(place))
            self._counts[metadata["type"], metadata["flush_reason"]] += 1
            self._chars += metadata["char_count"]

    def __iter__(self) -> Iterator[bytes]:
        """No worker can share this pass, so it parses nothing."""
        self._kept.seek(0)
        for line in self._kept:
            if listed := self._copies[id_of(line)]:
                line = with_duplicates(line, map(self._read_place, listed[1:]), listed[0])
            yield line

    def _read_place(self, offset: int) -> bytes:
        self._dropped.seek(offset)
        return bytes(self._dropped.readline()[:-1])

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
