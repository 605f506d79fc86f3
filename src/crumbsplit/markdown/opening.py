"""A labelled wrapper that is not one block of one chunk is opened: it becomes a section."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import Final

from crumbsplit.markdown import dividers
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.dialects import CONDITION
from crumbsplit.markdown.dividers import Divider
from crumbsplit.markdown.docfx import HEADING_TAB
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.headings.titles import plain_title
from crumbsplit.markdown.labels import is_aside_or_tabs
from crumbsplit.markdown.offsets import Edit
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers import Wrapper

Fits = Callable[[Section, int, int], bool]  # whether a range fits in one chunk of that section

DEEPEST: Final = 8
_INDIVISIBLE: Final = frozenset({kinds.TABLE, kinds.IMAGE, kinds.HEADING})
_LONGEST_MARGIN: Final = 200

# However small they are, two releases of a changelog share no chunk.
_ENTRY = compile_pattern(r"<Update\s|\{%-?[ ]*+update\s")
_FIRST_INDENT = compile_pattern(r"(?:[ \t]*+\n)++([ \t]*+)|()")
_FIRST_BULLET = compile_pattern(r"(?s:.*?)\n([ \t]++)(?=(?:[-+*]|\d++\.)[ ])")
# A heading or a protected block, after any lead-in.
_STANDS_APART = compile_pattern(
    r"\s*+(?:.{1,300}+\n\s*+){0,3}?(?:#{1,6}\s|<h[1-6]|<table|<figure|```|~~~|\||!\[|\$\$)"
)
_BLANK = compile_pattern(r"\s*+")
_ENDS_LINE = compile_pattern(r"[ \t]*+(?![^\n])")
_INDENT = compile_pattern(r"\n[ \t]++")


def wrappers_to_open(document: Document, fits: Fits) -> list[Wrapper]:
    """Those that need a section and those around them, outermost first."""
    text, blocks = document.source.text, document.blocks
    starts = [block.start for block in blocks]
    sections = {block: section for section in document.sections for block in section.body}
    chosen: dict[Wrapper, None] = {}
    around: list[tuple[Wrapper, bool]] = []  # each with whether chunks may end inside it
    for wrapper in document.wrappers:
        while around and around[-1][0].end <= wrapper.start:
            around.pop()
        margin = "" if text[wrapper.start - 1] == "\n" else _margin(text, wrapper.start)
        block = blocks[bisect_right(starts, wrapper.start) - 1]
        line_start = wrapper.start - len(margin or "")
        is_top = block.start == line_start or (margin == "" and block.kind not in kinds.PROTECTED)
        if len(around) >= DEEPEST or not (
            wrapper.is_open or (margin is not None and (is_top or around))
        ):
            continue
        in_cut = not around or around[-1][1]
        is_spread = wrapper.end > block.end or block not in sections
        is_spread |= wrapper.scope == dividers.BULLET
        is_cut = is_spread or (in_cut and not fits(sections[block], line_start, wrapper.end))
        around.append((wrapper, is_cut))
        if wrapper.is_open or not (
            is_cut or (wrapper.given and in_cut) or _ENTRY.match(wrapper.mark)
        ):
            continue
        last = blocks[bisect_right(starts, wrapper.end - 1) - 1]
        ends_inside = last.kind in _INDIVISIBLE and wrapper.end < last.end
        if _needs_section(text, wrapper, is_spread) and not ends_inside:
            chosen.update((outer, None) for outer, _ in around if not outer.is_open)
    return list(chosen)


def _needs_section(text: str, wrapper: Wrapper, is_spread: bool) -> bool:
    if wrapper.scope in (HEADING_TAB, dividers.BULLET):
        return True
    if wrapper.is_verbatim or _BLANK.fullmatch(text, wrapper.body_start, wrapper.body_end):
        return False
    if wrapper.scope == CONDITION and not _ENDS_LINE.match(text, wrapper.body_start):
        return False  # it is part of a sentence or a row
    return bool(wrapper.label.title) or (is_spread and is_aside_or_tabs(wrapper.mark))


def _margin(text: str, position: int) -> str | None:
    """The white space before a position, or None if its line has more there."""
    margin = text[max(position - _LONGEST_MARGIN, 0) : position].rpartition("\n")[2]
    return None if margin.strip(" \t") else margin


def opened(text: str, chosen: list[Wrapper]) -> tuple[list[Edit], list[Divider]]:
    """The edits that take the indentation off their bodies, and their marks as dividers."""
    marks = _marks(text, chosen)
    edits: list[Edit] = []
    for (mark, indent), (following, _) in pairwise(marks):
        if len(indent.expandtabs(4)) >= 4:  # less is no code to CommonMark
            found = _INDENT.finditer(text, mark.end, following.start)
            edits += [(m.start() + 1, min(m.end(), m.start() + 1 + len(indent)), "") for m in found]
    return edits, [mark for mark, _ in marks]


def _marks(text: str, chosen: list[Wrapper]) -> list[tuple[Divider, str]]:
    """Each opening and closing mark, with the indentation of the text after it."""
    marks: list[tuple[Divider, str]] = []
    around: list[tuple[Divider, str]] = []  # closing marks to come, and their bodies' indentation

    def close_before(position: int) -> None:
        while around and around[-1][0].end <= position:
            closing, _ = around.pop()
            marks.append((closing, around[-1][1] if around else ""))

    group: int | None = None  # where an unlabelled line starts that goes with the next
    for index, wrapper in enumerate(chosen):
        start, end, label = wrapper.start, wrapper.body_start, wrapper.label
        close_before(start)
        is_bullet = wrapper.scope == dividers.BULLET
        first = (_FIRST_BULLET if is_bullet else _FIRST_INDENT).match(text, end)
        assert first
        indent = first[1] or ""
        if wrapper.scope in (CONDITION, HEADING_TAB):  # what is indented in these is code
            indent = around[-1][1] if around else ""
        elif text[start] != "<":  # only in MDX may a body be indented at will
            indent = indent[: len((_margin(text, start) or "").expandtabs(4)) + 4]
        title = plain_title(label.title, {})
        opens, closes = _turns(wrapper, title)
        # With nothing to lead into, the mark would be a chunk of its own.
        holds_next = index + 1 < len(chosen) and chosen[index + 1].start == first.end()
        is_idle = not label.has_more and (holds_next or _STANDS_APART.match(text, end) is not None)
        kind = kinds.DIRECTIVE if is_idle or is_bullet or wrapper.given else kinds.OPENER
        start = start if group is None else group
        group = start if is_idle and holds_next and not title else None
        marks.append((Divider(start, end if group is None else start, kind, opens, title), indent))
        around.append((Divider(wrapper.body_end, wrapper.end, kinds.DIRECTIVE, closes), indent))
    close_before(len(text))
    return marks


def _turns(wrapper: Wrapper, title: str) -> tuple[str, str]:
    """What its two marks do to the outline. A plain layout does nothing."""
    if wrapper.scope == dividers.BULLET:
        return dividers.BULLET, dividers.CLOSES
    if wrapper.scope == CONDITION:
        return (dividers.LABELS, dividers.ENDS_LABEL) if title else ("", "")
    if title or is_aside_or_tabs(wrapper.mark):
        return dividers.OPENS, dividers.CLOSES
    return "", ""
