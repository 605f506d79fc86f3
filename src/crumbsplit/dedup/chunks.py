"""Chunk dedup: the first chunk with a given content stays."""

import logging

from crumbsplit.markdown.document import Document
from crumbsplit.options import Options
from crumbsplit.packing.draft import Draft

logger = logging.getLogger("crumbsplit")

_SIZEABLE_DOCUMENT = 5000


def drop_repeated_chunks(
    drafts: list[Draft], document: Document, name: str | None, options: Options
) -> tuple[list[Draft], list[int]]:
    """The drafts that stay, and for each dropped one how many chunks back its last copy was.

    Contents are compared, not their MD5s: that is faster, and no collision can lose text.
    """
    if options.dedup == "off" or len({draft.content for draft in drafts}) == len(drafts):
        return drafts, []
    window = options.dedup_window or len(drafts)
    kept: list[Draft] = []
    seen: dict[str, tuple[int, int]] = {}  # index among the kept, and of the last copy among all
    distances = []
    for position, draft in enumerate(drafts):
        index, last_position = seen.get(draft.content, (-1, 0))
        if index < 0 or len(kept) - index > window:
            index = len(kept)
            kept.append(draft)
        else:
            _record_copy(kept[index], draft, document)
            distances.append(position - last_position)
            logger.info(
                "%r: dropped a repeated %s chunk under %r",
                name or "text",
                draft.type,
                draft.section.path,
            )
        seen[draft.content] = (index, position)
    return kept, distances


def _record_copy(survivor: Draft, copy: Draft, document: Document) -> None:
    if survivor.copies is None:
        survivor.copies = []
    survivor.copies.append(copy)
    for start, end in copy.ranges or document.ranges(copy.start, copy.end):
        document.source.remove(start, end, "duplicate_chunk", (survivor.start, survivor.end))


def warn_if_mostly_repeats(name: str | None, removed: int, total: int) -> None:
    if total >= _SIZEABLE_DOCUMENT and 2 * removed > total:
        logger.warning(
            "%r: dedup removed %d%% of the text, which often means a broken extraction",
            name or "text",
            100 * removed // total,
        )
