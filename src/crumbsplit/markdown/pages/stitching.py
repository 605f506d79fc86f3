"""Stitch a document's pages into one running text."""

import re

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.pages.furniture import strip_furniture, strip_page_comments
from crumbsplit.markdown.pages.markers import (
    Marker,
    PageNumbers,
    marked_numbers,
)
from crumbsplit.markdown.pages.seams import Page, close_seams, gaps_between, prose_joint
from crumbsplit.markdown.pages.tables import join_tables, join_unpaged_tables
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_FULL_LINE = 8  # words
_LONGEST_LINE = 1000

_BREAK = compile_pattern(r"\n---\n(?:(?<=[^\n]\n---\n)|(?<=[^\n]\n\n---\n)\n)(?=\w)")
# No title ends so, whatever follows it.
_OPEN_END = compile_pattern(r"(?:,|[a-z]-|[ ](?:an?|the|of|and|or))\Z")
_PREPOSITION = compile_pattern(r"[ ](?:in|at|by|to|from|with|is|was)\Z")
_INNER_STOP = compile_pattern(r"[a-z]{3}[.!?][ ][A-Z]")
_CJK_CLAUSE = compile_pattern("[，。][^。]*[\u3040-\u30ff\u3400-\u9fff]\\Z")
_FIELD = compile_pattern(r"[\w-]++:[ ]")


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
        marked_numbers(markers, opens_with_marker=pages[0].is_blank),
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


def join_at_dashes(source: Source, body_start: int, code: CodeMap) -> tuple[Source, list[Removed]]:
    """Most such breaks look like any rule or underline, so none of them counts as a page."""
    text = source.text
    if text.find("\n---\n", body_start) < 0:
        return source, []
    cuts = [
        (found, cut)
        for found in _BREAK.finditer(text, body_start)
        if (cut := _cut_sentence(text, body_start, found))
    ]
    if not cuts:
        return source, []
    # In code or a list, the line is no block of its own and underlines none.
    # An author who underlines other titles means this underline too.
    rules = [kinds.RULE] if "\n===" in text else [kinds.RULE, kinds.HEADING]
    cuts = [(found, cut) for found, cut in cuts if code.kind_at(source, found.start() + 2) in rules]
    removed = [Removed(found.start() + 1, found.start() + 4, "page_marker") for found, _ in cuts]
    return source.cut([cut for _, cut in cuts]), source.located(removed)


def _cut_sentence(text: str, floor: int, found: re.Match[str]) -> tuple[int, int, str] | None:
    end = found.start() - (text[found.start() - 1] == "\n")
    floor = max(floor, end - _LONGEST_LINE)
    start = max(text.rfind("\n", floor, end) + 1, floor)
    line = text[start:end].rstrip()
    if not line or _FIELD.match(line) or _FIELD.match(text, found.end()):
        return None
    wraps = start > floor + 1 and text[start - 2].isalnum() and line[0].islower()
    words = len(line.split())
    is_prose = wraps or words >= _FULL_LINE or _INNER_STOP.search(line)
    is_cut = (
        (is_prose and (text[found.end()].islower() or _PREPOSITION.search(line)))
        or ((is_prose or words >= _FULL_LINE // 2) and _OPEN_END.search(line))
        or _CJK_CLAUSE.search(line)
    )
    if not is_cut:
        return None
    before = Page(start, start + len(line), False, False)
    opening = text[found.end() : found.end() + _LONGEST_LINE].partition("\n---\n")[0]
    after = Page(found.end(), found.end() + len(opening), False, False)
    joint = prose_joint(text, before, after)
    return None if "\n" in joint else (before.end, after.start, joint)
