"""Where a text's pages break, their numbers, and the fence that a vision model puts around each."""

import re
from bisect import bisect_right
from typing import NamedTuple

from crumbsplit.chunk import Removed, Span
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_FORM_FEED = compile_pattern("\f")
_COMMENT_MARKER = compile_pattern(
    r"<!--(?: Slide number: (?P<slide>\d{1,9}) |[ ]*+(?i:"
    r"(?:(?:next|new|end[ ]of)[ _-]?page|page[ _-]?(?:break|end|separator))(?:[ :=]*+\d++)?"
    r"|page[ :=_-]*+(?P<number>\d{1,9})(?:[ ]of[ ]\d++)?|page)[ ]*+)-->"
)
_PYMUPDF_MARKER = compile_pattern(
    r"--- end of page(?P<from_one>\.page_number)?=(?P<ended>\d{1,9}) ---"
)
_DATALAB_MARKER = compile_pattern(r"\{(?P<index>\d{1,9})\}-{5,}+")
_MARKERS = (
    ("!", "<!--", _COMMENT_MARKER),
    ("=", "--- end of page", _PYMUPDF_MARKER),
    ("}", "}-----", _DATALAB_MARKER),
)
_REST_OF_LINE = compile_pattern(r"[ \t]*+(?![^\n\f])")
_OPENING = compile_pattern(r"\s*+(?:---\n\s*+)?(?P<line>(?P<ticks>```++)(?i:markdown|md)[ ]*+)\n")
_FENCE = compile_pattern(r"(?m)(?<![^\n\f])[ ]{0,3}+(```++)([^`\n\f]*+)(?![^\n\f])")
_BLANK = compile_pattern(r"\s*+")


class Marker(NamedTuple):
    start: int
    end: int
    number: int | None  # of the page that follows, where the marker says
    ended: int | None = None  # the same for the page before
    is_slide: bool = False


class PageNumbers(NamedTuple):
    starts: list[int]  # in the caller's text
    numbers: list[int]

    def at(self, offset: int) -> int:
        return self.numbers[bisect_right(self.starts, offset) - 1]


def find_markers(text: str, body_start: int, custom_marker: str | None) -> list[Marker]:
    found = list(_FORM_FEED.finditer(text)) if "\f" in text else []
    for rare, sign, pattern in _MARKERS:
        if rare in text and sign in text:  # the search for one character is by far the fastest
            found += [match for match in pattern.finditer(text) if _fills_line(text, match)]
    if custom_marker:
        found += (match for match in re.finditer(custom_marker, text, re.MULTILINE) if match[0])
    markers: list[Marker] = []
    for match in sorted(found, key=re.Match.start) if found else ():
        if match.start() >= (markers[-1].end if markers else body_start):
            numbers = _stated_number(match), _ended_number(match)
            is_slide = match.re is _COMMENT_MARKER and match["slide"] is not None
            markers.append(Marker(*match.span(), *numbers, is_slide))
    return markers


def _fills_line(text: str, match: re.Match[str]) -> bool:
    before = text[max(match.start() - 4, 0) : match.start()].rstrip(" ")
    starts_line = before.endswith(("\n", "\f")) or (not before and match.start() < 4)
    return starts_line and _REST_OF_LINE.match(text, match.end()) is not None


def _stated_number(match: re.Match[str]) -> int | None:
    if match.re is _DATALAB_MARKER:
        return int(match["index"]) + 1
    number = match.re is _COMMENT_MARKER and (match["number"] or match["slide"])
    return int(number) if number else None


def _ended_number(match: re.Match[str]) -> int | None:
    return int(match["ended"]) + (not match["from_one"]) if match.re is _PYMUPDF_MARKER else None


def marked_numbers(markers: list[Marker], opens_with_marker: bool) -> list[int]:
    """Count from 1, unless the markers number every page, as in a converted page range."""
    if len(ended := [m.ended for m in markers if m.ended is not None]) == len(markers):
        return [*ended, ended[-1] + 1]
    first = markers[0].number
    if not opens_with_marker or first is None:
        return list(range(1, len(markers) + 2))
    shift = first == 0
    numbers = [first + shift]
    for marker in markers:
        numbers.append(numbers[-1] + 1 if marker.number is None else marker.number + shift)
    return numbers


def unwrap_pages(source: Source, markers: list[Marker]) -> tuple[Source, list[Removed]]:
    """A fence with any text beside it on its page is a sample, and so is one that is announced."""
    text = source.text
    lines = _wrappers(text, 0, len(text))
    if not lines and markers:
        starts = [0, *(marker.end for marker in markers)]
        ends = [*(marker.start for marker in markers), len(text)]
        is_announced = False
        for start, end in zip(starts, ends, strict=True):
            lines += [] if is_announced else _wrappers(text, start, end)
            is_announced = text[start:end].rstrip().endswith((":", "："))
    if not lines:
        return source, []
    removed = [Removed(start, end, "page_marker") for start, end in lines]
    return source.cut([(start, end, "") for start, end in lines]), source.located(removed)


def _wrappers(text: str, start: int, end: int) -> list[Span]:
    """The fence lines, if the range holds nothing but wrapped Markdown."""
    lines = []
    while not _BLANK.fullmatch(text, start, end):
        opening = _OPENING.match(text, start, end)
        closing = opening and _closing(text, opening.end(), end, len(opening["ticks"]))
        if not (opening and closing):
            return []
        lines += [opening.span("line"), closing]
        start = closing[1]
    return lines


def _closing(text: str, start: int, end: int, ticks: int) -> Span | None:
    """Models put fences of the same length inside, which only their language tells apart."""
    in_code = False
    for fence in _FENCE.finditer(text, start, end):
        is_bare = not fence[2].strip()
        if is_bare and not in_code and len(fence[1]) >= ticks:
            return fence.span()
        in_code = not (in_code and is_bare)
    return None
