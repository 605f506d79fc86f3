"""Stitch a document's pages into one running text."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks.nested import code_ranges, is_within
from crumbsplit.markdown.pages.furniture import strip_furniture
from crumbsplit.markdown.pages.markers import PageNumbers, find_markers, page_numbers
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import join_pages
from crumbsplit.markdown.source import Source


def stitch_pages(
    source: Source, body_start: int, custom_marker: str | None
) -> tuple[Source, PageNumbers | None, list[Removed]]:
    """The text without markers, running headers, and repeats at page breaks."""
    text = source.text
    markers = find_markers(text, body_start, custom_marker)
    has_fences = markers and ("```" in text or "~~~" in text)
    code = code_ranges(text.replace("\f", "\n"), body_start) if has_fences else []
    markers = [m for m in markers if text[m.start] == "\f" or not is_within(code, m.start)]
    if not markers:
        return source, None, []

    starts = [body_start, *(marker.end for marker in markers)]
    ends = [*(marker.start for marker in markers), len(text)]
    pages = [
        Page(start, end, is_within(code, start), is_within(code, end)).narrowed(text, start, end)
        for start, end in zip(starts, ends, strict=True)
    ]
    numbers = PageNumbers(
        [0, *(source.extent(marker.start, marker.end)[1] for marker in markers)],
        page_numbers(markers, opens_with_marker=pages[0].is_blank),
    )
    marks = [
        Removed(m.start, m.end, "page_marker") for m in markers if text[m.start : m.end].strip()
    ]
    pages, furniture = strip_furniture(text, pages)
    edits, repeats = join_pages(text, body_start, pages)
    return source.cut(edits), numbers, source.located(marks + furniture + repeats)
