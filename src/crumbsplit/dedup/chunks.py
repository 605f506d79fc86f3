"""Chunk dedup: the first chunk with a given content stays, within a document or across many."""

import json
import logging
from collections import Counter
from collections.abc import Collection
from typing import Any

from crumbsplit.chunk import Chunk, Removed, fingerprint
from crumbsplit.packing.draft import SEPARATOR, Draft, context_lines
from crumbsplit.packing.ruler import Ruler

logger = logging.getLogger("crumbsplit")

_SIZEABLE_DOCUMENT = 5000

MOST_LISTED = 20

Metadata = dict[str, Any]  # as in `Chunk.to_dict()`


def drop_repeated_chunks(
    drafts: list[Draft], ruler: Ruler, name: str | None
) -> tuple[list[Draft], dict[Draft, list[Draft]], list[Removed], list[int]]:
    """The drafts that stay, their copies, those as removals, and how far back each last stood.

    Contents are compared, not their MD5s: that is faster, and no collision can lose text.
    """
    options = ruler.options
    if options.dedup == "off" or len({len(draft.content) for draft in drafts}) == len(drafts):
        return drafts, {}, [], []
    window = options.dedup_window or len(drafts)
    kept: list[Draft] = []
    seen: dict[str, tuple[int, int]] = {}  # index among the kept, and of the last copy among all
    copies: dict[Draft, list[Draft]] = {}
    named: dict[int, dict[tuple[str, ...], None]] = {}  # the paths that a survivor names
    removed, distances = [], []
    for position, draft in enumerate(drafts):
        index, last_position = seen.get(draft.content, (-1, 0))
        goes = index >= 0 and len(kept) - index <= window
        if goes:
            paths = named.setdefault(index, {kept[index].section.path: None})
            goes = _can_name(kept[index], paths, draft.section.path, ruler)
            if goes and draft.section.path:
                paths[draft.section.path] = None
        if not goes:
            index = len(kept)
            kept.append(draft)
        else:
            copies.setdefault(kept[index], []).append(draft)
            original = (kept[index].start, kept[index].end)
            removed += [Removed(a, b, "duplicate_chunk", original) for a, b in draft.ranges]
            distances.append(position - last_position)
            logger.info(
                "%r: dropped a repeated %s chunk under %r",
                name or "text",
                draft.type,
                draft.section.path,
            )
        seen[draft.content] = (index, position)
    return kept, copies, ruler.document.source.located(removed), distances


def _can_name(
    survivor: Draft, named: Collection[tuple[str, ...]], path: tuple[str, ...], ruler: Ruler
) -> bool:
    """Whether a search for a copy's headings would find the survivor."""
    if not path or path in named:
        return True
    others = [SEPARATOR.join(other) for other in (*named, path) if other != survivor.section.path]
    text = context_lines(ruler.context(survivor.section), others) + survivor.content
    return ruler.options.context and ruler.text_fits(text)


def warn_if_mostly_repeats(name: str | None, removed: int, total: int) -> None:
    if total >= _SIZEABLE_DOCUMENT and 2 * removed > total:
        logger.warning(
            "%r: dedup removed %d%% of the text, which often means a broken extraction",
            name or "text",
            100 * removed // total,
        )


def copy_key(chunk: Chunk) -> str:
    """What copies in different documents share, so that the survivor names all their headings."""
    return fingerprint("\0".join([chunk.text, *chunk.breadcrumbs]))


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
