"""Join a small chunk to a neighbouring section's, so that a hit holds a fair amount of text."""

from bisect import bisect_left, bisect_right

from crumbsplit.drafts.draft import Draft
from crumbsplit.drafts.ruler import Ruler
from crumbsplit.packing.buffer import opening


def join_small_sections(ruler: Ruler, drafts: list[Draft]) -> list[Draft]:
    # No chunk runs across an H1, or into or out of a wrapper or a file, which have level 0.
    barriers = [
        (section.heading or section.body[0]).start
        for section in ruler.document.sections
        if section.level <= 1 and (section.heading or section.body)
    ]
    joined = drafts[:1]
    for second in drafts[1:]:
        first = joined[-1]
        is_barred = bisect_right(barriers, first.start) < bisect_left(barriers, second.end)
        if not is_barred and (both := _joined(ruler, first, second, joined[-2:-1])):
            joined[-1] = both
        else:
            joined.append(second)
    return joined


def _joined(ruler: Ruler, first: Draft, second: Draft, before: list[Draft]) -> Draft | None:
    """One draft for both, if either is small, they fit, and its text names all their headings."""
    if first.reason != "heading" or first.parts or second.parts:
        return None
    if not (first.opens_in and second.opens_in):  # a protected block that was set apart
        return None
    small = ruler.options.min_size - 1
    if not any(ruler.is_within(draft.start, draft.end, small) for draft in (first, second)):
        return None
    cover = first.section.shared_with(second.section)
    start, named_from = opening(ruler.text, first.section, first.start, cover)
    if named_from is not cover:
        return None
    content = ruler.text[start : second.end]
    continues = before and before[0].closes_in is first.opens_in
    if not ruler.holds(cover, (ruler.overlap_after(before[0]) if continues else "") + content):
        return None
    return Draft(
        content, "text", cover, start, second.end, second.reason, first.opens_in, second.closes_in
    )
