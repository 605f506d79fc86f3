"""Stitch a document's pages into one running text."""

from crumbsplit.chunk import Removed
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.pages.dashes import join_at_dashes
from crumbsplit.markdown.pages.furniture import strip_furniture, strip_page_comments
from crumbsplit.markdown.pages.markers import (
    Marker,
    PageNumbers,
    page_numbers,
)
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import close_seams, gaps_between
from crumbsplit.markdown.pages.tables import join_tables, join_unpaged_tables
from crumbsplit.markdown.source import Source


def stitch_pages(
    source: Source, body_start: int, markers: list[Marker], code: CodeMap
) -> tuple[Source, PageNumbers | None, list[Removed]]:
    """The text without markers, running headers, and repeats at page breaks."""
    source, numbers, breaks = _join_at_markers(source, body_start, markers, code)
    source, dashes = join_at_dashes(source, body_start, code)
    source, headers = join_unpaged_tables(source, body_start, code)
    return source, numbers, breaks + dashes + headers


def _join_at_markers(
    source: Source, body_start: int, markers: list[Marker], code: CodeMap
) -> tuple[Source, PageNumbers | None, list[Removed]]:
    if not markers:
        return source, None, []
    text = source.text
    has_fences = "```" in text or "~~~" in text

    def in_code(position: int) -> bool:
        return has_fences and code.holds(source, position)

    markers = [m for m in markers if text[m.start] == "\f" or not in_code(m.start)]
    if not markers:
        return source, None, []

    starts = [body_start, *(marker.end for marker in markers)]
    ends = [*(marker.start for marker in markers), len(text)]
    pages = [
        Page(start, end, in_code(start), in_code(end)).narrowed(text, start, end)
        for start, end in zip(starts, ends, strict=True)
    ]
    numbers = PageNumbers(
        [0, *(source.extent(marker.start, marker.end)[1] for marker in markers)],
        page_numbers(markers, opens_with_marker=pages[0].is_blank),
    )
    marks = [
        Removed(m.start, m.end, "page_marker") for m in markers if text[m.start : m.end].strip()
    ]
    if any(marker.is_slide for marker in markers):  # nothing runs on from one slide to the next
        return source.cut(gaps_between(text, body_start, pages)), numbers, source.located(marks)
    pages, comments = strip_page_comments(text, pages)
    pages, furniture = strip_furniture(text, pages)
    pages, closings, headers = join_tables(text, pages)
    edits, repeats = close_seams(text, body_start, pages)
    removed = marks + comments + furniture + headers + repeats
    return source.cut(sorted(edits + closings)), numbers, source.located(removed)
