"""Dedup across documents: the first copy stays, and lists the others.

The caller offers chunks in the order in which they rank. A survivor's text and uuid stay as they
are, since they must not depend on other documents.
"""

import json
from collections import Counter
from typing import Any

from crumbsplit.chunk import Chunk, fingerprint
from crumbsplit.options import Options

MOST_LISTED = 20

Metadata = dict[str, Any]  # as in `Chunk.to_dict()`


def copy_key(chunk: Chunk, options: Options) -> str:
    """What copies share. Under the preset, the survivor must name all the headings of a copy."""
    if options.rules.names_copies:
        return fingerprint("\0".join([chunk.text, *chunk.breadcrumbs]))
    return chunk.id


class Copies:
    def __init__(self) -> None:
        self.survivors: dict[str, None] = {}  # their keys, in order
        self.totals: Counter[str] = Counter()
        self._places: dict[str, list[str]] = {}  # as JSON, which takes a fifth of the memory

    def survives(self, key: str) -> bool:
        is_first = key not in self.survivors
        self.survivors[key] = None
        return is_first

    def note(self, key: str, copy: Metadata) -> None:
        """A dropped chunk stands for itself and for the copies in its own document."""
        own = {name: copy[name] for name in ("source", "breadcrumbs", "spans")}
        places = [own, *copy["duplicates"]]
        self.totals[key] += len(places)
        listed = self._places.setdefault(key, [])
        listed += [json.dumps(place) for place in places[: MOST_LISTED - len(listed)]]

    def listed_in(self, key: str, survivor: Metadata) -> Metadata:
        """The survivor's metadata, with the copies that were noted."""
        places = [json.loads(place) for place in self._places.get(key, [])]
        return survivor | {
            "duplicates": survivor["duplicates"] + places,
            "duplicates_total": survivor["duplicates_total"] + self.totals[key],
        }
