"""Blocks grouped under their headings."""

from collections.abc import Sequence
from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.dividers import OPENS, RESTARTS, Divider
from crumbsplit.markdown.headings.references import defined_labels, with_references_resolved
from crumbsplit.markdown.headings.titles import read_heading

Headings = dict[Block, tuple[int, str]]  # the level and title of each heading, in order
Trail = tuple[tuple[int, str], ...]  # open headings as (level, title), outermost first


class Section:
    """A heading and the blocks up to the next heading of any level.

    One of level 0 has no heading: it is a file, a labelled wrapper, or the text after a wrapper.
    """

    __slots__ = ("anchor", "body", "depth", "heading", "level", "parent", "path", "span", "title")

    def __init__(
        self,
        parent: "Section | None",
        level: int,
        title: str,
        heading: Block | None,
        body: list[Block],
    ) -> None:
        self.parent: Final = parent
        self.level: Final = level
        self.depth: Final[int] = parent.depth + 1 if parent else 0
        self.title: Final = title
        self.heading: Final = heading
        self.body: Final = body
        self.anchor: str | None = None
        self.span: Span | None = None  # with its subsections, in the caller's text
        above = parent.path if parent else ()
        self.path: Final[tuple[str, ...]] = (*above, title) if title else above

    def shared_with(self, other: "Section") -> "Section":
        """The innermost section that covers both."""
        mine = self
        while mine is not other:
            if mine.depth >= other.depth and mine.parent:
                mine = mine.parent
            elif other.parent:
                other = other.parent
        return mine

    def trail(self) -> Trail:
        trail: Trail = ()
        section = self
        while section.parent:
            if section.title:
                trail = ((section.level, section.title), *trail)
            section = section.parent
        return trail


def read_headings(text: str, blocks: list[Block]) -> Headings:
    headings: Headings = {}
    labels: set[str] | None = None
    for block in blocks:
        if block.kind == kinds.HEADING:
            line = text[block.start : block.end]
            if "][" in line:
                labels = defined_labels(text) if labels is None else labels
                line = with_references_resolved(line, labels)
            headings[block] = read_heading(line)
    return headings


def outline(
    blocks: list[Block], headings: Headings, trail: Trail = (), turns: Sequence[Divider] = ()
) -> list[Section]:
    """The sections in order. The first holds what precedes every heading, under `trail`."""
    current = root = Section(None, -1, "", None, [])
    for level, title in trail:
        current = Section(current, level, title, None, [])
    sections = [current]
    body = current.body
    outside: list[Section] = []  # of each wrapper that is open
    to_come = list(reversed(turns))
    for block in blocks:
        while to_come and _comes_before(to_come[-1], block):
            turn = to_come.pop()
            if turn.turn == OPENS:
                outside.append(current)
                current = section = Section(current, 0, turn.title, None, [])
            elif turn.turn == RESTARTS:
                outside.clear()
                current = section = Section(root, 0, turn.title, None, [])
            else:
                current = outside.pop() if outside else current
                section = Section(current, 0, "", None, [])
            sections.append(section)
            body = section.body
        if block.kind != kinds.HEADING:
            body.append(block)
            continue
        level, title = headings[block]
        while current.level >= level and current.parent:
            current = current.parent
        current = Section(current, level, title, block, [])
        sections.append(current)
        body = current.body
    return sections


def _comes_before(turn: Divider, block: Block) -> bool:
    """A wrapper's own lines are inside it, and front matter is in no file's section."""
    return (turn.start if turn.turn == OPENS else turn.end) <= block.start
