"""Blocks grouped under their headings."""

from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.titles import read_heading
from crumbsplit.result import Trail

Headings = dict[Block, tuple[int, str]]  # the level and title of each heading, in order


class Section:
    """A heading and the blocks up to the next heading of any level."""

    __slots__ = ("anchor", "body", "heading", "level", "parent", "path", "span", "title")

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
            if mine.level >= other.level and mine.parent:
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
    return {
        block: read_heading(text[block.start : block.end])
        for block in blocks
        if block.kind == kinds.HEADING
    }


def outline(blocks: list[Block], headings: Headings, trail: Trail = ()) -> list[Section]:
    """The sections in order. The first holds what precedes every heading, under `trail`."""
    current = Section(None, -1, "", None, [])
    for level, title in trail:
        current = Section(current, level, title, None, [])
    sections = [current]
    for block in blocks:
        if block.kind != kinds.HEADING:
            current.body.append(block)
            continue
        level, title = headings[block]
        while current.level >= level and current.parent:
            current = current.parent
        current = Section(current, level, title, block, [])
        sections.append(current)
    return sections
