"""Find a document's pages, and stitch them into one running text."""

import re
from bisect import bisect_right
from typing import NamedTuple

from crumbsplit.markdown.blocks import parse_blocks
from crumbsplit.markdown.furniture import strip_furniture
from crumbsplit.markdown.nested import code_ranges
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.payloads import is_within
from crumbsplit.markdown.seams import Page, join_pages
from crumbsplit.markdown.source import Source

_FORM_FEED = compile_pattern("\f")
_COMMENT_MARKER = compile_pattern(
    r"<!--[ ]*+(?i:(?:(?:next|new|end[ ]of)[ _-]?page|page[ _-]?(?:break|end|separator))"
    r"(?:[ :=]*+\d++)?|page[ :=_-]*+(?P<number>\d{1,9})(?:[ ]of[ ]\d++)?|page)[ ]*+-->"
)
_PYMUPDF_MARKER = compile_pattern(r"--- end of page(?:\.page_number)?=\d++ ---")
_DATALAB_MARKER = compile_pattern(r"\{(?P<index>\d{1,9})\}-{5,}+")
_MARKERS = (
    ("!", "<!--", _COMMENT_MARKER),
    ("=", "--- end of page", _PYMUPDF_MARKER),
    ("}", "}-----", _DATALAB_MARKER),
)
_REST_OF_LINE = compile_pattern(r"[ \t]*+(?![^\n\f])")


class Marker(NamedTuple):
    start: int
    end: int
    number: int | None  # of the page that follows, where the marker says


class PageNumbers(NamedTuple):
    starts: list[int]  # in the caller's text
    numbers: list[int]

    def at(self, offset: int) -> int:
        return self.numbers[bisect_right(self.starts, offset) - 1]


def stitch_pages(source: Source, body_start: int, custom_marker: str | None) -> PageNumbers | None:
    """Cut markers, running headers and repeats at page breaks out of `source`."""
    text = source.text
    markers = _candidates(text, body_start, custom_marker)
    if not markers:
        return None
    lines = text.replace("\f", "\n")
    has_fences = "```" in text or "~~~" in text
    code = code_ranges(lines, parse_blocks(lines, body_start)) if has_fences else []
    markers = [m for m in markers if text[m.start] == "\f" or not is_within(code, m.start)]
    if not markers:
        return None

    starts = [body_start, *(marker.end for marker in markers)]
    ends = [*(marker.start for marker in markers), len(text)]
    pages = [
        Page.trimmed(text, start, end, is_within(code, start), is_within(code, end))
        for start, end in zip(starts, ends, strict=True)
    ]
    numbers = PageNumbers(
        [0, *(source.extent(marker.start, marker.end)[1] for marker in markers)],
        _numbers(markers, opens_with_marker=pages[0].is_blank),
    )
    for marker in markers:
        if text[marker.start : marker.end].strip():
            source.remove(marker.start, marker.end, "page_marker")
    strip_furniture(source, [page for page in pages if not page.is_blank])
    source.cut(join_pages(source, body_start, [page for page in pages if not page.is_blank]))
    return numbers


def _candidates(text: str, body_start: int, custom_marker: str | None) -> list[Marker]:
    found = list(_FORM_FEED.finditer(text)) if "\f" in text else []
    for rare, sign, pattern in _MARKERS:
        if rare in text and sign in text:  # the search for one character is by far the fastest
            found += [match for match in pattern.finditer(text) if _fills_line(text, match)]
    if custom_marker:
        found += (match for match in re.finditer(custom_marker, text, re.MULTILINE) if match[0])
    markers: list[Marker] = []
    for match in sorted(found, key=re.Match.start) if found else ():
        if match.start() >= (markers[-1].end if markers else body_start):
            markers.append(Marker(match.start(), match.end(), _stated_number(match)))
    return markers


def _fills_line(text: str, match: re.Match[str]) -> bool:
    before = text[max(match.start() - 4, 0) : match.start()].rstrip(" ")
    starts_line = before.endswith(("\n", "\f")) or (not before and match.start() < 4)
    return starts_line and _REST_OF_LINE.match(text, match.end()) is not None


def _stated_number(match: re.Match[str]) -> int | None:
    if match.re is _DATALAB_MARKER:
        return int(match["index"]) + 1
    return int(match["number"]) if match.re is _COMMENT_MARKER and match["number"] else None


def _numbers(markers: list[Marker], opens_with_marker: bool) -> list[int]:
    """Count from 1, unless every page is headed by its number, as in a converted page range."""
    first = markers[0].number
    if not opens_with_marker or first is None:
        return list(range(1, len(markers) + 2))
    shift = first == 0
    numbers = [first + shift]
    for marker in markers:
        numbers.append(numbers[-1] + 1 if marker.number is None else marker.number + shift)
    return numbers
