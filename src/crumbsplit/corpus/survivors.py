"""Dedup across the documents of a local run, whose records wait on disk for their copies."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from crumbsplit.corpus.records import Record, to_line
from crumbsplit.dedup.copies import Copies
from crumbsplit.stats import Stats, duplicate_kind


class Survivors:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._copies = Copies()
        self._counts: Counter[tuple[str, str]] = Counter()
        self._chars = 0

    def add(self, records: Iterable[Record]) -> None:
        """Take a document's records. Documents must come in order of source."""
        for key, line in records:
            if self._copies.survives(key):
                self._file.write(line)
                continue
            metadata = json.loads(line)["metadata"]
            self._copies.note(key, metadata)
            self._counts[metadata["type"], metadata["flush_reason"]] += 1
            self._chars += metadata["char_count"]

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        for key, line in zip(self._copies.survivors, self._file, strict=True):
            if key in self._copies.totals:
                record = json.loads(line)
                record["metadata"] = self._copies.listed_in(key, record["metadata"])
                line = to_line(record)
            yield line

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
