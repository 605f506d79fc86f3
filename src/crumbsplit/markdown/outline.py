"""Blocks grouped under their headings."""

from crumbsplit.markdown import kinds
from crumbsplit.markdown.kinds import Block
from crumbsplit.markdown.titles import read_heading
from crumbsplit.result import Trail

Headings = dict[int, tuple[int, str]]  # level and title, by index among the blocks


class Section:
    """A heading and the blocks up to the next heading of any level."""

    __slots__ = ("body", "heading", "level", "parent", "path", "title")

    def __init__(
        self,
        parent: "Section | None",
        level: int,
        title: str,
        heading: Block | None,
        body: list[Block],
    ) -> None:
        self.parent = parent
        self.level = level
        self.title = title
        self.heading = heading
        self.body = body
        above = parent.path if parent else ()
        self.path: tuple[str, ...] = (*above, title) if title else above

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
        index: read_heading(text[start:end])
        for index, (kind, start, end) in enumerate(blocks)
        if kind == kinds.HEADING
    }


def outline(blocks: list[Block], headings: Headings, trail: Trail = ()) -> list[Section]:
    """The sections in order. The first holds what precedes every heading, under `trail`."""
    current = Section(None, -1, "", None, [])
    for level, title in trail:
        current = Section(current, level, title, None, [])
    sections = [current]
    taken = 0
    for index, (level, title) in headings.items():
        current.body = blocks[taken:index]
        while current.level >= level and current.parent:
            current = current.parent
        current = Section(current, level, title, blocks[index], [])
        sections.append(current)
        taken = index + 1
    current.body = blocks[taken:]
    return sections
