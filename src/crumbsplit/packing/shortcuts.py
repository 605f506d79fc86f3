"""The buffer's result for the common runs, at a fraction of its cost.

Each function gives no drafts for a run that it cannot settle, which then goes to the buffer.
"""

from crumbsplit.chunk import FlushReason
from crumbsplit.markdown.kinds import Block, chunk_type
from crumbsplit.markdown.outline import Section
from crumbsplit.packing.affinity import holds_on
from crumbsplit.packing.draft import Draft, Piece
from crumbsplit.packing.ruler import Ruler

Run = list[tuple[Section, list[Block]]]

_CHARS_PER_TOKEN = 3  # a low guess, used only to decide what to measure first


def pack_as_one(ruler: Ruler, run: Run, reason: FlushReason) -> list[Draft]:
    """A run that stays under the target is measured once, and its blocks not at all."""
    options = ruler.options
    (opens_in, blocks), (closes_in, last_blocks) = run[0], run[-1]
    first, last = blocks[0], last_blocks[-1]
    if last[2] - first[1] >= options.target_size * (1 if ruler.counts_chars else _CHARS_PER_TOKEN):
        return []
    draft = _draft(ruler, opens_in, first, closes_in, last, reason)
    size = ruler.measure(ruler.prefix(draft.section) + draft.content)
    if size > options.max_size:
        return []
    is_short = size < options.target_size or ruler.size_of(draft.content) < options.target_size
    return [draft] if is_short else []


def pack_whole_blocks(ruler: Ruler, run: Run, reason: FlushReason) -> list[Draft]:
    """Counting characters, a run in which no chunk comes up against the maximum."""
    if one := pack_as_one(ruler, run, reason):
        return one
    options, document = ruler.options, ruler.document
    target = options.target_size
    drafts: list[Draft] = []
    opens_in, first = run[0][0], run[0][1][0]
    previous_opening = (opens_in, first)
    cover, start = opens_in, first[1]
    full: Piece | None = None  # the last block, once the chunk has reached the target
    for section, blocks in run:
        for block in blocks:
            if full:
                following = Piece(block[0], block[1], block[2], section)
                if not holds_on(document.source.text, full, following, options.bind):
                    last = (full.kind, full.start, full.end)
                    drafts.append(_draft(ruler, opens_in, first, full.section, last, "target"))
                    previous_opening = (opens_in, first)
                    opens_in, first, cover, start, full = section, block, section, block[1], None
            if section is not cover and block is blocks[0]:
                wider = cover.shared_with(section)
                cover, start = wider, document.opening(cover, start, wider)
            if block[2] - start >= target and ruler.size(start, block[2]) >= target:
                full = Piece(block[0], block[1], block[2], section)

    tail = _draft(ruler, opens_in, first, section, block, "target" if full else reason)
    if drafts and len(tail.content) < options.min_size:
        joined = _draft(ruler, *previous_opening, section, block, reason)
        if len(joined.content) <= ruler.room(joined.section):
            tail = joined
            drafts.pop()
    drafts.append(tail)
    for draft in drafts:
        if len(draft.content) > ruler.room(draft.section):
            return []
    return drafts


def _draft(
    ruler: Ruler,
    opens_in: Section,
    first: Block,
    closes_in: Section,
    last: Block,
    reason: FlushReason,
) -> Draft:
    document, cover, start, end = ruler.document, opens_in, first[1], last[2]
    if closes_in is not opens_in:
        cover = opens_in.shared_with(closes_in)
        start = document.opening(opens_in, start, cover)
    kind = chunk_type(first[0]) if first[1] == last[1] else "text"
    return Draft(document.content(start, end), kind, cover, start, end, reason, opens_in, closes_in)
