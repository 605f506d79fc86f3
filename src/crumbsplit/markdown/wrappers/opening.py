"""A text's blocks and wrappers, and how a wrapper is opened.

An opened wrapper's marks become dividers, and its body is parsed as top-level blocks.
"""

from itertools import pairwise
from operator import attrgetter
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.titles import CRAWLED_HEADING, plain_title
from crumbsplit.markdown.hidden import unseen_elements
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Edit, Source
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.wrappers import dividers
from crumbsplit.markdown.wrappers.dialects import CONDITION
from crumbsplit.markdown.wrappers.dividers import Divider, divide, in_order, parse_between
from crumbsplit.markdown.wrappers.headed import HEADING_TAB, headed_bullets, heading_tabs
from crumbsplit.markdown.wrappers.labels import is_aside_or_tabs
from crumbsplit.markdown.wrappers.pairing import Wrapper, find_wrappers, join_wrappers
from crumbsplit.options import Options

_LONGEST_HASHES: Final = 7

_LONGEST_MARGIN: Final = 200
_FIRST_INDENT = compile_pattern(r"(?:[ \t]*+\n)++([ \t]*+)|()")
_FIRST_BULLET = compile_pattern(r"(?s:.*?)\n([ \t]++)(?=(?:[-+*]|\d++\.)[ ])")
# A heading or a protected block, after any lead-in.
_STANDS_APART = compile_pattern(
    r"\s*+(?:.{1,300}+\n\s*+){0,3}?(?:#{1,6}\s|<h[1-6]|<table|<figure|```|~~~|\||!\[|\$\$)"
)
_INDENT = compile_pattern(r"\n[ \t]++")


class BlockStructure:
    """Most texts have no dividers and no wrapper to open, and are parsed once."""

    def __init__(
        self, source: Source, start: int, dividers: list[Divider], options: Options
    ) -> None:
        text = source.text
        self.source = source
        self.dividers = dividers
        self._blocks = parse_between(text, start, len(text), dividers)  # with no wrapper joined
        self._divide_late()
        # In characters, two thirds of the limit are left beside any context line.
        short = options.max_size // 2 - len(options.prefix) if options.length_function is len else 0
        self.wrappers = find_wrappers(text, self._blocks, short)
        if "/" in text and "#tab/" in text:
            self._add(heading_tabs(text, self._blocks, self.wrappers))

    def blocks(self) -> list[Block]:
        text = self.source.text
        blocks = self._blocks
        if self.wrappers:
            barriers = [divider.start for divider in self.dividers]
            blocks = join_wrappers(text, blocks, self.wrappers, barriers)
        blocks = mark_tables(text, blocks)
        self._add(headed_bullets(text, blocks))
        return blocks

    def _add(self, wrappers: list[Wrapper]) -> None:
        if wrappers:
            self.wrappers = sorted(self.wrappers + wrappers, key=attrgetter("start"))

    def open(self, chosen: list[Wrapper]) -> None:
        edits, marks = _opened(self.source.text, chosen)
        for wrapper in chosen:
            wrapper.is_open = True
        if edits:
            source = self.source.cut(edits)
            self.source, move = source, source.move_from(self.source)
            self._blocks = [
                Block(block.kind, move(block.start, False), move(block.end, True))
                for block in self._blocks
            ]
            self.dividers, marks = (
                [d.moved(move) for d in some] for some in (self.dividers, marks)
            )
            self.wrappers, chosen = (
                [w.moved(move) for w in some] for some in (self.wrappers, chosen)
            )
        self._divide(marks, [(wrapper.start, wrapper.end) for wrapper in chosen])
        self._divide_late()

    def _divide(self, dividers: list[Divider], ranges: list[tuple[int, int]]) -> None:
        self.dividers = in_order(self.dividers + dividers)
        self._blocks = divide(self.source.text, self._blocks, self.dividers, ranges)

    def _divide_late(self) -> None:
        """At what only the blocks show: a crawler's heading, or a style sheet inside HTML."""
        text = self.source.text
        found = [
            Divider(*heading.span(), kinds.HEADING)
            for block in self._blocks
            if block.end - block.start <= _LONGEST_HASHES
            and block.kind == kinds.HEADING
            and (heading := CRAWLED_HEADING.match(text, block.start))
        ]
        if "<" in text and "</s" in text:
            found += unseen_elements(text, self._blocks)
        if found:
            found = in_order(found)
            self._divide(found, [(divider.start, divider.end) for divider in found])


def margin_of(text: str, position: int) -> str | None:
    """The white space before a position, or None if its line has more there."""
    margin = text[max(position - _LONGEST_MARGIN, 0) : position].rpartition("\n")[2]
    return None if margin.strip(" \t") else margin


def _opened(text: str, chosen: list[Wrapper]) -> tuple[list[Edit], list[Divider]]:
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
            indent = indent[: len((margin_of(text, start) or "").expandtabs(4)) + 4]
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
