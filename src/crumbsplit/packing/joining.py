"""Join a small chunk to a neighbouring section's, so that a hit holds a fair amount of text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from crumbsplit.drafts.draft import Draft
from crumbsplit.drafts.ruler import Ruler
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.packing.buffer import opening


def join_small_sections(ruler: Ruler, drafts: list[Draft]) -> list[Draft]:
    # No chunk runs across an H1, or into or out of a wrapper or a file, which have level 0.
    barriers = [
        (section.heading or section.body[0]).start
        for section in ruler.document.sections
        if section.level <= 1 and (section.heading or section.body)
    ] + [len(ruler.text)]
    joined: list[Draft] = []
    at = 0
    while at < len(drafts):
        first = drafts[at]
        continues = joined and first.opens_in and joined[-1].closes_in is first.opens_in
        overlap = ruler.overlap_after(joined[-1]) if continues else ""
        barrier = barriers[bisect_right(barriers, first.start)]
        joins = list(_possible_joins(ruler, drafts, at, barrier, ruler.size_of(overlap)))
        if count := _count_that_fit(ruler, joins, overlap):
            (cover, start, end), last = joins[count - 1], drafts[at + count]
            content = ruler.text[start:end]
            first = Draft(
                content, "text", cover, start, end, last.reason, first.opens_in, last.closes_in
            )
        joined.append(first)
        at += count + 1
    return joined


def _possible_joins(
    ruler: Ruler, drafts: list[Draft], at: int, barrier: int, reserved: int
) -> Iterator[tuple[Section, int, int]]:
    """The covering section and the range, with one more draft each time. Sizes are estimates."""
    last, small = drafts[at], ruler.options.min_size
    cover, start, size = last.section, last.start, -1
    for index in range(at + 1, len(drafts)):
        draft = drafts[index]
        are_running_text = all(one.opens_in and not one.parts for one in (last, draft))
        if last.reason != "heading" or draft.end > barrier or not are_running_text:
            return
        size, own = ruler.size_of(last.content) if size < 0 else size, ruler.size_of(draft.content)
        wider = cover.shared_with(draft.section)
        earlier, named_from = opening(ruler.text, cover, start, wider)
        if min(size, own) >= small or named_from is not wider:  # a heading would be lost
            return
        size += own + ruler.size_of(ruler.text[earlier:start] + ruler.text[last.end : draft.start])
        if size + reserved > ruler.room(wider):
            return
        last, cover, start = draft, wider, earlier
        yield cover, start, draft.end


def _count_that_fit(ruler: Ruler, joins: list[tuple[Section, int, int]], overlap: str) -> int:
    """Tokens do not add up across a join, so the final text is measured."""

    def overflows(join: tuple[Section, int, int]) -> bool:
        return not ruler.holds(join[0], overlap + ruler.text[join[1] : join[2]])

    return bisect_left(joins, True, key=overflows) if joins and overflows(joins[-1]) else len(joins)
