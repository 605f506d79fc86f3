"""Chunk dedup: the first chunk with a given content stays."""

import logging
from collections.abc import Collection

from crumbsplit.chunk import Removed
from crumbsplit.drafts.context import SEPARATOR, embedded_text
from crumbsplit.drafts.draft import Draft
from crumbsplit.drafts.ruler import Ruler

logger = logging.getLogger("crumbsplit")

_SIZEABLE_DOCUMENT = 5000


def drop_repeated_chunks(
    drafts: list[Draft], ruler: Ruler, name: str | None
) -> tuple[list[Draft], list[Removed], list[int]]:
    """The drafts that stay, the rest, and for each of those how far back its last copy was.

    Contents are compared, not their MD5s: that is faster, and no collision can lose text.
    """
    options = ruler.options
    if options.dedup == "off" or len({len(draft.content) for draft in drafts}) == len(drafts):
        return drafts, [], []
    window = options.dedup_window or len(drafts)
    kept: list[Draft] = []
    seen: dict[str, tuple[int, int]] = {}  # index among the kept, and of the last copy among all
    copies: dict[int, list[Draft]] = {}
    named: dict[int, dict[tuple[str, ...], None]] = {}  # the paths that a survivor names
    removed, distances = [], []
    for position, draft in enumerate(drafts):
        index, last_position = seen.get(draft.content, (-1, 0))
        goes = index >= 0 and len(kept) - index <= window
        if goes and options.rules.names_copies:
            paths = named.setdefault(index, {kept[index].section.path: None})
            goes = _can_name(kept[index], paths, draft.section.path, ruler)
            if goes and draft.section.path:
                paths[draft.section.path] = None
        if not goes:
            index = len(kept)
            kept.append(draft)
        else:
            copies.setdefault(index, []).append(draft)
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
    for index, dropped in copies.items():
        kept[index] = survivor = kept[index].copy()
        survivor.copies = tuple(dropped)
    return kept, ruler.document.source.located(removed), distances


def _can_name(
    survivor: Draft, named: Collection[tuple[str, ...]], path: tuple[str, ...], ruler: Ruler
) -> bool:
    """Whether a search for a copy's headings would find the survivor."""
    if not path or path in named:
        return True
    others = [SEPARATOR.join(other) for other in (*named, path) if other != survivor.section.path]
    text = embedded_text(ruler.context(survivor.section), survivor.content, others)
    return ruler.options.context and ruler.allows(text)


def warn_if_mostly_repeats(name: str | None, removed: int, total: int) -> None:
    if total >= _SIZEABLE_DOCUMENT and 2 * removed > total:
        logger.warning(
            "%r: dedup removed %d%% of the text, which often means a broken extraction",
            name or "text",
            100 * removed // total,
        )
